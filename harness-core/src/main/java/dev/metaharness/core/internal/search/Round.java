package dev.metaharness.core.internal.search;

import dev.metaharness.api.Candidate;
import dev.metaharness.core.internal.lab.Lab;
import dev.metaharness.core.internal.lab.OutOfBudget;
import dev.metaharness.core.internal.lab.Search;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One round of the default search: survey, gather, probe, screen, gate, attribute. */
final class Round {
    private static final double MOST_FOR_PROBES = 0.6;
    private static final double FOR_THE_GATE = 0.05;
    private static final double FOR_ATTRIBUTION = 0.04;

    private final Lab lab;
    private final Notes notes;
    private final Rulings rulings;
    private final Docket docket;
    private final Survey survey;
    private final RepeatTest repeatTest;
    private final Cutoff cutoff = new Cutoff();
    private final Candidate incumbent;
    private Candidate champion;

    Round(Lab lab) {
        this.lab = lab;
        this.notes = lab.notes(Notes.class).orElse(Notes.NONE);
        this.rulings = new Rulings(lab);
        this.docket = new Docket(lab, notes, rulings);
        this.survey = new Survey(lab);
        this.repeatTest = new RepeatTest(lab, survey);
        this.incumbent = lab.champion();
        this.champion = incumbent;
    }

    Search.Conclusion play() {
        try {
            survey.begin();
            List<Candidate> earlier = lab.changesOfEarlierRounds();
            Plan plan = Plan.of(lab, notes, Gathering.endsInRivals(earlier, lab.history()));
            if (isDownToCrumbs(plan)) {
                return stop(lab.whyNoRollouts());
            }
            boolean asks = lab.desk().hasPaidProposals()
                    || (plan.width() > 0 && !incumbent.id().equals(notes.dryFor()));
            Gathering gathered = asks ? gather(plan, earlier) : Gathering.NOTHING;
            if (!docket.hasUnfinishedBusiness() && (asks || lab.desk().proposalsLeft() == 0)) {
                return stop(lab.desk().whyNoProposals().orElse("the proposer has nothing new"));
            }
            judge(plan, gathered);
            return conclude(
                    gathered.changes().isEmpty() ? afterReview(plan) : docket.notes(null, notes.usedAtReview(), false),
                    cutoff.reason());
        } catch (OutOfBudget beforeAnyPair) {
            return stop(beforeAnyPair.reason());
        }
    }

    /** A round that cannot fill two waves would take as long as a full one, and decide on too little. */
    private boolean isDownToCrumbs(Plan plan) {
        return lab.round() > 0
                && !lab.desk().hasPaidProposals()
                && plan.left() < 2 * Stride.of(lab, plan.serial()).size();
    }

    private Gathering gather(Plan plan, List<Candidate> earlier) {
        survey.cover(plan.survey(), !plan.serial() && lab.round() > 0, repeatTest::glance);
        repeatTest.onChampion();
        if (lab.round() == 0) {
            rulings.anchor(incumbent, survey.estimates());
        }
        int surveyed = survey.covered().size();
        return Gathering.from(lab, plan.width(), earlier, change -> docket.open(change, surveyed));
    }

    private void judge(Plan plan, Gathering gathered) {
        Allowance allowance =
                new Allowance(lab, plan.allowance(gathered.changes().size(), gathered.ranOut()));
        Stride stride = Stride.of(lab, plan.serial());
        Vitals vitals = new Vitals(lab, survey);
        LineUp lineUp = LineUp.of(lab, docket, gathered.changes().isEmpty() && notes.justReviewed(), allowance.size());
        List<Option> options = lineUp.options();
        if (options.isEmpty()) {
            return;
        }
        int forTheGate = Promotion.needsPairs(options)
                ? Math.max(Math.min(Promotion.LEAST_ROLLOUTS, allowance.size() / 2), (int)
                        (allowance.size() * FOR_THE_GATE))
                : 0;
        int forAttribution = (int) (allowance.size() * FOR_ATTRIBUTION);
        Allowance measuring = allowance.less(forTheGate + forAttribution).inWavesOf(stride);

        Mixer mixer = new Mixer(lab, options);
        Trials trials = new Trials(lab, options, mixer, vitals, notes.trackRecord(), survey);
        cutoff.pay(() -> {
            trials.adopt(gathered.firstPairs());
            Probe probe = new Probe(lab, trials, lineUp.audited(), measuring.part(MOST_FOR_PROBES));
            Screen screen =
                    new Screen(lab, trials, plan, measuring, !lineUp.audited().isEmpty());
            new Hearing(lab, trials, probe, screen, stride).run(measuring);
            repeatTest.onDifferences(trials);
        });
        options.forEach(option -> vitals.ailment(option.alone()).ifPresent(ailment -> docket.broken(option, ailment)));
        if (trials.findings().isEmpty()) {
            return;
        }
        // What one-at-a-time rounds leave over is worth more to the next change.
        double spare = plan.serial() && !gathered.ranOut() ? 0 : measuring.left();
        int usedBeforeTheGate = lab.rolloutsUsed();
        List<Promotion> attempts =
                Promotion.attempt(lab, trials.findings(), mixer, (int) (forTheGate + spare / 8), cutoff);
        int leftByTheGate = stride.isWide() ? Math.max(0, forTheGate - (lab.rolloutsUsed() - usedBeforeTheGate)) : 0;
        Attributor attributor = new Attributor(
                lab,
                trials.findings(),
                survey.covered(),
                new Allowance(lab, forAttribution + leftByTheGate + spare / 2));
        cutoff.pay(() -> attributor.run(stride));

        record(lineUp, trials.findings(), attributor);
        attempts.forEach(attempt -> record(attempt, trials.findings()));
    }

    private void record(LineUp lineUp, List<Finding> findings, Attributor attributor) {
        docket.hear(findings);
        if (lineUp.settles()) {
            lineUp.audited().forEach(option -> docket.audited(option.id()));
        }
        for (Finding finding : findings) {
            rulings.hear(finding, attributor.of(finding.option()));
            if (finding.saves() && !finding.wins() && !finding.option().rollback()) {
                rulings.noteTradeOff(
                        finding, incumbent, lab.enter(finding.option().alone()));
            }
        }
    }

    private void record(Promotion attempt, List<Finding> findings) {
        rulings.decide(attempt, incumbent);
        if (attempt.passed()) {
            docket.promote(attempt, findings);
            champion = attempt.candidate();
        }
    }

    /** A proposer that had nothing is left in peace until there is a new champion, or every verdict is in. */
    private Notes afterReview(Plan plan) {
        boolean dry = plan.width() > 0 && docket.hasUnfinishedBusiness();
        return docket.notes(dry ? incumbent.id() : null, lab.rolloutsUsed(), true);
    }

    private Search.Conclusion stop(String reason) {
        return conclude(docket.notes(null, notes.usedAtReview(), notes.justReviewed()), reason);
    }

    private Search.Conclusion conclude(Notes next, @Nullable String stop) {
        return new Search.Conclusion(champion, rulings.all(), next, stop);
    }
}

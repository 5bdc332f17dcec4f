package dev.metaharness.core.internal.search;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import dev.metaharness.api.Candidate;
import dev.metaharness.core.internal.lab.Lab;
import dev.metaharness.core.internal.lab.OutOfBudget;
import dev.metaharness.core.internal.lab.Search;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One round of the default search: survey, gather, check, probe and screen, gate, attribute. */
final class Round {
    private static final double MOST_FOR_PROBES = 0.6;
    private static final double FOR_THE_GATE = 0.05;
    private static final double FOR_ATTRIBUTION = 0.04;

    /** With this many rollouts for each held-out task, an audit need not lean on old evidence. */
    private static final int AMPLE_PER_TASK = 10;

    private final Lab lab;
    private final Notes notes;
    private final Rulings rulings;
    private final Docket docket;
    private final Survey survey;
    private final Candidate incumbent;
    private Candidate champion;

    Round(Lab lab) {
        this.lab = lab;
        this.notes = lab.notes(Notes.class).orElse(Notes.NONE);
        this.rulings = new Rulings(lab);
        this.docket = new Docket(lab, notes, rulings);
        this.survey = new Survey(lab);
        this.incumbent = lab.champion();
        this.champion = incumbent;
    }

    Search.Conclusion play() {
        try {
            survey.begin();
            List<Candidate> earlier = lab.changesOfEarlierRounds();
            Plan plan = Plan.of(lab, notes, Gathering.endsInRivals(earlier, lab.history()));
            boolean asks = lab.hasPaidProposals()
                    || (plan.width() > 0 && !incumbent.id().equals(notes.dryFor()));
            Gathering gathered = asks ? gather(plan, earlier) : Gathering.NOTHING;
            judge(plan, gathered);
            return gathered.changes().isEmpty()
                    ? concludeReview(plan)
                    : conclude(docket.notes(null, notes.usedAtReview(), false), null);
        } catch (OutOfBudget e) {
            return conclude(docket.notes(null, notes.usedAtReview(), notes.justReviewed()), e.reason());
        }
    }

    private Search.Conclusion concludeReview(Plan plan) {
        boolean dry = plan.width() > 0;
        boolean done =
                (dry || lab.proposalsLeft() == 0) && champion.equals(incumbent) && !docket.hasUnfinishedBusiness();
        String stop = !done ? null : dry ? "the proposer has nothing new" : "the proposal budget is spent";
        // A run that is extended asks the proposer again.
        return conclude(docket.notes(dry && !done ? incumbent.id() : null, lab.rolloutsUsed(), true), stop);
    }

    private Gathering gather(Plan plan, List<Candidate> earlier) {
        survey.cover(plan.survey(), !plan.serial() && lab.round() > 0);
        RepeatTest.onChampion(lab, survey);
        if (lab.round() == 0) {
            rulings.anchor(incumbent, survey.estimates());
        }
        int surveyed = survey.covered().size();
        return Gathering.from(lab, plan.width(), earlier, change -> docket.open(change, surveyed));
    }

    private void judge(Plan plan, Gathering gathered) {
        Allowance allowance =
                new Allowance(lab, plan.allowance(gathered.changes().size(), gathered.ranOut()));
        Vitals vitals = new Vitals(lab, survey);
        // Once a review has had its say, what is left goes to settling the kept changes one by one.
        boolean settling = gathered.changes().isEmpty() && notes.justReviewed();
        boolean alone =
                settling && allowance.size() >= AMPLE_PER_TASK * lab.heldOut().size();
        Optional<Option> due = docket.audit(alone);
        List<Option> options = sound(alone && due.isPresent() ? List.of(due.get()) : lineUp(due), vitals);
        if (options.isEmpty()) {
            return;
        }
        Set<Option> audited = due.filter(options::contains).stream().collect(toSet());
        Mixer mixer = new Mixer(lab, options);
        Trials trials = new Trials(lab, options, mixer, vitals, notes.trackRecord(), survey.assumedNoise());
        int forTheGate = !Promotion.needsPairs(options)
                ? 0
                : Math.max(Promotion.LEAST_ROLLOUTS, (int) (allowance.size() * FOR_THE_GATE));
        int forAttribution = (int) (allowance.size() * FOR_ATTRIBUTION);

        Allowance measuring = new Allowance(lab, allowance.left() - forTheGate - forAttribution);
        new Probe(lab, trials, mixer).run(audited, new Allowance(lab, measuring.size() * MOST_FOR_PROBES));
        new Screen(lab, trials, mixer, plan, measuring).run(!audited.isEmpty());

        RepeatTest.onDifferences(lab, trials.differingPairs());

        // What one-at-a-time rounds leave over is worth more to the next change.
        int spare = plan.serial() && !gathered.ranOut() ? 0 : measuring.left();
        List<Promotion> attempts = Promotion.attempt(lab, trials.findings(), mixer, forTheGate + spare / 8);
        Attributor attributor = new Attributor(
                lab, trials.findings(), survey.covered(), new Allowance(lab, forAttribution + spare / 2.0));
        attributor.run();
        record(trials.findings(), settling ? audited : Set.of(), attributor, attempts);
    }

    private void record(List<Finding> findings, Set<Option> settled, Attributor attributor, List<Promotion> attempts) {
        docket.hear(findings);
        settled.forEach(option -> docket.audited(option.id()));
        for (Finding finding : findings) {
            rulings.hear(finding, attributor.of(finding.option()));
            if (finding.saves() && !finding.wins() && !finding.option().rollback()) {
                rulings.noteTradeOff(
                        finding, incumbent, lab.enter(finding.option().alone()));
            }
        }
        for (Promotion attempt : attempts) {
            rulings.decide(attempt, incumbent);
            if (attempt.passed()) {
                docket.promote(attempt);
                champion = attempt.candidate();
            }
        }
    }

    /** Returns the options to screen: all that are open, less old ones that would only crowd the new. */
    private List<Option> lineUp(Optional<Option> audited) {
        List<Option> additions = docket.additions();
        List<Option> unheard = additions.stream().filter(Option::isNew).toList();
        return Streams.concat(additions.stream(), audited.stream(), docket.doubtful(additions.size()).stream())
                .distinct()
                .filter(option -> unheard.isEmpty()
                        || unheard.stream().anyMatch(fresh -> !fresh.patch().conflictsWith(option.patch())))
                .toList();
    }

    /** Returns the options that are not broken. A rollback that breaks the champion shows that its change is needed. */
    private List<Option> sound(List<Option> candidates, Vitals vitals) {
        List<Option> options = new ArrayList<>(candidates);
        vitals.examine(Lists.transform(options, Option::alone));
        for (Option option : candidates) {
            vitals.ailment(option.alone()).ifPresent(ailment -> {
                options.remove(option);
                if (option.rollback()) {
                    docket.audited(option.id());
                } else {
                    docket.reject(option.id(), ailment);
                }
            });
        }
        return options;
    }

    private Search.Conclusion conclude(Notes next, @Nullable String stop) {
        return new Search.Conclusion(champion, rulings.all(), next, stop);
    }
}

package dev.metaharness.core.internal.search;

import static java.util.stream.Collectors.toCollection;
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
import org.jspecify.annotations.Nullable;

/** One round of the default search: survey, gather, check, probe and screen, gate, attribute. */
final class Round {
    private static final double FOR_THE_GATE = 0.08;
    private static final double FOR_ATTRIBUTION = 0.04;

    private final Lab lab;
    private final Notes notes;
    private final Docket docket;
    private final Survey survey;
    private final Candidate incumbent;
    private Candidate champion;

    Round(Lab lab) {
        this.lab = lab;
        this.notes = lab.notes(Notes.class).orElse(Notes.NONE);
        this.docket = new Docket(lab, notes);
        this.survey = new Survey(lab);
        this.incumbent = lab.champion();
        this.champion = incumbent;
    }

    Search.Conclusion play() {
        try {
            survey.begin();
            List<Candidate> earlier = lab.changesOfEarlierRounds();
            boolean rivals = Gathering.endsInRivals(earlier, lab.history());
            Plan plan = rivals ? Plan.of(lab).oneAtATime() : Plan.of(lab);
            Gathering gathered = gather(plan, earlier);
            int allowance = Math.min(plan.allowance(gathered.changes().size(), gathered.ranOut()), lab.rolloutsLeft());
            judge(plan, gathered, allowance);

            boolean dry = gathered.changes().isEmpty();
            if (dry && champion.equals(incumbent) && !docket.hasUnfinishedBusiness()) {
                return conclude(
                        null,
                        lab.proposalsLeft() == 0 ? "the proposal budget is spent" : "the proposer has nothing new");
            }
            return conclude(dry ? incumbent.id() : null, null);
        } catch (OutOfBudget e) {
            return conclude(null, e.reason());
        }
    }

    private Gathering gather(Plan plan, List<Candidate> earlier) {
        if ((lab.proposalsLeft() == 0 || incumbent.id().equals(notes.dryFor())) && !lab.hasPaidProposals()) {
            return Gathering.NOTHING;
        }
        survey.cover(plan.survey(), plan.width() > 1 && lab.round() > 0);
        survey.testRepeatability();
        docket.anchor(survey.estimates());
        int surveyed = survey.covered().size();
        return Gathering.from(lab, plan.width(), earlier, change -> docket.open(change, surveyed));
    }

    private void judge(Plan plan, Gathering gathered, int allowance) {
        int floor = lab.rolloutsLeft() - allowance;
        Vitals vitals = new Vitals(lab, survey);
        Optional<Option> audited = docket.audit();
        List<Option> options = lineUp(audited, vitals);
        if (options.isEmpty()) {
            return;
        }
        Mixer mixer = new Mixer(lab, options);
        Trials trials = new Trials(lab, options, mixer, vitals, notes.trackRecord(), survey.assumedNoise());
        int forTheGate = options.size() == 1 ? 0 : Math.max(Promotion.LEAST_ROLLOUTS, (int) (allowance * FOR_THE_GATE));
        int forAttribution = (int) (allowance * FOR_ATTRIBUTION);
        Optional<Option> auditing = audited.filter(options::contains);
        new Screen(lab, trials, mixer, plan, lab.rolloutsLeft() - floor - forTheGate - forAttribution)
                .run(auditing.stream().collect(toSet()));

        int spare = plan.width() == 1 && !gathered.ranOut()
                ? 0
                : Math.max(0, lab.rolloutsLeft() - floor - forTheGate - forAttribution);
        List<Promotion> attempts = Promotion.attempt(lab, trials.findings(), mixer, forTheGate + spare / 8);
        List<Option> unheard =
                options.stream().filter(option -> option.file().hearings() == 0).toList();
        Attributor attributor = new Attributor(lab, unheard, trials::setbacks, survey.covered());
        attributor.spend(forAttribution + spare / 2);

        docket.hear(trials.findings(), attributor::of);
        auditing.ifPresent(option -> docket.audited(option.id()));
        attempts.forEach(attempt -> champion = docket.decide(attempt));
    }

    /** Returns the options to screen: all that are open and not broken, less old ones that would only crowd the new. */
    private List<Option> lineUp(Optional<Option> audited, Vitals vitals) {
        List<Option> additions = docket.additions();
        List<Option> unheard = additions.stream()
                .filter(option -> option.file().hearings() == 0)
                .toList();
        List<Option> options = Streams.concat(
                        additions.stream(), audited.stream(), docket.doubtful(additions.size()).stream())
                .distinct()
                .filter(option -> unheard.isEmpty()
                        || unheard.stream().anyMatch(fresh -> !fresh.patch().conflictsWith(option.patch())))
                .collect(toCollection(ArrayList::new));
        vitals.examine(Lists.transform(options, Option::alone));
        for (Option option : List.copyOf(options)) {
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

    private Search.Conclusion conclude(@Nullable String dryFor, @Nullable String stop) {
        return new Search.Conclusion(champion, docket.rulings(), docket.notes(dryFor), stop);
    }
}

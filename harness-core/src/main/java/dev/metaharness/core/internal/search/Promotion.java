package dev.metaharness.core.internal.search;

import static java.util.Comparator.comparingDouble;

import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import dev.metaharness.api.Candidate;
import dev.metaharness.api.Estimate;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.lab.Lab;
import dev.metaharness.core.internal.lab.Version;
import dev.metaharness.core.internal.stats.Belief;
import dev.metaharness.core.internal.stats.Normal;
import dev.metaharness.core.internal.stats.PairedDifference;
import dev.metaharness.core.internal.stats.Seeds;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The winners of a screen, merged and put before the {@link Gate}.
 *
 * @param candidate the merged harness
 * @param gain its estimated effect on unseen tasks
 * @param objection why the gate turned it away, if it did
 */
record Promotion(Candidate candidate, List<Finding> winners, Normal gain, Optional<String> objection) {
    /** Effects that were measured apart need not add up; they may miss by about this part of their total. */
    private static final double INTERACTION = 0.5;

    static final int LEAST_ROLLOUTS = 16;

    boolean passed() {
        return objection.isEmpty();
    }

    /** Returns the changes that come in or go out if this succeeds the champion. */
    Set<String> movedFrom(Candidate champion) {
        return Sets.symmetricDifference(
                new LinkedHashSet<>(champion.changes()), new LinkedHashSet<>(candidate.changes()));
    }

    Estimate interval() {
        return gain.interval();
    }

    /** Returns what the merge adds to each cost. */
    Map<String, Double> costs() {
        Map<String, Double> costs = new TreeMap<>();
        winners.forEach(winner -> winner.costs()
                .forEach((name, cost) -> costs.merge(name, winner.option().sign() * cost.mean(), Double::sum)));
        return costs;
    }

    /** A lone change with a claim has already met the champion directly on both splits, and those pairs serve. */
    static boolean needsPairs(List<Option> screened) {
        return screened.size() > 1 || screened.get(0).claimed().isEmpty();
    }

    /** Tries all the winners, then the better half of them, and so on. Only the last attempt can have passed. */
    static List<Promotion> attempt(Lab lab, List<Finding> findings, Mixer mixer, int allowance) {
        List<Promotion> attempts = new ArrayList<>();
        List<Finding> winners = findings.stream()
                .filter(Finding::wins)
                .sorted(comparingDouble(Finding::worth).reversed())
                .toList();
        while (!winners.isEmpty()) {
            Mixer.Mix mix = mixer.mix(Lists.transform(winners, Finding::option));
            List<Finding> merged = winners.stream()
                    .filter(winner -> mix.options().contains(winner.option()))
                    .toList();
            boolean needsPairs = needsPairs(Lists.transform(findings, Finding::option));
            int pairs = needsPairs ? Math.min(allowance, lab.rolloutsLeft()) / 4 : 0;
            if (needsPairs && pairs == 0) {
                break;
            }
            Promotion attempt = judge(lab, mix.version(), merged, pairs);
            attempts.add(attempt);
            winners = attempt.passed() ? List.of() : merged.subList(0, merged.size() / 2);
        }
        return attempts;
    }

    private static Promotion judge(Lab lab, Version version, List<Finding> winners, int pairs) {
        Candidate candidate = lab.enter(version);
        List<Lab.Matchup> matchups = Stream.of(lab.heldIn(), lab.heldOut())
                .flatMap(tasks -> Seeds.shuffled(tasks, lab.random()).stream().limit(pairs))
                .map(task -> new Lab.Matchup(Version.of(candidate), Version.of(lab.champion()), task))
                .toList();
        List<Lab.Pair> direct = lab.compare(matchups);
        Normal heldIn =
                expected(winners, Belief::effectOnHeldIn, pairs > 0).pooledWith(measured(direct, lab::isHeldIn));
        Normal heldOut =
                expected(winners, Belief::effect, pairs > 0).pooledWith(measured(direct, task -> !lab.isHeldIn(task)));
        boolean needsGain = winners.stream().noneMatch(winner -> winner.option().rollback() || winner.saves());
        return new Promotion(
                candidate, winners, heldOut, new Gate(heldIn, heldOut, needsGain, lab.acceptableLoss()).objection());
    }

    private static Normal expected(List<Finding> winners, Function<Belief, Normal> effect, boolean measuredInMixes) {
        List<Normal> parts = winners.stream()
                .map(winner ->
                        effect.apply(winner.belief()).times(winner.option().sign()))
                .toList();
        double total = parts.stream().mapToDouble(part -> Math.abs(part.mean())).sum();
        return parts.stream().reduce(Normal.of(0, measuredInMixes ? INTERACTION * total : 0), Normal::plus);
    }

    private static Normal measured(List<Lab.Pair> pairs, Predicate<Task> split) {
        double[] differences = pairs.stream()
                .filter(pair -> split.test(pair.matchup().task()))
                .mapToDouble(Lab.Pair::difference)
                .toArray();
        return differences.length == 0 ? Normal.UNKNOWN : new PairedDifference(differences, 1).reading();
    }
}

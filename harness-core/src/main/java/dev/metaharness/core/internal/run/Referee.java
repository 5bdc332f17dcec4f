package dev.metaharness.core.internal.run;

import dev.metaharness.api.Comparison;
import dev.metaharness.api.Estimate;
import dev.metaharness.api.Harness;
import dev.metaharness.api.Objective;
import dev.metaharness.api.Verdict;
import dev.metaharness.core.internal.journal.Entry;
import dev.metaharness.core.internal.lab.Bench;
import dev.metaharness.core.internal.lab.Lab;
import dev.metaharness.core.internal.stats.PairedDifference;
import dev.metaharness.core.internal.task.TaskSets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.ToDoubleFunction;

/** Turns pairs of rollouts, the champion's on the left and the seed's on the right, into a verdict. */
record Referee(List<Objective> objectives, double acceptableLoss, double confidence) {
    private static final Estimate NOTHING = new Estimate(0, 0, 0);

    /** The mean of each side over one task, or over tasks that share an input. */
    private record Unit(double champion, double seed) {}

    Comparison judge(List<Lab.Pair> pairs, int plannedTasks) {
        boolean unchanged = pairs.stream()
                .allMatch(pair -> pair.left().harness().equals(pair.right().harness()));
        List<Unit> scores = units(pairs, (harness, rollout) -> OptionalDouble.of(rollout.score()));
        Estimate gain = unchanged ? NOTHING : interval(scores, unit -> unit.champion - unit.seed, 1, confidence);

        Map<String, Comparison.Cost> costs = new TreeMap<>();
        for (Objective objective : objectives) {
            List<Unit> units = units(pairs, (harness, rollout) -> Bench.cost(objective, harness, rollout));
            if (!units.isEmpty()) {
                // Any one saving can confirm, so they share the error rate.
                Estimate saving =
                        interval(units, unit -> unit.seed - unit.champion, 0, 1 - (1 - confidence) / objectives.size());
                costs.put(
                        objective.name(),
                        new Comparison.Cost(mean(units, Unit::seed), mean(units, Unit::champion), saving));
            }
        }
        Verdict verdict = unchanged
                ? Verdict.NO_CHANGE
                : gain.low() > 0 || (keepsScore(gain, scores) && saves(costs.values()))
                        ? Verdict.CONFIRMED
                        : Verdict.INCONCLUSIVE;
        int tasks = (int) pairs.stream()
                .map(pair -> pair.matchup().task().id())
                .distinct()
                .count();
        return new Comparison(
                verdict,
                tasks,
                plannedTasks - tasks,
                mean(scores, Unit::seed),
                mean(scores, Unit::champion),
                gain,
                confidence,
                (int) pairs.stream().filter(pair -> pair.right().crashed()).count(),
                (int) pairs.stream().filter(pair -> pair.left().crashed()).count(),
                costs);
    }

    /** Either the interval rules out a loss that is not acceptable, or not one task got worse. */
    private boolean keepsScore(Estimate gain, List<Unit> scores) {
        return gain.low() >= -acceptableLoss || scores.stream().allMatch(unit -> unit.champion >= unit.seed);
    }

    private static boolean saves(Collection<Comparison.Cost> costs) {
        return costs.stream().anyMatch(cost -> cost.saving().low() > 0)
                && costs.stream().noneMatch(cost -> cost.saving().high() < 0);
    }

    private static List<Unit> units(List<Lab.Pair> pairs, BiFunction<Harness, Entry.Scored, OptionalDouble> measure) {
        Map<String, List<Unit>> byInput = new LinkedHashMap<>();
        for (Lab.Pair pair : pairs) {
            OptionalDouble champion = measure.apply(pair.matchup().left().harness(), pair.left());
            OptionalDouble seed = measure.apply(pair.matchup().right().harness(), pair.right());
            if (champion.isPresent() && seed.isPresent()) {
                byInput.computeIfAbsent(TaskSets.inputKey(pair.matchup().task()), input -> new ArrayList<>())
                        .add(new Unit(champion.getAsDouble(), seed.getAsDouble()));
            }
        }
        return byInput.values().stream()
                .map(same -> new Unit(mean(same, Unit::champion), mean(same, Unit::seed)))
                .toList();
    }

    private static Estimate interval(
            List<Unit> units, ToDoubleFunction<Unit> difference, double possibleSize, double confidence) {
        return new PairedDifference(units.stream().mapToDouble(difference).toArray(), possibleSize)
                .interval(confidence);
    }

    private static double mean(List<Unit> units, ToDoubleFunction<Unit> side) {
        return units.stream().mapToDouble(side).average().orElseThrow();
    }
}

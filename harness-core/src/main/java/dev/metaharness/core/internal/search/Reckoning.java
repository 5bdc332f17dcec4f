package dev.metaharness.core.internal.search;

import com.google.common.primitives.Doubles;
import dev.metaharness.api.Harness;
import dev.metaharness.api.Objective;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.edit.EditRules;
import dev.metaharness.core.internal.journal.History;
import dev.metaharness.core.internal.lab.Bench;
import dev.metaharness.core.internal.lab.Lab;
import java.util.DoubleSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The search's estimates for a candidate. Candidates run on different tasks, so each is reckoned from its base. */
record Reckoning(Lab lab) {
    private static final int TASKS_FOR_A_MEAN = 30;
    private static final int TASKS_FOR_A_DIFFERENCE = 8;

    /** Takes the base's estimates, and what the screen read off mixes. A cost that is not known at all is left out. */
    Map<String, Double> of(
            Harness harness,
            Harness base,
            Map<String, Double> baseEstimates,
            double gain,
            Map<String, Double> extraCosts) {
        Map<String, Double> estimates = new TreeMap<>();
        Optional.ofNullable(baseEstimates.get(History.SCORE))
                .ifPresent(score -> estimates.put(History.SCORE, Doubles.constrainToRange(score + gain, 0, 1)));
        for (Objective objective : lab.objectives()) {
            cost(objective, harness, base, baseEstimates.get(objective.name()), extraCosts.get(objective.name()))
                    .ifPresent(cost -> estimates.put(objective.name(), cost));
        }
        return estimates;
    }

    /** Costs vary far less than scores, so a harness's own rollouts soon beat what mixes suggest. */
    private OptionalDouble cost(
            Objective objective, Harness harness, Harness base, @Nullable Double baseCost, @Nullable Double extra) {
        if (objective.equals(Objective.SIZE)) {
            return OptionalDouble.of((double) EditRules.size(harness));
        }
        DoubleSummaryStatistics own = overTasks(task -> meanCost(objective, harness, task));
        DoubleSummaryStatistics difference =
                overTasks(task -> meanCost(objective, harness, task) - meanCost(objective, base, task));
        if (baseCost != null && own.getCount() < TASKS_FOR_A_MEAN && (extra != null || difference.getCount() > 0)) {
            double cost = baseCost
                    + (extra == null || difference.getCount() >= TASKS_FOR_A_DIFFERENCE
                            ? difference.getAverage()
                            : extra);
            // What its rollouts did cost outranks any reckoning that they plainly contradict.
            return OptionalDouble.of(
                    own.getCount() > 0 && (cost < own.getMin() / 2 || cost > own.getMax() * 2)
                            ? own.getAverage()
                            : cost);
        }
        return own.getCount() == 0 ? OptionalDouble.empty() : OptionalDouble.of(own.getAverage());
    }

    private DoubleSummaryStatistics overTasks(ToDoubleFunction<Task> figure) {
        return Stream.concat(lab.heldIn().stream(), lab.heldOut().stream())
                .mapToDouble(figure)
                .filter(Double::isFinite)
                .summaryStatistics();
    }

    private double meanCost(Objective objective, Harness harness, Task task) {
        return lab.scores(harness, task).stream()
                .flatMapToDouble(rollout -> Bench.cost(objective, harness, rollout).stream())
                .average()
                .orElse(Double.NaN);
    }
}

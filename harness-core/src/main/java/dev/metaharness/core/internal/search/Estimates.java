package dev.metaharness.core.internal.search;

import com.google.common.primitives.Doubles;
import dev.metaharness.api.Harness;
import dev.metaharness.api.Objective;
import dev.metaharness.core.internal.edit.EditRules;
import dev.metaharness.core.internal.journal.History;
import java.util.Map;
import java.util.TreeMap;

/** Candidates run on different tasks, so their plain means cannot be compared. Each is reckoned from its base instead. */
final class Estimates {
    private Estimates() {}

    static Map<String, Double> after(
            Map<String, Double> base, double gain, Map<String, Double> extraCosts, Harness harness) {
        Map<String, Double> estimates = new TreeMap<>(base);
        estimates.computeIfPresent(History.SCORE, (name, score) -> Doubles.constrainToRange(score + gain, 0, 1));
        extraCosts.forEach((objective, extra) -> estimates.computeIfPresent(
                objective, (name, cost) -> cost < 0 ? cost + extra : Math.max(0, cost + extra)));
        estimates.computeIfPresent(Objective.SIZE.name(), (name, size) -> (double) EditRules.size(harness));
        return estimates;
    }
}

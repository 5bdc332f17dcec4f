package dev.metaharness.core.internal.search;

import dev.metaharness.core.internal.stats.Belief;
import dev.metaharness.core.internal.stats.Reading;
import java.util.Map;

/**
 * What a change does to the costs, and so what it must show on the score. One that saves may give up a little; one that
 * costs more must earn it, the more clearly the dearer it is.
 *
 * @param saves whether some cost is clearly down and none clearly up
 * @param dearness from 0, for no clear rise, to 1, for a rise of a quarter or more
 * @param stake the score that a saving may give up, and that a dear change must bring
 */
record Price(boolean saves, double dearness, double stake) {
    /** The part of the acceptable loss that one change may use. The test needs the rest for its own noise. */
    static final double LOSS_PER_CHANGE = 0.2;

    private static final double CLEAR_IN_ERRORS = 3;
    private static final double DEAR = 0.25;
    /** Well under a half, because a change that does not help most often does nothing. */
    private static final double CHANCE_IF_FREE = 0.3;

    private static final double CHANCE_IF_DEAR = 0.95;

    /** Takes the change's effect on each cost, and the champion's level of it. */
    static Price of(Map<String, Reading> costs, Map<String, Double> levels, double acceptableLoss) {
        boolean down = false;
        double rise = 0;
        for (Map.Entry<String, Reading> cost : costs.entrySet()) {
            double extra = cost.getValue().mean();
            double level = Math.abs(levels.getOrDefault(cost.getKey(), 0.0));
            if (Math.abs(extra) * Math.sqrt(cost.getValue().precision()) > CLEAR_IN_ERRORS) {
                down |= extra < 0;
                rise = Math.max(rise, extra / level);
            }
        }
        return new Price(down && rise == 0, Math.min(1, rise / DEAR), acceptableLoss * LOSS_PER_CHANGE);
    }

    /** Returns the effect on the score that the change must beat. */
    double bar() {
        return saves ? -stake - Belief.TRIVIAL : Belief.TRIVIAL + dearness * stake;
    }

    /** Returns how likely it must be to beat the bar. */
    double chanceNeeded() {
        return CHANCE_IF_FREE + dearness * (CHANCE_IF_DEAR - CHANCE_IF_FREE);
    }
}

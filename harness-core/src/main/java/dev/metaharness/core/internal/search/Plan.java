package dev.metaharness.core.internal.search;

import com.google.common.primitives.Ints;
import dev.metaharness.core.internal.lab.Lab;

/**
 * How a round spends, worked out from what is left.
 *
 * <p>A budget can buy more changes or more certainty about each. It is split evenly in the geometric sense: about its
 * square root in changes, and as many rollouts for each. Rounds are wide, and the early ones widest, because every
 * rollout of a screen informs on every change in it.
 *
 * @param perChange the rollouts that each remaining change can have
 * @param width the number of new changes to gather
 */
record Plan(int left, double perChange, int width) {
    private static final int LEAST_PER_CHANGE = 30;
    private static final int WIDEST = 30;
    private static final int NARROWEST = 8;
    private static final double SHARE_OF_CHANGES = 0.5;
    private static final int SMALLEST_SURVEY = 12;

    static Plan of(Lab lab) {
        int left = lab.rolloutsLeft();
        double fair = Math.max(LEAST_PER_CHANGE, Math.sqrt((double) left + lab.rolloutsUsed()));
        int changes = (int) Math.max(1, Math.min(lab.proposalsLeft(), Math.round(left / fair)));
        int width = Ints.constrainToRange(
                (int) Math.ceil(changes * SHARE_OF_CHANGES), Math.min(changes, NARROWEST), WIDEST);
        return new Plan(left, (double) left / changes, width);
    }

    /** Returns the same plan for changes that cannot be merged, and so are best tried one after another. */
    Plan oneAtATime() {
        return new Plan(left, perChange, 1);
    }

    /** Returns the number of held-in tasks on which the champion should have run before the proposer is asked. */
    int survey() {
        return (int) Math.min(left / 3.0, Math.max(SMALLEST_SURVEY, perChange * Math.max(0.5, width / 4.0)));
    }

    /**
     * Returns the most that the round may spend on its options, of which it leaves what it does not need.
     *
     * @param proposerRanOut whether changes, rather than rollouts, are what is scarce
     */
    int allowance(int newChanges, boolean proposerRanOut) {
        double earned = perChange * (newChanges == 1 ? 2 : newChanges);
        return (int) Math.max(earned, proposerRanOut ? left / (newChanges == 0 ? 2.0 : 4.0) : 0);
    }
}

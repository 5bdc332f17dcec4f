package dev.metaharness.core.internal.search;

import dev.metaharness.core.internal.lab.Lab;

/**
 * How a round spends, worked out from what is left.
 *
 * <p>A budget can buy more changes or more certainty about each. It is split evenly in the geometric sense: about its
 * square root in changes, and as many rollouts for each. Every rollout of a screen informs on every change in it, so
 * rounds are wide, and a part of the budget is held back for a <em>review</em>: a round without new changes, in which all
 * that are still in doubt are screened together.
 *
 * @param perChange the rollouts that each remaining change can have in its first round
 * @param width the number of new changes to gather; 0 for a review
 * @param serial whether changes cannot be merged, and so are tried one after another
 */
record Plan(int left, double perChange, int width, boolean serial) {
    private static final int LEAST_PER_CHANGE = 30;
    private static final int WIDEST = 32;
    private static final int NARROWEST = 12;
    private static final double SHARE_OF_CHANGES = 0.5;
    private static final double FOR_REVIEW = 0.35;
    /** Most changes are settled early, so each is planned a little less than the even split. */
    private static final double LEAN = 0.8;

    private static final int SMALLEST_SURVEY = 12;
    private static final double FOR_A_SURVEY = 0.07;

    /** A round takes its time however little it runs, so one of fewer waves is left to the review. */
    private static final int FEWEST_WAVES = 4;

    static Plan of(Lab lab, Notes notes, boolean serial) {
        int left = lab.rolloutsLeft();
        double heldBack = serial ? 0 : FOR_REVIEW;
        double fair = rolloutsPerChange((double) left + lab.rolloutsUsed()) * (1 - heldBack);
        double spendable = left - heldBack * (left + lab.rolloutsUsed() - notes.usedAtReview());
        Stride stride = Stride.of(lab, serial);
        if (stride.isWide() && spendable < FEWEST_WAVES * stride.size()) {
            spendable = notes.justReviewed() ? left : 0;
        }
        int affordable = (int) Math.max(serial || notes.justReviewed() ? 1 : 0, Math.round(spendable / fair));
        int changes = Math.min(affordable, lab.desk().proposalsLeft());
        if (changes == 0) {
            return new Plan(left, fair, 0, serial);
        }
        int width = Math.min(
                WIDEST,
                changes < 1.5 * NARROWEST ? changes : Math.max(NARROWEST, (int) Math.ceil(changes * SHARE_OF_CHANGES)));
        return new Plan(left, Math.max(spendable, Math.min(fair, left)) / changes, serial ? 1 : width, serial);
    }

    static double rolloutsPerChange(double budget) {
        return Math.max(LEAST_PER_CHANGE, Math.sqrt(budget) * LEAN);
    }

    /** Returns the number of held-in tasks on which the champion should have run before the proposer is asked. */
    int survey() {
        return (int) Math.min(left / 3.0, Math.max(SMALLEST_SURVEY, serial ? perChange / 2 : left * FOR_A_SURVEY));
    }

    /**
     * Returns the most that the round may spend on its options, of which it leaves what it does not need.
     *
     * @param proposerRanOut whether changes, rather than rollouts, are what is scarce
     */
    double allowance(int newChanges, boolean proposerRanOut) {
        if (newChanges == 0) {
            return width == 0 ? left : left / 2.0;
        }
        // A lone change may take twice its share, since many stop well short of theirs.
        return Math.max(perChange * Math.max(2, newChanges), proposerRanOut ? left / 4.0 : 0);
    }
}

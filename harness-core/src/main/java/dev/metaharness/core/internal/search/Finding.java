package dev.metaharness.core.internal.search;

import dev.metaharness.core.internal.stats.Belief;
import dev.metaharness.core.internal.stats.Normal;
import dev.metaharness.core.internal.stats.Reading;
import java.util.Map;

/** What the screen has found out about an option's change, and what follows from that. */
record Finding(Option option, Belief belief, Map<String, Reading> costs, double acceptableLoss) {
    /** The part of the acceptable loss that one change may use. The test needs the rest for its own noise. */
    static final double LOSS_PER_CHANGE = 0.2;

    private static final double CLEAR_IN_ERRORS = 3;
    /** Well under a half, because a change that does not help most often does nothing. Its mean effect must be good too. */
    private static final double KEEP_ABOVE = 0.3;
    /** Below this a kept change is useless. It is lower than the bar for coming in, or changes would go back and forth. */
    private static final double DROP_BELOW = 0.25;

    private static final double MARGIN_IN_ERRORS = 0.15;
    private static final double HOPELESS_BELOW = 0.05;
    private static final int MOST_HEARINGS = 5;

    /** Returns the effect on the score that the change must beat. One that cuts a cost may give up a little. */
    static double bar(Map<String, Reading> costs, double acceptableLoss) {
        return saves(costs) ? -acceptableLoss * LOSS_PER_CHANGE - Belief.TRIVIAL : Belief.TRIVIAL;
    }

    private double bar() {
        return bar(costs, acceptableLoss);
    }

    boolean saves() {
        return saves(costs);
    }

    private static boolean saves(Map<String, Reading> costs) {
        return costs.values().stream().anyMatch(cost -> errors(cost) < -CLEAR_IN_ERRORS)
                && costs.values().stream().noneMatch(cost -> errors(cost) > CLEAR_IN_ERRORS);
    }

    private static double errors(Reading cost) {
        return cost.mean() * Math.sqrt(cost.precision());
    }

    /** Returns the probability that the change is worth having. */
    double chance() {
        return belief.probabilityAbove(bar());
    }

    double chanceOfHarm() {
        return 1 - belief.probabilityAbove(Math.min(bar(), -Belief.TRIVIAL));
    }

    double regret() {
        return belief.regret(bar());
    }

    /** Returns what taking the option is expected to bring. */
    double worth() {
        return option.sign() * (belief.effect().mean() - bar());
    }

    /** Whether the option should be taken: the change added, or rolled back. */
    boolean wins() {
        if (belief.evidence().heldOut().tasks() == 0) {
            return false;
        }
        return option.rollback()
                ? worth() > 0 || chance() < DROP_BELOW || regresses()
                : worth() > MARGIN_IN_ERRORS * belief.effect().deviation() && chance() > KEEP_ABOVE && !regresses();
    }

    /** No good track record keeps a change in that the held-out tasks themselves speak against. */
    private boolean regresses() {
        Normal measured = belief.evidence().heldOut().normal();
        return measured.mean() + measured.deviation() < bar();
    }

    /** Whether the change, if it is left out now, is not worth another round. */
    boolean isClosed() {
        // One that trades score for cost stays open a while, to reach the frontier on top of later champions.
        return (chance() < HOPELESS_BELOW && !saves()) || option.file().hearings() + 1 >= MOST_HEARINGS;
    }
}

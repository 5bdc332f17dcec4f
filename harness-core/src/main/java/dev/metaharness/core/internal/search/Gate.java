package dev.metaharness.core.internal.search;

import dev.metaharness.core.internal.stats.Normal;
import dev.metaharness.core.internal.stats.Points;
import java.util.Optional;

/** The rule for promotion: a gain on held-in tasks and no regression on held-out ones, allowing for noise. */
record Gate(Normal heldIn, Normal heldOut, boolean needsGain, double acceptableLoss) {
    private static final double GAIN_IN_ERRORS = 0.25;
    private static final double LOSS_IN_ERRORS = 1;

    /** Returns why the harness is turned away, if it is. */
    Optional<String> objection() {
        if (needsGain && !(heldIn.mean() > GAIN_IN_ERRORS * heldIn.deviation())) {
            return Optional.of("it shows no gain on held-in tasks (" + Points.signed(heldIn.mean()) + " points)");
        }
        if (isLoss(heldOut)) {
            return Optional.of("it regresses on held-out tasks (" + Points.signed(heldOut.mean()) + " points)");
        }
        return isLoss(heldIn)
                ? Optional.of("it regresses on held-in tasks (" + Points.signed(heldIn.mean()) + " points)")
                : Optional.empty();
    }

    /** A rollback or a saving need not raise the score, but must keep it. */
    private boolean isLoss(Normal effect) {
        return effect.mean() + LOSS_IN_ERRORS * effect.deviation()
                < (needsGain ? 0 : -acceptableLoss * Price.LOSS_PER_CHANGE);
    }
}

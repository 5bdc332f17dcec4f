package dev.metaharness.core.internal.search;

import com.google.common.math.IntMath;
import com.google.common.primitives.Doubles;
import dev.metaharness.core.internal.lab.Lab;
import java.math.RoundingMode;

/**
 * The rollouts that the search asks for at a time, or a multiple of it, so that parallel slots stay busy. A wider one
 * learns later what it could have skipped, so it grows with the budget. It never depends on the slots, and nor does the result.
 */
record Stride(int size) {
    private static final int FEWEST_WAVES = 50;
    private static final double PER_ROOT = 1.2;
    private static final int WIDE = 16;

    /** One change at a time is settled in a few pairs, which a wide wave would overshoot. */
    static Stride of(Lab lab, boolean serial) {
        double total = (double) lab.rolloutsLeft() + lab.rolloutsUsed();
        int widest = (int) Doubles.min(total / FEWEST_WAVES, PER_ROOT * Math.sqrt(total), lab.rolloutsAtOnce());
        return new Stride(serial ? 1 : Integer.highestOneBit(Math.max(1, widest)));
    }

    /** Whether the budget can spare a few rollouts to keep slots busy: by planning a wave early, or by filling one up. */
    boolean isWide() {
        return size >= WIDE;
    }

    /** Rounds down to a multiple, but not to none. */
    int down(int rollouts) {
        return Math.max(1, rollouts / size) * size;
    }

    /** Rounds to the nearest multiple, unless that is none or the stride is narrow. */
    int near(int rollouts) {
        int waves = IntMath.divide(rollouts, size, RoundingMode.HALF_UP);
        return waves == 0 || !isWide() ? rollouts : waves * size;
    }

    int up(int rollouts) {
        return IntMath.divide(Math.max(0, rollouts), size, RoundingMode.CEILING) * size;
    }
}

package dev.metaharness.core.internal.stats;

import dev.metaharness.api.Estimate;
import java.util.Locale;

/** Scores as people read them: in points, from 0 to 100. */
public final class Points {
    private Points() {}

    public static String of(double score) {
        return String.format(Locale.ROOT, "%.1f", 100 * score);
    }

    public static String signed(double difference) {
        // Rounded first, so that a tiny loss is not shown as "-0.0".
        return String.format(Locale.ROOT, "%+.1f", Math.round(1000 * difference) / 10.0);
    }

    public static String signed(Estimate estimate) {
        return signed(estimate.value()) + " points (" + signed(estimate.low()) + " to " + signed(estimate.high()) + ")";
    }
}

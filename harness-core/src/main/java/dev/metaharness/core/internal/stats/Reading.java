package dev.metaharness.core.internal.stats;

/**
 * A measured effect. Unlike a {@link Normal} it can say "nothing known" in JSON.
 *
 * @param precision one over the variance that rollout noise gives it; 0 if nothing was measured
 * @param tasks how many different tasks it rests on
 */
public record Reading(double mean, double precision, int tasks) {
    public static final Reading NONE = new Reading(0, 0, 0);

    private static final double CONTRADICTION_IN_ERRORS = 3;

    /**
     * Pools a later reading with this one, or takes its word alone if the effect has plainly changed.
     *
     * @param overlapping whether the two may rest on the very same rollouts, so that the later adds no certainty
     */
    public Reading then(Reading later, boolean overlapping) {
        if (precision == 0 || later.precision == 0) {
            return precision == 0 ? later : this;
        }
        if (Math.abs(mean - later.mean) > CONTRADICTION_IN_ERRORS * Math.sqrt(1 / precision + 1 / later.precision)) {
            return later;
        }
        double total = precision + later.precision;
        return new Reading(
                (mean * precision + later.mean * later.precision) / total,
                overlapping ? Math.max(precision, later.precision) : total,
                Math.max(tasks, later.tasks));
    }

    /** Returns this reading allowing for a drift of the effect, by about this share of its size, since it was taken. */
    Reading aged(double drift) {
        return new Reading(mean, precision / (1 + precision * drift * drift * mean * mean), tasks);
    }

    public Normal normal() {
        return precision == 0 ? Normal.UNKNOWN : new Normal(mean, 1 / precision);
    }
}

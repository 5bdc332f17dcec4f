package dev.metaharness.core.internal.stats;

/**
 * A change's effects, supposing that it is of one {@link Kind}: a joint normal belief that is conditioned on each
 * reading in turn, as in a Kalman filter.
 *
 * <p>The three unknowns are the aimed effect, the broad effect, and how far the effect on unseen tasks strays from what
 * those two imply.
 */
final class Hypothesis {
    private static final int UNKNOWNS = 3;
    /** A real fix also reaches some tasks like the named ones that happened to pass, or were overlooked. */
    private static final double SPILL = 0.25;

    private static final double STRAY = 0.4;

    /** An effect is uneven over tasks, so a finite split misreads it however often it is run. */
    private static final double UNEVENNESS = 0.25;

    private final double[] mean;
    private final double[][] covariance = new double[UNKNOWNS][UNKNOWNS];
    private final double share;
    private final double transfer;
    /** How much of the broad effect shows on claimed tasks, which were failing and so have little to lose. */
    private final double reach;

    /** Over the readings so far: the product of their variances, and the sum of their squared surprises in units of those. */
    private double volume = 1;

    private double misfit;

    Hypothesis(Kind kind, Evidence evidence) {
        Normal aimed = kind.claim().aimed();
        share = evidence.share();
        reach = kind.broad().mean() < 0 ? 0.5 : 1;
        transfer = kind.claim().transfers() ? share : 0;
        mean = new double[] {aimed.mean(), kind.broad().mean(), 0};
        covariance[0][0] = aimed.variance();
        covariance[1][1] = kind.broad().variance();

        observe(
                Stratum.CLAIMED,
                evidence.claimed(),
                kind.broad().mean() * kind.broad().mean() * evidence.claimed().tasks());
        double transferred = transfer * Math.abs(mean[0]);
        covariance[2][2] =
                STRAY * STRAY * (transferred * transferred + kind.broad().variance());
        double spread = transferred * Math.abs(mean[0])
                + UNEVENNESS * Math.abs(kind.broad().mean());
        observe(Stratum.UNCLAIMED, evidence.unclaimed(), spread);
        observe(Stratum.HELD_OUT, evidence.heldOut(), spread);
    }

    double logLikelihood() {
        return -(StrictMath.log(volume) + misfit) / 2;
    }

    Normal effectOn(Stratum stratum) {
        return project(loadings(stratum));
    }

    Normal effectOnHeldIn() {
        return project(new double[] {share + (1 - share) * SPILL * transfer, 1, 0});
    }

    private double[] loadings(Stratum stratum) {
        return switch (stratum) {
            case CLAIMED -> new double[] {1, reach, 0};
            case UNCLAIMED -> new double[] {SPILL * transfer, 1, 0};
            case HELD_OUT -> new double[] {(1 + SPILL * (1 - share)) * transfer, 1, 1};
        };
    }

    private Normal project(double[] loadings) {
        return new Normal(dot(loadings, mean), Math.max(0, dot(loadings, covarianceWith(loadings))));
    }

    private void observe(Stratum stratum, Reading reading, double varianceOverTasks) {
        if (reading.precision() == 0) {
            return;
        }
        double[] loadings = loadings(stratum);
        double[] shared = covarianceWith(loadings);
        double surprise = reading.mean() - dot(loadings, mean);
        double variance = dot(loadings, shared) + 1 / reading.precision() + varianceOverTasks / reading.tasks();
        volume *= variance;
        misfit += surprise * surprise / variance;
        for (int i = 0; i < UNKNOWNS; i++) {
            mean[i] += shared[i] * surprise / variance;
            for (int j = 0; j < UNKNOWNS; j++) {
                covariance[i][j] -= shared[i] * shared[j] / variance;
            }
        }
    }

    private double[] covarianceWith(double[] loadings) {
        return new double[] {dot(covariance[0], loadings), dot(covariance[1], loadings), dot(covariance[2], loadings)};
    }

    private static double dot(double[] first, double[] second) {
        return first[0] * second[0] + first[1] * second[1] + first[2] * second[2];
    }
}

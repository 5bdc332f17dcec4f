package dev.metaharness.core.internal.stats;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The contrasts that bear on one unknown effect of a regression, and the current estimate of that effect. */
final class Column {
    private final List<Integer> signedRows = new ArrayList<>();
    private final Set<String> tasks = new HashSet<>();
    private Normal estimate = Normal.ZERO;

    void add(int row, int sign, String task) {
        signedRows.add(sign * (row + 1));
        tasks.add(task);
    }

    int rows() {
        return signedRows.size();
    }

    /** Reads the effect off what the other columns leave unexplained. */
    Reading read(double[] residuals, double noise) {
        if (signedRows.isEmpty()) {
            return Reading.NONE;
        }
        double sum = 0;
        for (int signed : signedRows) {
            sum += Integer.signum(signed) * residuals[Math.abs(signed) - 1];
        }
        return new Reading(estimate.mean() + sum / rows(), rows() / noise, tasks.size());
    }

    void update(double[] residuals, Normal better) {
        double step = better.mean() - estimate.mean();
        for (int signed : signedRows) {
            residuals[Math.abs(signed) - 1] -= Integer.signum(signed) * step;
        }
        estimate = better;
    }

    /** Returns what doubt about this effect adds to the expected sum of squared residuals. */
    double doubt() {
        return rows() * estimate.variance();
    }
}

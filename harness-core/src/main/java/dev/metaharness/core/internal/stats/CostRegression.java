package dev.metaharness.core.internal.stats;

import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Reads each change's effect on a cost from contrasts between mixes, by least squares. It is solved exactly: a cost may
 * have no noise at all, so that any error of the fit would pass for certainty.
 */
public final class CostRegression {
    private static final int SPARE_ROWS_NEEDED = 3;
    /** Keeps the precision of an exact cost, such as size, finite. */
    private static final double LEAST_NOISE = 1e-12;
    /** Lets the equations be solved even if some changes never appear apart. */
    private static final double RIDGE = 1e-9;
    /** Only such a change has this much variance for a unit of noise. */
    private static final double UNIDENTIFIED = 1e4;

    private CostRegression() {}

    /** Returns a reading for each of so many factors; none for one that the contrasts cannot tell from another. */
    public static List<Reading> fit(int factors, List<Contrast> contrasts) {
        double[][] inverse = new double[factors][factors];
        double[] sums = new double[factors];
        for (Contrast contrast : contrasts) {
            contrast.signs().forEach((i, sign) -> {
                sums[i] += sign * contrast.difference();
                contrast.signs().forEach((j, other) -> inverse[i][j] += sign * other);
            });
        }
        long present =
                IntStream.range(0, factors).filter(i -> inverse[i][i] > 0).count();
        if (contrasts.size() - present < SPARE_ROWS_NEEDED) {
            return Collections.nCopies(factors, Reading.NONE);
        }
        invert(inverse);
        double[] effects = Stream.of(inverse)
                .mapToDouble(row -> IntStream.range(0, factors)
                        .mapToDouble(j -> row[j] * sums[j])
                        .sum())
                .toArray();
        double squares = contrasts.stream()
                .mapToDouble(contrast -> residual(contrast, effects))
                .map(residual -> residual * residual)
                .sum();
        double noise = Math.max(LEAST_NOISE, squares / (double) (contrasts.size() - present));
        int tasks = (int) contrasts.stream().map(Contrast::task).distinct().count();
        return IntStream.range(0, factors)
                .mapToObj(i -> inverse[i][i] > UNIDENTIFIED
                        ? Reading.NONE
                        : new Reading(effects[i], 1 / (noise * inverse[i][i]), tasks))
                .toList();
    }

    private static double residual(Contrast contrast, double[] effects) {
        return contrast.difference()
                - contrast.signs().entrySet().stream()
                        .mapToDouble(sign -> sign.getValue() * effects[sign.getKey()])
                        .sum();
    }

    /** Gauss-Jordan elimination in place. The matrix is positive definite, so it needs no pivoting. */
    private static void invert(double[][] matrix) {
        for (int k = 0; k < matrix.length; k++) {
            double pivot = matrix[k][k] + RIDGE;
            matrix[k][k] = 1;
            for (int j = 0; j < matrix.length; j++) {
                matrix[k][j] /= pivot;
            }
            for (int i = 0; i < matrix.length; i++) {
                if (i != k) {
                    double factor = matrix[i][k];
                    matrix[i][k] = 0;
                    for (int j = 0; j < matrix.length; j++) {
                        matrix[i][j] -= factor * matrix[k][j];
                    }
                }
            }
        }
    }
}

package dev.metaharness.core.internal.stats;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Reads each change's effect on a cost from contrasts between mixes: least squares, by backfitting. */
public final class CostRegression {
    private static final int SWEEPS = 12;
    private static final int SPARE_ROWS_NEEDED = 3;
    /** Keeps the precision of an exact cost, such as size, finite. */
    private static final double LEAST_NOISE = 1e-18;

    private CostRegression() {}

    /** Returns a reading for each of so many factors. */
    public static List<Reading> fit(int factors, List<Contrast> contrasts) {
        int spareRows = contrasts.size() - factors;
        if (spareRows < SPARE_ROWS_NEEDED) {
            return Collections.nCopies(factors, Reading.NONE);
        }
        List<Column> columns = Stream.generate(Column::new).limit(factors).toList();
        for (int row = 0; row < contrasts.size(); row++) {
            for (Map.Entry<Integer, Integer> sign : contrasts.get(row).signs().entrySet()) {
                columns.get(sign.getKey())
                        .add(row, sign.getValue(), contrasts.get(row).task());
            }
        }
        double[] residuals =
                contrasts.stream().mapToDouble(Contrast::difference).toArray();
        for (int sweep = 0; sweep < SWEEPS; sweep++) {
            columns.forEach(column -> column.update(
                    residuals, new Normal(column.read(residuals, 1).mean(), 0)));
        }
        double noise = Math.max(
                LEAST_NOISE,
                Arrays.stream(residuals).map(residual -> residual * residual).sum() / spareRows);
        return columns.stream().map(column -> column.read(residuals, noise)).toList();
    }
}

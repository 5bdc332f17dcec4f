package dev.metaharness.core.internal.stats;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Reads the effects of many changes from contrasts between random mixes of them.
 *
 * <p>It is a regression fitted by backfitting: each change in turn is read against what the others leave unexplained,
 * and the reading is shrunk by its {@link Belief}. Random mixes make the changes nearly independent, so a few sweeps
 * are enough. The noise and the proposer's track record are estimated along the way.
 */
public final class ScoreRegression {
    private static final int SWEEPS = 4;
    /** The assumed noise weighs as much as this many contrasts. */
    private static final double ASSUMED_ROWS = 4;

    /**
     * One change.
     *
     * @param isNew whether it is not yet part of the track record
     */
    public record Factor(Set<String> claimedTasks, Evidence earlier, boolean isNew) {}

    /** What is taken for granted beforehand: the variance of a contrast, and whether the contrasts may repeat earlier evidence. */
    public record Noise(double variance, boolean overlapping) {}

    /** A belief for each factor, and the variance of one held-out contrast. */
    public record Fit(List<Belief> beliefs, double noise) {}

    private final List<Factor> factors;
    private final TrackRecord record;
    private final Noise assumed;
    private final List<Contrast> contrasts;
    private final List<Map<Stratum, Column>> columns = new ArrayList<>();
    /** In a mix, others that fix the same tasks mask a claim. That is allowed for, but is no evidence against it. */
    private final List<Column> claimedInMixes;

    private final double[] residuals;

    private ScoreRegression(List<Factor> factors, List<Contrast> contrasts, TrackRecord record, Noise assumed) {
        this.factors = factors;
        this.contrasts = contrasts;
        this.record = record;
        this.assumed = assumed;
        this.claimedInMixes = Stream.generate(Column::new).limit(factors.size()).toList();
        this.residuals = contrasts.stream().mapToDouble(Contrast::difference).toArray();
        factors.forEach(factor ->
                columns.add(Maps.newEnumMap(Maps.toMap(EnumSet.allOf(Stratum.class), stratum -> new Column()))));
        for (int row = 0; row < contrasts.size(); row++) {
            Contrast contrast = contrasts.get(row);
            for (Map.Entry<Integer, Integer> sign : contrast.signs().entrySet()) {
                boolean claimed = factors.get(sign.getKey()).claimedTasks().contains(contrast.task());
                Stratum stratum = contrast.heldOut() ? Stratum.HELD_OUT : claimed ? Stratum.CLAIMED : Stratum.UNCLAIMED;
                Column column = claimed && contrast.signs().size() > 1
                        ? claimedInMixes.get(sign.getKey())
                        : column(sign.getKey(), stratum);
                column.add(row, sign.getValue(), contrast.task());
            }
        }
    }

    public static Fit fit(List<Factor> factors, List<Contrast> contrasts, TrackRecord record, Noise assumed) {
        return new ScoreRegression(factors, contrasts, record, assumed).fit();
    }

    private Fit fit() {
        List<Belief> beliefs = List.of();
        for (int sweep = 0; sweep < SWEEPS; sweep++) {
            beliefs = sweep(learned(beliefs), noise(false), noise(true));
        }
        return new Fit(beliefs, noise(true));
    }

    private List<Belief> sweep(TrackRecord learned, double heldInNoise, double heldOutNoise) {
        List<Belief> beliefs = new ArrayList<>();
        for (int i = 0; i < factors.size(); i++) {
            Evidence evidence = factors.get(i)
                    .earlier()
                    .then(
                            column(i, Stratum.CLAIMED).read(residuals, heldInNoise),
                            column(i, Stratum.UNCLAIMED).read(residuals, heldInNoise),
                            column(i, Stratum.HELD_OUT).read(residuals, heldOutNoise),
                            assumed.overlapping());
            Belief belief = new Belief(evidence, learned);
            Column masked = claimedInMixes.get(i);
            Normal alone = belief.effectOn(Stratum.CLAIMED);
            masked.update(
                    residuals,
                    alone.times(0.5)
                            .plus(Normal.of(0, alone.mean() / 2))
                            .pooledWith(masked.read(residuals, heldInNoise).normal()));
            columns.get(i).forEach((stratum, column) -> column.update(residuals, belief.effectOn(stratum)));
            beliefs.add(belief);
        }
        return beliefs;
    }

    private TrackRecord learned(List<Belief> beliefs) {
        return record.plus(IntStream.range(0, beliefs.size())
                .filter(i -> factors.get(i).isNew())
                .mapToObj(beliefs::get)
                .toList());
    }

    private double noise(boolean heldOut) {
        double squares = ASSUMED_ROWS * assumed.variance();
        double rows = ASSUMED_ROWS;
        for (int row = 0; row < residuals.length; row++) {
            if (contrasts.get(row).heldOut() == heldOut) {
                squares += residuals[row] * residuals[row];
                rows++;
            }
        }
        for (int i = 0; i < factors.size(); i++) {
            squares += heldOut
                    ? column(i, Stratum.HELD_OUT).doubt()
                    : column(i, Stratum.CLAIMED).doubt()
                            + column(i, Stratum.UNCLAIMED).doubt();
        }
        return squares / rows;
    }

    private Column column(int factor, Stratum stratum) {
        return requireNonNull(columns.get(factor).get(stratum));
    }
}

package dev.metaharness.core.internal.stats;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RegressionTest {
    private static final double[] EFFECTS = {0.1, 0, -0.1, 0.04, 0, 0};

    private static List<Contrast> contrasts(int rows, double noise) {
        Random random = new Random(7);
        return IntStream.range(0, rows)
                .mapToObj(row -> {
                    Map<Integer, Integer> signs = IntStream.range(0, EFFECTS.length)
                            .boxed()
                            .collect(toMap(i -> i, i -> random.nextBoolean() ? 1 : -1));
                    double sum = signs.entrySet().stream()
                            .mapToDouble(sign -> sign.getValue() * EFFECTS[sign.getKey()])
                            .sum();
                    return new Contrast("t" + row, true, signs, sum + noise * random.nextGaussian());
                })
                .toList();
    }

    @Test
    void everyContrastInformsOnEveryChange() {
        ScoreRegression.Fit fit = ScoreRegression.fit(
                Collections.nCopies(EFFECTS.length, new ScoreRegression.Factor(Set.of(), Evidence.none(0), true)),
                contrasts(2_500, 0.5),
                TrackRecord.NONE,
                new ScoreRegression.Noise(0.01, false));

        assertThat(fit.noise()).isCloseTo(0.25, within(0.02));
        assertThat(fit.beliefs().stream()
                        .mapToDouble(belief -> belief.effect().mean())
                        .toArray())
                .containsExactly(EFFECTS, within(0.025));
    }

    @Test
    void anExactCostIsReadExactly() {
        assertThat(CostRegression.fit(EFFECTS.length, contrasts(40, 0)).stream()
                        .mapToDouble(Reading::mean)
                        .toArray())
                .containsExactly(EFFECTS, within(1e-4));
    }

    @Test
    void changesThatNeverAppearApartGetNoCost() {
        List<Contrast> opposed = IntStream.range(0, 20)
                .mapToObj(row -> new Contrast(
                        "t" + row, true, Map.of(0, 1, 1, -1, 2, row % 2 * 2 - 1), 400 + 7 * (row % 2 * 2 - 1)))
                .toList();

        List<Reading> readings = CostRegression.fit(3, opposed);

        assertThat(readings.subList(0, 2)).containsOnly(Reading.NONE);
        assertThat(readings.get(2).mean()).isCloseTo(7, within(1e-4));
    }

    @Test
    void aClaimThatHoldsCountsForLessFromAProposerWhoseFixesDoNotCarryOver() {
        Reading held = new Reading(0.6, 100, 8);
        Evidence probed = new Evidence(0.1, new Shortfall(0, 8), held, Reading.NONE, Reading.NONE);
        Function<Double, TrackRecord> carryingOver = effect -> TrackRecord.NONE.plus(Collections.nCopies(
                20,
                new Belief(
                        probed.then(Reading.NONE, Reading.NONE, new Reading(effect, 20_000, 500), false),
                        TrackRecord.NONE)));

        assertThat(new Belief(probed, carryingOver.apply(0.08)).probabilityAbove(Belief.TRIVIAL))
                .isGreaterThan(0.7);
        assertThat(new Belief(probed, carryingOver.apply(0.0)).probabilityAbove(Belief.TRIVIAL))
                .isLessThan(0.2);
    }

    @Test
    void aLaterReadingIsPooledUnlessItContradicts() {
        Reading old = new Reading(0.10, 10_000, 80);

        assertThat(old.then(new Reading(0.12, 10_000, 80), false).mean()).isCloseTo(0.11, within(1e-9));
        assertThat(old.then(new Reading(0.00, 10_000, 80), false).mean()).isZero();
        assertThat(old.then(old, true)).isEqualTo(old);
    }
}

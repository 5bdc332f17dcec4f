package dev.metaharness.api;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ScoreTest {
    @ParameterizedTest
    @ValueSource(doubles = {Double.NaN, Double.POSITIVE_INFINITY, -0.01, 1.01})
    void refusesWhatIsNoScore(double value) {
        assertThatThrownBy(() -> Score.of(value))
                .isInstanceOf(Score.InvalidException.class)
                .hasMessageContaining(String.valueOf(value));
    }

    @Test
    void refusesAMetricThatIsNotFinite() {
        assertThatThrownBy(() -> Score.of(true).withMetric("tokens", Double.NaN))
                .isInstanceOf(Score.InvalidException.class)
                .hasMessageContaining("tokens");
    }
}

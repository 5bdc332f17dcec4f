package dev.metaharness.api;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * How well a harness did on one task.
 *
 * @param value from 0 (worst) to 1 (best)
 * @param feedback why, in words; the proposer reads it for held-in tasks
 * @param metrics finite measurements such as tokens, which an {@link Objective} can name
 * @param crashed whether the harness itself broke instead of answering; the value is then 0
 */
public record Score(double value, String feedback, Map<String, Double> metrics, boolean crashed) {
    public Score {
        if (!(value >= 0 && value <= 1) || (crashed && value != 0)) {
            throw new InvalidException(
                    "A score must be " + (crashed ? "0 for a crash" : "from 0 to 1") + ", but was " + value);
        }
        requireNonNull(feedback, "feedback");
        metrics = metrics.isEmpty() ? Map.of() : Collections.unmodifiableMap(new TreeMap<>(metrics));
        metrics.forEach((name, amount) -> {
            if (!Double.isFinite(amount)) {
                throw new InvalidException("The metric '" + name + "' must be finite, but was " + amount);
            }
        });
    }

    /** Returns 1 for a pass and 0 for a failure. */
    public static Score of(boolean passed) {
        return of(passed ? 1.0 : 0.0);
    }

    /**
     * Returns a graded score.
     *
     * @throws InvalidException if the value is NaN or outside 0 to 1
     */
    public static Score of(double value) {
        return new Score(value, "", Map.of(), false);
    }

    /** Returns the worst score, for a harness that is known to have broken by its own doing. */
    public static Score crash(String reason) {
        return new Score(0, reason, Map.of(), true);
    }

    /** Returns a copy with this feedback. */
    public Score withFeedback(String feedback) {
        return new Score(value, feedback, metrics, crashed);
    }

    /**
     * Returns a copy with one more metric.
     *
     * @throws InvalidException if the amount is not finite
     */
    public Score withMetric(String name, double amount) {
        Map<String, Double> copy = new HashMap<>(metrics);
        copy.put(name, amount);
        return new Score(value, feedback, copy, crashed);
    }

    /** Returns whether this is a full score. */
    public boolean passed() {
        return value == 1;
    }

    /** A number that cannot be a score. It is a bug in the evaluator, so it stops the run instead of counting as 0. */
    public static final class InvalidException extends IllegalArgumentException {
        private static final long serialVersionUID = 1L;

        private InvalidException(String message) {
            super(message);
        }
    }
}

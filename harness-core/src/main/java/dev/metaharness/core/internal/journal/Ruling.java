package dev.metaharness.core.internal.journal;

import dev.metaharness.api.Decision;
import dev.metaharness.api.Estimate;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A stored {@link Decision} on a candidate, with the search's estimates for it. */
public record Ruling(
        String candidate,
        Decision.Status status,
        String reason,
        @Nullable Estimate effect,
        Decision.Attribution attribution,
        Map<String, Double> estimates) {

    public static Ruling of(String candidate, Decision decision, Map<String, Double> estimates) {
        return new Ruling(
                candidate,
                decision.status(),
                decision.reason(),
                decision.effect().orElse(null),
                decision.attribution(),
                estimates);
    }

    Decision decision() {
        return new Decision(status, reason, Optional.ofNullable(effect), attribution);
    }
}

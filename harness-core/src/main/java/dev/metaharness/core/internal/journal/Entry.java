package dev.metaharness.core.internal.journal;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.databind.JsonNode;
import dev.metaharness.api.Budget;
import dev.metaharness.api.Comparison;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One fact in the journal. Each is a single line, so it is either wholly there or not at all. */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "type")
@JsonSubTypes({
    @JsonSubTypes.Type(value = Entry.Scored.class, name = "rollout"),
    @JsonSubTypes.Type(value = Entry.LeftOut.class, name = "left-out"),
    @JsonSubTypes.Type(value = Entry.Control.class, name = "control"),
    @JsonSubTypes.Type(value = Entry.Proposed.class, name = "proposed"),
    @JsonSubTypes.Type(value = Entry.Merged.class, name = "merged"),
    @JsonSubTypes.Type(value = Entry.RoundEnded.class, name = "round"),
    @JsonSubTypes.Type(value = Entry.SearchEnded.class, name = "search-ended"),
    @JsonSubTypes.Type(value = Entry.Tested.class, name = "tested"),
    @JsonSubTypes.Type(value = Entry.Extended.class, name = "extended")
})
public sealed interface Entry {

    /** The one result of running a harness, by id, on a task, by id. */
    sealed interface Result extends Entry {
        String harness();

        String task();

        int repeat();
    }

    /** A finished rollout. Its feedback and trace are the line at {@code position} in {@code log}. */
    record Scored(
            String harness,
            String task,
            int repeat,
            double score,
            boolean crashed,
            Map<String, Double> metrics,
            double millis,
            String log,
            long position)
            implements Result {}

    /** A rollout that kept ending in a fault while others worked. It has no score. */
    record LeftOut(String harness, String task, int repeat, String cause) implements Result {}

    /** A control rollout passed. */
    record Control() implements Entry {}

    /** All that one call of the proposer returned, of which {@code charged} fit the budget. */
    record Proposed(List<NewCandidate> candidates, int charged) implements Entry {}

    /** A harness that the search put together from changes. */
    record Merged(NewCandidate candidate) implements Entry {}

    /**
     * The decisions of one round.
     *
     * @param controls the control rollouts that the plan allows for this round's failures
     * @param notes what the search wants to remember, in its own terms
     * @param stop why there is nothing left to do, if that is so
     */
    record RoundEnded(
            String champion,
            List<Ruling> rulings,
            Repeatability repeatability,
            int controls,
            JsonNode notes,
            @Nullable String stop)
            implements Entry {}

    /** The champion is frozen and the test is fixed, before any of it is seen. */
    record SearchEnded(String reason, Limits limits, int testTasks, int testRepeats) implements Entry {}

    /** One look at the test split. */
    record Tested(Comparison comparison) implements Entry {}

    /** A finished run goes on, under a larger budget. */
    record Extended(Limits limits) implements Entry {}

    /** A budget, with {@link Long#MAX_VALUE} for no limit. */
    record Limits(long rollouts, long proposals, long millis) {
        public static Limits of(Budget budget) {
            return new Limits(
                    budget.maxRollouts(),
                    budget.maxProposals().isPresent() ? budget.maxProposals().getAsInt() : Long.MAX_VALUE,
                    budget.maxTime().map(Duration::toMillis).orElse(Long.MAX_VALUE));
        }

        public boolean exceeds(Limits other) {
            return rollouts > other.rollouts || proposals > other.proposals || millis > other.millis;
        }
    }

    /** Whether the evaluator gives the same score each time. */
    enum Repeatability {
        UNKNOWN,
        NOISY,
        /** Repeats have agreed so far, but not yet on tasks where two harnesses differ. */
        LIKELY_EXACT,
        EXACT;

        public boolean isExact() {
            return this == LIKELY_EXACT || this == EXACT;
        }
    }
}

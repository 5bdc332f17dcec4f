package dev.metaharness.core.internal.lab;

import static java.util.Objects.requireNonNull;

import dev.metaharness.api.Harness;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.journal.RolloutId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The batches that have been started and whose scores the search has not asked for yet. Later ones are planned around them. */
final class Underway {
    private final Map<Batch, Long> tickets = new LinkedHashMap<>();

    void add(Batch batch, long ticket) {
        tickets.put(batch, ticket);
    }

    /** Returns the ticket with which the batch was added. */
    long remove(Batch batch) {
        return requireNonNull(tickets.remove(batch), "The batch was not started");
    }

    boolean isEmpty() {
        return tickets.isEmpty();
    }

    int rollouts() {
        int rollouts = 0;
        for (Batch batch : tickets.keySet()) {
            rollouts += batch.size();
        }
        return rollouts;
    }

    boolean has(Harness harness) {
        return tickets.keySet().stream().anyMatch(batch -> batch.runs(harness));
    }

    List<RolloutId> on(Task task) {
        List<RolloutId> ids = new ArrayList<>();
        for (Batch batch : tickets.keySet()) {
            ids.addAll(batch.on(task));
        }
        return ids;
    }
}

package dev.metaharness.core.internal.journal;

import static java.util.Comparator.comparingInt;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The results that a run has paid for.
 *
 * <p>A result is <em>pending</em> until the search asks for it or its round ends, and only then <em>seen</em>. A resumed
 * run plays its unfinished round again; because it is shown results only as it asks for them, it decides as it did the
 * first time, whatever the order in which they had come in.
 */
public final class RolloutBook {
    private record Key(String harness, String task, int repeat) {}

    private final Map<Key, Entry.Result> pending = new HashMap<>();
    private final Map<String, Map<String, List<Entry.Result>>> seen = new HashMap<>();
    private final Map<String, Integer> nextRepeat = new HashMap<>();
    private int seenCount;

    synchronized void add(Entry.Result result) {
        pending.put(new Key(result.harness(), result.task(), result.repeat()), result);
    }

    synchronized void seeAll() {
        pending.values().forEach(this::see);
        pending.clear();
    }

    /** Returns the result of exactly this rollout, if it has been paid for. */
    public synchronized Optional<Entry.Result> take(String harness, String task, int repeat) {
        Entry.Result result = pending.remove(new Key(harness, task, repeat));
        if (result != null) {
            see(result);
            return Optional.of(result);
        }
        return results(harness, task).stream()
                .filter(earlier -> earlier.repeat() == repeat)
                .findFirst();
    }

    private void see(Entry.Result result) {
        List<Entry.Result> results = seen.computeIfAbsent(result.harness(), harness -> new HashMap<>())
                .computeIfAbsent(result.task(), task -> new ArrayList<>(1));
        results.add(result);
        results.sort(comparingInt(Entry.Result::repeat));
        nextRepeat.merge(result.task(), result.repeat() + 1, Math::max);
        seenCount++;
    }

    /** Returns the seen scores of a harness on a task, oldest first. */
    public synchronized List<Entry.Scored> scores(String harness, String task) {
        List<Entry.Result> results = results(harness, task);
        return results.isEmpty()
                ? List.of()
                : results.stream()
                        .filter(Entry.Scored.class::isInstance)
                        .map(Entry.Scored.class::cast)
                        .toList();
    }

    public synchronized boolean hasLeftOut(String harness, String task) {
        return results(harness, task).stream().anyMatch(Entry.LeftOut.class::isInstance);
    }

    private List<Entry.Result> results(String harness, String task) {
        return seen.getOrDefault(harness, Map.of()).getOrDefault(task, List.of());
    }

    /** Returns a repeat number that no seen rollout of the task has. */
    public synchronized int nextRepeat(String task) {
        return nextRepeat.getOrDefault(task, 0);
    }

    public synchronized int seenCount() {
        return seenCount;
    }
}

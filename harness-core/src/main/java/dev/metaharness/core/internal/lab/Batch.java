package dev.metaharness.core.internal.lab;

import dev.metaharness.api.Harness;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.journal.Entry;
import dev.metaharness.core.internal.journal.RolloutBook;
import dev.metaharness.core.internal.journal.RolloutId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Rollouts to run together. It numbers them afresh, or as before where a repeat would score the same. Different matchups
 * on one task get the same number, so a harness that is in several of them runs once.
 */
public final class Batch {
    private final RolloutBook book;
    private final Underway underway;
    private final boolean reuse;
    private final List<Lab.Matchup> matchups = new ArrayList<>();
    private final List<Bench.Request> paired = new ArrayList<>();
    private final List<Bench.Request> single = new ArrayList<>();
    private final Map<String, Set<RolloutId>> unseenByTask = new HashMap<>();
    private final Set<String> harnesses = new HashSet<>();
    private final Map<List<String>, Integer> asked = new HashMap<>();
    private int size;

    Batch(RolloutBook book, Underway underway, boolean reuse) {
        this.underway = underway;
        this.book = book;
        this.reuse = reuse;
    }

    public void add(Lab.Matchup matchup) {
        matchups.add(matchup);
        add(matchup.task(), List.of(matchup.left(), matchup.right()), paired);
    }

    public void add(Lab.Solo solo) {

        String task = solo.task().id();
        if (solo.shadowed().isPresent() && !reuse) {
            for (Entry.Scored other :
                    book.scores(solo.shadowed().get().harness().id(), task)) {
                Bench.Request replay = new Bench.Request(solo.version(), solo.task(), other.repeat());
                if (other.modelUse() != null
                        && !book.hasSeen(replay.id())
                        && !paysFor(replay)
                        && !underway.on(solo.task()).contains(replay.id())) {
                    add(replay);
                    return;
                }
            }
        }
        add(solo.task(), List.of(solo.version()), single);
    }

    /** Adds this very repeat, whether or not it has been run. */
    void add(Bench.Request request) {
        single.add(request);
        if (!book.hasSeen(request.id())) {
            payFor(request);
        }
    }

    private void add(Task task, List<Version> versions, List<Bench.Request> requests) {
        List<RolloutId> ahead = underway.on(task);
        int fresh = book.nextRepeat(task.id());
        for (RolloutId id : ahead) {
            fresh = Math.max(fresh, id.repeat() + 1);
        }
        if (!reuse) {
            String first = versions.get(0).harness().id();
            String last = versions.get(versions.size() - 1).harness().id();
            List<String> same =
                    first.compareTo(last) < 0 ? List.of(task.id(), first, last) : List.of(task.id(), last, first);
            fresh += asked.merge(same, 1, Integer::sum) - 1;
        }
        for (Version version : versions) {
            OptionalInt earlier = reuse ? earlierRepeat(version.harness(), task, ahead) : OptionalInt.empty();
            int repeat = earlier.orElse(fresh);
            Bench.Request request = new Bench.Request(version, task, repeat, reuse ? 0 : repeat);
            requests.add(request);
            if (earlier.isEmpty()) {
                payFor(request);
            }
        }
    }

    private OptionalInt earlierRepeat(Harness harness, Task task, List<RolloutId> ahead) {
        return IntStream.concat(
                        book.scores(harness.id(), task.id()).stream().mapToInt(Entry.Scored::repeat),
                        ahead.stream()
                                .filter(id -> id.harness().equals(harness.id()))
                                .mapToInt(RolloutId::repeat))
                .findFirst();
    }

    private void payFor(Bench.Request request) {
        if (unseenByTask
                .computeIfAbsent(request.task().id(), task -> new LinkedHashSet<>())
                .add(request.id())) {
            size++;
        }
        harnesses.add(request.version().harness().id());
    }

    /** Returns how many rollouts it will pay for. */
    public int size() {
        return size;
    }

    public boolean isEmpty() {
        return paired.isEmpty() && single.isEmpty();
    }

    List<Lab.Matchup> matchups() {
        return matchups;
    }

    /** Returns both sides of each matchup in turn, and then the solos. */
    List<Bench.Request> requests() {
        return Stream.concat(paired.stream(), single.stream()).toList();
    }

    boolean paysFor(Bench.Request request) {
        return on(request.task()).contains(request.id());
    }

    /** Returns the rollouts of a task that it will pay for. */
    Set<RolloutId> on(Task task) {
        return unseenByTask.getOrDefault(task.id(), Set.of());
    }

    boolean runs(Harness harness) {
        return harnesses.contains(harness.id());
    }
}

package dev.metaharness.core.internal.lab;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.journal.Entry;
import dev.metaharness.core.internal.journal.RolloutBook;
import dev.metaharness.core.internal.journal.RolloutId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Rollouts to run together. It numbers them afresh, or as before where a repeat would score the same. Different matchups
 * on one task get the same number, so a harness that is in several of them runs once.
 */
public final class Batch {
    private final RolloutBook book;
    private final boolean reuse;
    private final List<Lab.Matchup> matchups = new ArrayList<>();
    private final List<Bench.Request> paired = new ArrayList<>();
    private final List<Bench.Request> single = new ArrayList<>();
    private final Set<RolloutId> unseen = new HashSet<>();
    private final Multiset<Set<String>> asked = HashMultiset.create();

    Batch(RolloutBook book, boolean reuse) {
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
                if (other.modelUse() != null && !book.hasSeen(replay.id()) && unseen.add(replay.id())) {
                    single.add(replay);
                    return;
                }
            }
        }
        add(solo.task(), List.of(solo.version()), single);
    }

    private void add(Task task, List<Version> versions, List<Bench.Request> requests) {
        Set<String> same = new HashSet<>(
                Lists.transform(versions, version -> version.harness().id()));
        same.add("task " + task.id());
        int fresh = book.nextRepeat(task.id()) + (reuse ? 0 : asked.add(same, 1));
        for (Version version : versions) {
            List<Entry.Scored> earlier = reuse ? book.scores(version.harness().id(), task.id()) : List.of();
            int repeat = earlier.isEmpty() ? fresh : earlier.get(0).repeat();
            Bench.Request request = new Bench.Request(version, task, repeat, reuse ? 0 : repeat);
            requests.add(request);
            if (earlier.isEmpty()) {
                unseen.add(request.id());
            }
        }
    }

    /** Returns how many rollouts it will pay for. */
    public int size() {
        return unseen.size();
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

    Set<RolloutId> unseen() {
        return unseen;
    }
}

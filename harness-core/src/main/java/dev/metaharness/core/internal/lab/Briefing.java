package dev.metaharness.core.internal.lab;

import com.google.common.collect.Streams;
import dev.metaharness.api.Candidate;
import dev.metaharness.api.Decision;
import dev.metaharness.api.EditSurface;
import dev.metaharness.api.Harness;
import dev.metaharness.api.Objective;
import dev.metaharness.api.ProposalContext;
import dev.metaharness.api.Rollout;
import dev.metaharness.api.Task;
import dev.metaharness.api.TraceStore;
import dev.metaharness.core.internal.journal.Journal;
import dev.metaharness.core.internal.journal.RolloutBook;
import dev.metaharness.core.internal.journal.RolloutLine;
import dev.metaharness.core.internal.journal.RunState;
import dev.metaharness.core.internal.stats.Seeds;
import java.util.List;

/** What a proposer is given. It is built from held-in tasks alone, so nothing sealed can be reached through it. */
final class Briefing implements ProposalContext {
    private final Harness parent;
    private final List<Task> tasks;
    private final List<Candidate> history;
    private final List<Candidate> frontier;
    private final TraceStore store;
    private final RolloutBook book;
    private final List<Objective> objectives;
    private final EditSurface surface;
    private final int wanted;
    private final long seed;

    Briefing(Settings settings, Journal journal, List<Task> heldIn, int wanted) {
        RunState state = journal.state();
        this.parent = state.champion().harness();
        this.tasks = heldIn;
        this.history = state.history().all();
        this.frontier = state.history().frontier(state.run().objectives());
        this.store = journal.store();
        this.book = state.book();
        this.objectives = settings.objectives();
        this.surface = settings.surface();
        this.wanted = wanted;
        this.seed = Seeds.derive(settings.identity().randomSeed(), "proposer call", state.calls());
    }

    @Override
    public Harness parent() {
        return parent;
    }

    @Override
    public List<Rollout> failures() {
        return tasks.stream()
                .flatMap(task -> Streams.findLast(book.scores(parent.id(), task.id()).stream())
                        .filter(latest -> latest.score() < 1)
                        .map(latest -> RolloutLine.view(store, latest, task))
                        .stream())
                .toList();
    }

    @Override
    public List<Task> tasks() {
        return tasks;
    }

    @Override
    public List<Candidate> history() {
        return history;
    }

    @Override
    public List<Rollout> rollouts(Candidate candidate) {
        if (candidate.decision().status() == Decision.Status.INVALID) {
            return List.of();
        }
        return tasks.stream()
                .flatMap(task -> book.scores(candidate.harness().id(), task.id()).stream()
                        .map(entry -> RolloutLine.view(store, entry, task)))
                .toList();
    }

    @Override
    public List<Candidate> frontier() {
        return frontier;
    }

    @Override
    public List<Objective> objectives() {
        return objectives;
    }

    @Override
    public EditSurface surface() {
        return surface;
    }

    @Override
    public int wanted() {
        return wanted;
    }

    @Override
    public long seed() {
        return seed;
    }
}

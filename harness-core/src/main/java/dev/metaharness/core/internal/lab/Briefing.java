package dev.metaharness.core.internal.lab;

import com.google.common.collect.Lists;
import dev.metaharness.api.Candidate;
import dev.metaharness.api.Decision;
import dev.metaharness.api.EditSurface;
import dev.metaharness.api.Harness;
import dev.metaharness.api.Objective;
import dev.metaharness.api.ProposalContext;
import dev.metaharness.api.Rollout;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.journal.Entry;
import dev.metaharness.core.internal.journal.Journal;
import dev.metaharness.core.internal.journal.RolloutLine;
import dev.metaharness.core.internal.journal.RunState;
import dev.metaharness.core.internal.stats.Seeds;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Predicate;

/** What a proposer is given. It is built from held-in tasks alone, so nothing sealed can be reached through it. */
final class Briefing implements ProposalContext {
    private final Harness parent;
    private final List<Task> tasks;
    private final List<Candidate> history;
    private final List<Candidate> frontier;
    private final BiFunction<Harness, Task, List<Rollout>> rollouts;
    private final Predicate<Task> failing;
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
        this.rollouts = (harness, task) -> Lists.transform(
                state.book().scores(harness.id(), task.id()), entry -> RolloutLine.view(journal.store(), entry, task));
        this.objectives = settings.objectives();
        this.surface = settings.surface();
        this.wanted = wanted;
        this.seed = Seeds.derive(settings.identity().randomSeed(), "proposer call", state.calls());
        this.failing = task -> {
            List<Entry.Scored> scores = state.book().scores(parent.id(), task.id());
            return !scores.isEmpty() && scores.get(scores.size() - 1).score() < 1;
        };
    }

    @Override
    public Harness parent() {
        return parent;
    }

    @Override
    public List<Rollout> failures() {
        return tasks.stream()
                .filter(failing)
                .map(task -> rollouts.apply(parent, task))
                .map(all -> all.get(all.size() - 1))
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
                .flatMap(task -> rollouts.apply(candidate.harness(), task).stream())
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

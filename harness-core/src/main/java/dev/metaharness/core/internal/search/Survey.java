package dev.metaharness.core.internal.search;

import com.google.common.primitives.Ints;
import dev.metaharness.api.Objective;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.journal.Entry;
import dev.metaharness.core.internal.journal.History;
import dev.metaharness.core.internal.lab.Batch;
import dev.metaharness.core.internal.lab.Bench;
import dev.metaharness.core.internal.lab.Lab;
import dev.metaharness.core.internal.lab.Version;
import dev.metaharness.core.internal.stats.Seeds;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.commons.statistics.descriptive.Variance;

/** The champion's own held-in rollouts: the failures that the proposer reads. */
final class Survey {
    private static final int FIRST_STEP = 8;

    private static final double LEAST_NOISE = 0.01;
    /** Under a deterministic evaluator, two harnesses differ only on the few tasks that a change acts on. */
    private static final double EXACT_SHARE = 0.25;

    private final Lab lab;
    private final Version champion;
    private final List<Task> order;

    Survey(Lab lab) {
        this.lab = lab;
        this.champion = Version.of(lab.champion());
        this.order = Seeds.shuffled(lab.heldIn(), lab.random());
    }

    /** Runs a few tasks, after which a time budget can be turned into rollouts. */
    void begin() {
        // The very first batch is larger, so that a seed that often crashes still gets a score in it.
        runMore(
                lab.round() == 0
                        ? Math.min(3 * FIRST_STEP, lab.rolloutsLeft() / 4)
                        : FIRST_STEP - covered().size());
    }

    /** Covers so many tasks, and more if the proposer has seen all that these show or none of them fails. */
    void cover(int tasks, boolean seenBefore, Runnable meanwhile) {
        Batch batch = more(Math.max(tasks - covered().size(), seenBefore ? tasks / 4 : 0));
        lab.start(batch);
        meanwhile.run();
        lab.finish(batch);
        int spent = 0;
        while (spent < lab.rolloutsLeft() / 4
                && covered().stream().allMatch(task -> meanScore(task) == 1)
                && runMore(FIRST_STEP + spent)) {
            spent += FIRST_STEP + spent;
        }
    }

    private boolean runMore(int tasks) {
        Batch batch = more(tasks);
        lab.run(batch);
        return !batch.isEmpty();
    }

    private Batch more(int tasks) {
        Batch batch = lab.batch();
        order.stream()
                .filter(task -> scores(task).isEmpty() && !lab.faults(champion.harness(), task))
                .limit(Ints.constrainToRange(tasks, 0, lab.rolloutsLeft() / 2))
                .forEach(task -> batch.add(new Lab.Solo(champion, task)));
        return batch;
    }

    /** Returns the tasks on which the champion has a score, in random order. */
    List<Task> covered() {
        return order.stream().filter(task -> !scores(task).isEmpty()).toList();
    }

    double meanScore(Task task) {
        return scores(task).stream().mapToDouble(Entry.Scored::score).average().orElse(0);
    }

    /** Returns the variance that a contrast would have if scores varied within a task as they do between tasks. */
    double assumedNoise() {
        double[] firsts = covered().stream()
                .mapToDouble(task -> scores(task).get(0).score())
                .toArray();
        return firsts.length < 2
                ? LEAST_NOISE
                : Math.max(
                        LEAST_NOISE,
                        (lab.isExact() ? EXACT_SHARE : 1)
                                * 2
                                * Variance.of(firsts).getAsDouble());
    }

    /** Returns the champion's mean score and costs. */
    Map<String, Double> estimates() {
        List<Entry.Scored> rollouts =
                covered().stream().map(task -> scores(task).get(0)).toList();
        Map<String, Double> means = new TreeMap<>();
        rollouts.stream().mapToDouble(Entry.Scored::score).average().ifPresent(mean -> means.put(History.SCORE, mean));
        for (Objective objective : lab.objectives()) {
            rollouts.stream()
                    .flatMapToDouble(rollout -> Bench.cost(objective, champion.harness(), rollout).stream())
                    .average()
                    .ifPresent(mean -> means.put(objective.name(), mean));
        }
        return means;
    }

    List<Entry.Scored> scores(Task task) {
        return lab.scores(champion.harness(), task);
    }
}

package dev.metaharness.core.internal.search;

import static java.util.Comparator.comparingInt;

import com.google.common.base.Ascii;
import com.google.common.collect.Streams;
import dev.metaharness.api.Harness;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.journal.Entry;
import dev.metaharness.core.internal.lab.Lab;
import dev.metaharness.core.internal.lab.Version;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Tells a broken harness from a working one in a rollout or two. A broken one must stay out of the mixes, where it would
 * blank out what they say about every other change.
 */
final class Vitals {
    private static final int TRIES = 6;
    private static final int LONGEST_CAUSE = 300;
    private static final int FEWEST_SURE_TASKS = 4;
    private static final double LEAST_SURE_SHARE = 0.25;

    private final Lab lab;
    private final Version champion;
    private final List<Task> tasks;
    private final double sureShare;
    /** Whether the champion scores often enough for a run of zeros to mean something. */
    private final boolean zeroIsASign;

    private final Map<Harness, Optional<String>> ailments = new HashMap<>();

    Vitals(Lab lab, Survey survey) {
        this.lab = lab;
        this.champion = Version.of(lab.champion());
        List<Task> covered = survey.covered();
        List<Task> sure = covered.stream()
                .filter(task -> survey.scores(task).stream().allMatch(rollout -> rollout.score() > 0))
                .toList();
        this.sureShare = (double) sure.size() / (covered.size() + 2);
        this.zeroIsASign = sure.size() >= Math.max(FEWEST_SURE_TASKS, LEAST_SURE_SHARE * covered.size());
        this.tasks = (zeroIsASign
                        ? sure.stream()
                        : covered.stream()
                                .filter(task -> survey.scores(task).stream().noneMatch(Entry.Scored::crashed)))
                .sorted(comparingInt(task -> -survey.scores(task).size()))
                .limit(TRIES)
                .toList();
    }

    /** Returns what is wrong with a harness, if it is broken. */
    Optional<String> ailment(Version version) {
        examine(List.of(version));
        return ailments.getOrDefault(version.harness(), Optional.empty());
    }

    /** Examines several at once, so that their rollouts run side by side. */
    void examine(List<Version> versions) {
        List<Version> silent = versions.stream()
                .filter(version -> !ailments.containsKey(version.harness()))
                .toList();
        silent.forEach(version -> ailments.put(version.harness(), Optional.empty()));
        for (Task task : tasks) {
            if (silent.isEmpty() || lab.rolloutsLeft() < silent.size()) {
                return;
            }
            lab.run(silent.stream().map(version -> new Lab.Solo(version, task)).toList());
            silent = silent.stream()
                    .filter(version -> latest(version, task).map(this::isSilent).orElse(true))
                    .toList();
        }
        for (Version version : tasks.isEmpty() ? List.<Version>of() : silent) {
            ailments.put(version.harness(), diagnose(version));
        }
    }

    /** Returns roughly how likely a working harness is to score 0 so many times in a row. */
    double chanceOfZeros(int rollouts) {
        return StrictMath.pow(1 - sureShare, rollouts);
    }

    /** Whether a rollout could have come from a broken harness. */
    boolean isSilent(Entry.Scored rollout) {
        return rollout.crashed() || (zeroIsASign && rollout.score() == 0);
    }

    private Optional<String> diagnose(Version version) {
        if (tasks.stream().anyMatch(task -> latest(version, task).isEmpty())) {
            return Optional.of(
                    "it could not be measured: its rollouts kept ending in faults, while its parent's did not");
        }
        if (tasks.stream().allMatch(task -> latest(version, task).orElseThrow().crashed())) {
            return Optional.of("it crashed on all " + tasks.size() + " tasks tried, on none of which its parent does: "
                    + Ascii.truncate(lab.feedback(latest(version, tasks.get(0)).orElseThrow()), LONGEST_CAUSE, "..."));
        }
        if (lab.rolloutsLeft() < tasks.size()) {
            return Optional.empty();
        }
        // These tasks were picked for having passed, so only fresh rollouts of the champion are a fair comparison.
        long passes = lab
                .run(tasks.stream().map(task -> new Lab.Solo(champion, task)).toList())
                .stream()
                .flatMap(Optional::stream)
                .filter(rollout -> rollout.score() > 0)
                .count();
        return passes >= Math.max(FEWEST_SURE_TASKS, tasks.size() - 1)
                ? Optional.of("it scored 0 on all " + tasks.size() + " tasks tried, " + passes
                        + " of which its parent passes")
                : Optional.empty();
    }

    private Optional<Entry.Scored> latest(Version version, Task task) {
        return Streams.findLast(lab.scores(version.harness(), task).stream());
    }
}

package dev.metaharness.core.internal.search;

import static java.util.Comparator.comparingDouble;
import static java.util.stream.Collectors.toCollection;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.journal.Entry;
import dev.metaharness.core.internal.lab.Lab;
import dev.metaharness.core.internal.lab.Version;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;

/** Finds out whether the evaluator is deterministic, by repeating a few rollouts until one differs. */
final class RepeatTest {
    private static final int REPEATS = 16;
    private static final int FEWEST_REPEATS = 8;
    private static final int AT_ONCE = 4;
    private static final int AT_A_GLANCE = 8;
    private static final int BUDGET_PER_REPEAT = 15;

    private final Lab lab;
    private final Survey survey;
    private int glancedAt;

    RepeatTest(Lab lab, Survey survey) {
        this.lab = lab;
        this.survey = survey;
    }

    /** Starts the first look beside the survey, which is enough for most evaluators to show their noise. */
    void glance() {
        if (lab.round() == 0 && Stride.of(lab, false).isWide() && lab.mayRunAhead(AT_A_GLANCE)) {
            List<Lab.Solo> some = repeats().stream().limit(AT_A_GLANCE).toList();
            glancedAt = some.size();
            if (!allAgree(some)) {
                lab.found(Entry.Repeatability.NOISY);
            }
        }
    }

    /** The first look. Agreement proves little where every task scores the same, so it then waits for a better champion. */
    void onChampion() {
        List<Lab.Solo> repeats = repeats();
        if (!repeats.isEmpty()) {
            lab.found(
                    allAgree(Iterables.skip(repeats, glancedAt))
                            ? Entry.Repeatability.LIKELY_EXACT
                            : Entry.Repeatability.NOISY);
        }
    }

    private List<Lab.Solo> repeats() {
        if (lab.repeatability() != Entry.Repeatability.UNKNOWN) {
            return List.of();
        }
        Deque<Task> byScore = survey.covered().stream()
                .sorted(comparingDouble(survey::meanScore))
                .collect(toCollection(ArrayDeque::new));
        int repeats = Math.min(REPEATS, lab.rolloutsLeft() / BUDGET_PER_REPEAT);
        if (repeats < FEWEST_REPEATS
                || byScore.stream().map(survey::meanScore).distinct().count() < 2) {
            return List.of();
        }
        // From both ends in turn, since a flaky task most likely hides among those with the rarer outcome.
        List<Lab.Solo> solos = new ArrayList<>();
        while (!byScore.isEmpty()) {
            solos.add(new Lab.Solo(
                    Version.of(lab.champion()), solos.size() % 2 == 0 ? byScore.removeFirst() : byScore.removeLast()));
        }
        return ImmutableList.copyOf(Iterables.limit(Iterables.cycle(solos), repeats));
    }

    /** The second look. If a few tasks are flaky, it is on those that two harnesses will have differed. */
    void onDifferences(Trials trials) {
        if (lab.repeatability() != Entry.Repeatability.LIKELY_EXACT || lab.rolloutsLeft() < 2 * REPEATS) {
            return;
        }
        List<Lab.Solo> solos = trials.differences(REPEATS / 2).stream()
                .flatMap(matchup -> Stream.of(
                        new Lab.Solo(matchup.left(), matchup.task()), new Lab.Solo(matchup.right(), matchup.task())))
                .toList();
        if (!solos.isEmpty()) {
            lab.found(
                    allAgree(Iterables.limit(Iterables.cycle(solos), REPEATS))
                            ? Entry.Repeatability.EXACT
                            : Entry.Repeatability.NOISY);
        }
    }

    private boolean allAgree(Iterable<Lab.Solo> solos) {
        for (List<Lab.Solo> step : Iterables.partition(
                solos, Math.max(AT_ONCE, Stride.of(lab, false).size()))) {
            if (!lab.repeatsAgree(step)) {
                return false;
            }
        }
        return true;
    }
}

package dev.metaharness.core.internal.search;

import com.google.common.collect.Iterables;
import com.google.common.primitives.Ints;
import dev.metaharness.api.ChangeManifest;
import dev.metaharness.api.Decision;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.journal.Entry;
import dev.metaharness.core.internal.lab.Lab;
import dev.metaharness.core.internal.lab.Version;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Finds the held-in tasks on which each change acted, by running it alone next to the champion.
 *
 * <p>A task counts as fixed only if every rollout with the change beat every rollout without it, several times over
 * unless the evaluator is deterministic. A flaky task fails that test, and is dropped at the first rollout that does.
 */
final class Attributor {
    private static final int REPEATS_FOR_A_PREDICTION = 4;
    /** Far more tasks could regress than were named, so chance has far more tries at looking like one. */
    private static final int REPEATS_FOR_A_SURPRISE = 5;

    private static final int REPEATS_FOR_NOT_FIXED = 2;
    private static final int QUESTIONS_AT_ONCE = 32;

    private enum Role {
        CLAIMED,
        AT_RISK,
        BYSTANDER
    }

    private enum Answer {
        OPEN,
        ACTED,
        NOT_FIXED,
        NOTHING
    }

    private record Question(Option option, Task task, Role role) {}

    private final Lab lab;
    private final Version champion;
    private final Map<Option, List<Question>> questions = new LinkedHashMap<>();

    Attributor(Lab lab, List<Option> options, Function<Option, List<Task>> likelyRegressions, List<Task> surveyed) {
        this.lab = lab;
        this.champion = Version.of(lab.champion());
        for (Option option : options) {
            Map<Task, Role> roles = new LinkedHashMap<>();
            option.claimed().forEach(task -> roles.put(task, Role.CLAIMED));
            lab.heldIn(lab.history()
                            .get(option.id())
                            .manifest()
                            .map(ChangeManifest::atRisk)
                            .orElse(List.of()))
                    .forEach(task -> roles.putIfAbsent(task, Role.AT_RISK));
            Iterables.concat(likelyRegressions.apply(option), surveyed)
                    .forEach(task -> roles.putIfAbsent(task, Role.BYSTANDER));
            questions.put(
                    option,
                    roles.entrySet().stream()
                            .map(role -> new Question(option, role.getKey(), role.getValue()))
                            .toList());
        }
    }

    /** Settles questions, taking the changes in turn and each one's most telling tasks first. */
    void spend(Allowance allowance) {
        int longest = questions.values().stream().mapToInt(List::size).max().orElse(0);
        Iterator<Question> waiting = IntStream.range(0, longest)
                .boxed()
                .flatMap(rank -> questions.values().stream()
                        .filter(own -> rank < own.size())
                        .map(own -> own.get(rank)))
                .toList()
                .iterator();
        List<Question> open = new ArrayList<>();
        while (allowance.left() > 0) {
            int left = allowance.left();
            // No more are opened than can be finished.
            while (waiting.hasNext()
                    && open.size()
                            < Ints.constrainToRange(
                                    left / (lab.isExact() ? 1 : REPEATS_FOR_A_SURPRISE), 1, QUESTIONS_AT_ONCE)) {
                Optional.of(waiting.next())
                        .filter(question -> answer(question) == Answer.OPEN)
                        .ifPresent(open::add);
            }
            if (open.isEmpty()) {
                return;
            }
            lab.run(open.stream().map(this::nextRollout).distinct().limit(left).toList());
            open.removeIf(question -> answer(question) != Answer.OPEN);
        }
    }

    Decision.Attribution of(Option option) {
        return new Decision.Attribution(
                ids(option, Role.CLAIMED, Answer.ACTED),
                ids(option, Role.CLAIMED, Answer.NOT_FIXED),
                ids(option, Role.AT_RISK, Answer.ACTED),
                ids(option, Role.BYSTANDER, Answer.ACTED));
    }

    private List<String> ids(Option option, Role role, Answer answer) {
        return questions.getOrDefault(option, List.of()).stream()
                .filter(question -> question.role == role && answer(question) == answer)
                .map(question -> question.task.id())
                .sorted()
                .toList();
    }

    private Lab.Solo nextRollout(Question question) {
        boolean championLags = scores(champion, question.task).getCount()
                <= scores(question.option.alone(), question.task).getCount();
        boolean championDone = scores(champion, question.task).getCount() >= repeatsNeeded(question);
        return new Lab.Solo(championLags && !championDone ? champion : question.option.alone(), question.task);
    }

    private Answer answer(Question question) {
        DoubleSummaryStatistics with = scores(question.option.alone(), question.task);
        DoubleSummaryStatistics without = scores(champion, question.task);
        boolean claimed = question.role == Role.CLAIMED;
        // Where a side has no score yet, the bounds of the scale stand in for it.
        double lowestOfBetter = Math.min(1, (claimed ? with : without).getMin());
        double highestOfWorse = Math.max(0, (claimed ? without : with).getMax());
        if (lowestOfBetter > highestOfWorse) {
            return Math.min(with.getCount(), without.getCount()) >= repeatsNeeded(question)
                    ? Answer.ACTED
                    : Answer.OPEN;
        }
        if (!claimed || without.getMax() == 1 || with.getMax() > Math.max(0, without.getMax())) {
            return Answer.NOTHING;
        }
        return with.getCount() >= (lab.isExact() ? 1 : REPEATS_FOR_NOT_FIXED) ? Answer.NOT_FIXED : Answer.OPEN;
    }

    private int repeatsNeeded(Question question) {
        return lab.isExact() ? 1 : question.role == Role.BYSTANDER ? REPEATS_FOR_A_SURPRISE : REPEATS_FOR_A_PREDICTION;
    }

    private DoubleSummaryStatistics scores(Version version, Task task) {
        return lab.scores(version.harness(), task).stream()
                .mapToDouble(Entry.Scored::score)
                .summaryStatistics();
    }
}

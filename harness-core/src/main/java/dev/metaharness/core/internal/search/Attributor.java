package dev.metaharness.core.internal.search;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import com.google.common.math.IntMath;
import com.google.common.primitives.Ints;
import dev.metaharness.api.Candidate;
import dev.metaharness.api.ChangeManifest;
import dev.metaharness.api.Decision;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.journal.Entry;
import dev.metaharness.core.internal.lab.Batch;
import dev.metaharness.core.internal.lab.Lab;
import dev.metaharness.core.internal.lab.Version;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the held-in tasks on which each change acted, by running the champion with and without it.
 *
 * <p>A task counts as fixed only if every rollout with the change beat every rollout without it, several times over
 * unless the evaluator is deterministic. A flaky task fails that test, and is dropped at the first rollout that does.
 *
 * <p>Where the harness calls models through its trial, each side is given the other's recorded replies. If the two never
 * diverge, the change did not act on that task, which settles the question at no cost in tokens.
 */
final class Attributor {
    /** With 4 repeats a side, a coin flip passes for a fix once in 256 times; with 6, once in 4,096. */
    private static final int FEWEST_REPEATS = 4;

    private static final int MOST_REPEATS = 6;
    private static final int REPEATS_FOR_NOT_FIXED = 2;
    private static final int PAIRS_FOR_UNTOUCHED = 3;
    private static final int ROLLOUTS_AT_ONCE = 32;

    private enum Role {
        CLAIMED,
        AT_RISK,
        BYSTANDER
    }

    private enum Answer {
        OPEN,
        ACTED,
        NOT_FIXED,
        UNTOUCHED,
        NOTHING
    }

    private record Question(Version with, Version without, Task task, Role role) {}

    private final Lab lab;
    private final Allowance allowance;
    private final int repeatsForAPrediction;
    private final List<Finding> findings;
    private final Map<Option, List<Question>> questions = new HashMap<>();

    Attributor(Lab lab, List<Finding> findings, List<Task> surveyed, Allowance allowance) {
        this.allowance = allowance;
        this.lab = lab;
        this.findings = findings;
        for (Option option : Lists.transform(findings, Finding::option)) {
            questions.put(option, questionsOn(option, option.isNew() ? surveyed : List.of()));
        }
        long predictions = questions.values().stream()
                .flatMap(List::stream)
                .filter(question -> question.role != Role.BYSTANDER)
                .count();
        this.repeatsForAPrediction = lab.isExact()
                ? 1
                : Ints.constrainToRange((int) (allowance.size() / (4 * predictions + 1)), FEWEST_REPEATS, MOST_REPEATS);
    }

    /** Asks what earlier rounds left open, the most telling tasks first. */
    private List<Question> questionsOn(Option option, List<Task> bystanders) {
        Map<Task, Role> roles = new LinkedHashMap<>();
        option.claimed().forEach(task -> roles.put(task, Role.CLAIMED));
        lab.heldIn(change(option).manifest().map(ChangeManifest::atRisk).orElse(List.of()))
                .forEach(task -> roles.putIfAbsent(task, Role.AT_RISK));
        bystanders.forEach(task -> roles.putIfAbsent(task, Role.BYSTANDER));
        Decision.Attribution known = change(option).decision().attribution();
        lab.heldIn(Stream.of(known.fixed(), known.notFixed(), known.risksRealised(), known.untouched())
                        .flatMap(List::stream)
                        .toList())
                .forEach(roles::remove);
        Version champion = Version.of(lab.champion());
        Version with = option.rollback() ? champion : option.alone();
        Version without = option.rollback() ? option.alone() : champion;
        return roles.entrySet().stream()
                .map(role -> new Question(with, without, role.getKey(), role.getValue()))
                .toList();
    }

    /** Settles questions, first on the changes that stay. */
    void run(Stride stride) {
        Predicate<Finding> stays = finding -> finding.wins() != finding.option().rollback();
        Iterator<Question> waiting = Iterables.concat(
                        inTurn(stays),
                        inTurn(stays.negate().and(finding -> finding.option().isNew())))
                .iterator();
        List<Question> open = new ArrayList<>();
        int width = stride.up(ROLLOUTS_AT_ONCE);
        do {
            int size = Math.min(
                    allowance.left(),
                    stride.size() > 1
                            ? width
                            : Ints.constrainToRange(allowance.left() / repeatsForAPrediction, 1, width));
            // Each question goes deep enough to be finished in the waves that are left.
            int depth = stride.size() > 1
                    ? IntMath.divide(
                            2 * repeatsForAPrediction, Math.max(1, allowance.left() / width), RoundingMode.CEILING)
                    : 1;
            Batch batch = lab.batch();
            Multiset<List<Object>> asked = HashMultiset.create();
            open.forEach(question -> ask(question, depth, batch, asked, size));
            while (waiting.hasNext() && batch.size() < size) {
                Question next = waiting.next();
                if (answer(next) == Answer.OPEN) {
                    open.add(next);
                    ask(next, depth, batch, asked, size);
                }
            }
            if (batch.isEmpty()) {
                return;
            }
            lab.run(batch);
            open.removeIf(question -> answer(question) != Answer.OPEN);
        } while (allowance.left() >= stride.size());
    }

    /** Adds a question's next rollouts, each for the side that lags. What other questions have asked for serves too. */
    private void ask(Question question, int depth, Batch batch, Multiset<List<Object>> asked, int most) {
        long[] counts = {
            scores(question.without, question.task).getCount(),
            scores(question.with, question.task).getCount()
        };
        int[] own = new int[2];
        List<Version> sides = List.of(question.without, question.with);
        for (int i = 0; i < depth && batch.size() < most; i++) {
            int side = counts[0] + own[0] < repeatsNeeded(question) && counts[0] + own[0] <= counts[1] + own[1] ? 0 : 1;
            if (i > 0 && counts[side] + own[side] >= repeatsNeeded(question)) {
                return;
            }
            List<Object> key = List.of(sides.get(side).harness(), question.task.id());
            if (++own[side] > asked.count(key)) {
                asked.add(key);
                batch.add(new Lab.Solo(sides.get(side), question.task, Optional.of(sides.get(1 - side))));
            }
        }
    }

    /** Returns the first question on each such change, then the second on each, and so on. */
    private List<Question> inTurn(Predicate<Finding> which) {
        List<List<Question>> each = findings.stream()
                .filter(which)
                .map(finding -> requireNonNull(questions.get(finding.option())))
                .toList();
        return IntStream.range(0, each.stream().mapToInt(List::size).max().orElse(0))
                .boxed()
                .flatMap(rank -> each.stream().filter(own -> rank < own.size()).map(own -> own.get(rank)))
                .toList();
    }

    /** Returns all that is known about a change, from this round and earlier ones. */
    Decision.Attribution of(Option option) {
        Decision.Attribution known = change(option).decision().attribution();
        Map<Answer, List<Question>> answers = requireNonNull(questions.get(option)).stream()
                .filter(question ->
                        !lab.scores(question.with.harness(), question.task).isEmpty())
                .collect(groupingBy(this::answer));
        return new Decision.Attribution(
                ids(known.fixed(), answers.get(Answer.ACTED), Role.CLAIMED),
                ids(known.notFixed(), answers.get(Answer.NOT_FIXED), Role.CLAIMED),
                ids(known.risksRealised(), answers.get(Answer.ACTED), Role.AT_RISK),
                ids(known.regressions(), answers.get(Answer.ACTED), Role.BYSTANDER),
                ids(known.untouched(), answers.get(Answer.UNTOUCHED), Role.CLAIMED, Role.AT_RISK));
    }

    private static List<String> ids(List<String> known, @Nullable List<Question> answered, Role... roles) {
        Stream<String> found = Stream.ofNullable(answered)
                .flatMap(List::stream)
                .filter(question -> List.of(roles).contains(question.role))
                .map(question -> question.task.id());
        return Stream.concat(known.stream(), found).sorted().toList();
    }

    private Answer answer(Question question) {
        if (lab.faults(question.with.harness(), question.task)
                || lab.faults(question.without.harness(), question.task)) {
            return Answer.NOTHING;
        }
        int alike = pairsIfAllAlike(question);
        if (alike > 0) {
            // A change may act on some draws only, as one that retries a malformed reply does.
            return lab.isExact() || question.role == Role.BYSTANDER || alike >= PAIRS_FOR_UNTOUCHED
                    ? Answer.UNTOUCHED
                    : Answer.OPEN;
        }
        DoubleSummaryStatistics with = scores(question.with, question.task);
        DoubleSummaryStatistics without = scores(question.without, question.task);
        boolean claimed = question.role == Role.CLAIMED;
        // Where a side has no score yet, the bounds of the scale stand in for it.
        double lowestOfBetter = Math.min(1, (claimed ? with : without).getMin());
        double highestOfWorse = Math.max(0, (claimed ? without : with).getMax());
        if (lowestOfBetter > highestOfWorse) {
            return Math.min(with.getCount(), without.getCount()) >= repeatsNeeded(question)
                    ? Answer.ACTED
                    : Answer.OPEN;
        }
        if (!claimed || without.getMax() == 1 || with.getMax() > highestOfWorse) {
            return Answer.NOTHING;
        }
        return with.getCount() >= (lab.isExact() ? 1 : REPEATS_FOR_NOT_FIXED) ? Answer.NOT_FIXED : Answer.OPEN;
    }

    /** The scores must agree too, since a change may act after the last step that the trace shows. */
    private int pairsIfAllAlike(Question question) {
        List<Entry.Scored> without = lab.scores(question.without.harness(), question.task);
        int alike = 0;
        for (Entry.Scored own : lab.scores(question.with.harness(), question.task)) {
            for (Entry.Scored other : without) {
                if (lab.isExact() || other.repeat() == own.repeat()) {
                    if (!own.ranAlike(other) || own.score() != other.score()) {
                        return 0;
                    }
                    alike++;
                }
            }
        }
        return alike;
    }

    private int repeatsNeeded(Question question) {
        // Far more tasks could regress than were named, so chance has far more tries at looking like one.
        return repeatsForAPrediction + (question.role == Role.BYSTANDER && !lab.isExact() ? 1 : 0);
    }

    private DoubleSummaryStatistics scores(Version version, Task task) {
        DoubleSummaryStatistics scores = new DoubleSummaryStatistics();
        lab.scores(version.harness(), task).forEach(rollout -> scores.accept(rollout.score()));
        return scores;
    }

    private Candidate change(Option option) {
        return lab.history().get(option.id());
    }
}

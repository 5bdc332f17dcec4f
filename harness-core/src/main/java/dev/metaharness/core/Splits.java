package dev.metaharness.core;

import static com.google.common.base.Preconditions.checkArgument;
import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Doubles;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.stats.Seeds;
import dev.metaharness.core.internal.task.Dealer;
import dev.metaharness.core.internal.task.Split;
import dev.metaharness.core.internal.task.TaskSets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/**
 * How tasks are divided into held-in, held-out and test. Immutable.
 *
 * <p>The proposer reads held-in tasks, only the search's statistics use held-out ones, and test tasks stay sealed until
 * the end. Tasks with the same input, case and spacing aside, never straddle two splits: they are dealt together, and
 * where splits are given they stay only in the more sealed one. Dealing follows the run's {@link
 * MetaHarness.Builder#randomSeed random seed}, and not the order of the list.
 */
public final class Splits {
    private final List<Task> toDeal;
    private final List<Double> shares;
    private final List<List<Task>> given;
    private final Function<Task, String> stratum;

    private Splits(List<Task> toDeal, List<Double> shares, List<List<Task>> given, Function<Task, String> stratum) {
        this.toDeal = List.copyOf(toDeal);
        this.shares = shares;
        this.given = given.stream().map(List::copyOf).toList();
        this.stratum = stratum;
    }

    /** Deals one list into three splits of equal size. */
    public static Splits from(List<Task> tasks) {
        return new Splits(tasks, List.of(1.0, 1.0, 1.0), List.of(), task -> "");
    }

    /** Deals {@code training} into held-in and held-out halves, and takes {@code test} as it is. */
    public static Splits from(List<Task> training, List<Task> test) {
        return new Splits(training, List.of(1.0, 1.0), List.of(test), task -> "");
    }

    /** Takes the three splits as they are. */
    public static Splits of(List<Task> heldIn, List<Task> heldOut, List<Task> test) {
        return new Splits(List.of(), List.of(), List.of(heldIn, heldOut, test), task -> "");
    }

    /**
     * Returns a copy that deals in other proportions, such as {@code shares(2, 1, 1)}.
     *
     * @throws IllegalArgumentException unless there is one positive share for each split that is dealt
     */
    public Splits shares(double... shares) {
        checkArgument(
                shares.length == this.shares.size()
                        && Arrays.stream(shares).allMatch(share -> share > 0 && Double.isFinite(share)),
                "shares needs one positive number for each of the %s splits that are dealt, but was %s",
                this.shares.size(),
                Arrays.toString(shares));
        return new Splits(toDeal, List.copyOf(Doubles.asList(shares)), given, stratum);
    }

    /**
     * Returns a copy that spreads each stratum, such as {@code Task::expected}, over the splits by their shares.
     *
     * @throws IllegalStateException if all three splits were given
     */
    public Splits stratifiedBy(Function<Task, String> stratum) {
        checkState(
                !shares.isEmpty(),
                "stratifiedBy has nothing to deal, since Splits.of was given all three; use Splits.from");
        return new Splits(toDeal, shares, given, requireNonNull(stratum, "stratum"));
    }

    TaskSets resolve(long seed) {
        List<List<Task>> parts = new ArrayList<>();
        if (!shares.isEmpty()) {
            parts.addAll(Dealer.deal(toDeal, shares, stratum, Seeds.random(seed, "splits", 0)));
        }
        parts.addAll(given);
        TaskSets sets = new TaskSets(parts.get(0), parts.get(1), parts.get(2), seed);
        for (Split split : Split.values()) {
            checkArgument(
                    !sets.get(split).isEmpty(),
                    "The %s split has no tasks%s; each split needs some",
                    split,
                    sets.moved() > 0 ? " once those whose input is also in a more sealed split are dropped" : "");
        }
        return sets;
    }
}

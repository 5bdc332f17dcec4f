package dev.metaharness.core.internal.stats;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Selection over several objectives at once. */
public final class Pareto {
    private Pareto() {}

    /** Returns, in their order, the items that no other beats. Higher merits are better; of equals the first stays. */
    public static <T> List<T> frontier(List<T> items, Function<T, double[]> merits) {
        List<T> frontier = new ArrayList<>();
        for (T item : items) {
            double[] own = merits.apply(item);
            if (frontier.stream().noneMatch(other -> atLeastAsGood(merits.apply(other), own))) {
                frontier.removeIf(other -> atLeastAsGood(own, merits.apply(other)));
                frontier.add(item);
            }
        }
        return frontier;
    }

    private static boolean atLeastAsGood(double[] first, double[] second) {
        return IntStream.range(0, first.length).allMatch(i -> first[i] >= second[i]);
    }
}

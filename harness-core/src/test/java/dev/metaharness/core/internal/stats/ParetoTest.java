package dev.metaharness.core.internal.stats;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Doubles;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class ParetoTest {
    private static boolean covers(List<Integer> first, List<Integer> second) {
        return IntStream.range(0, first.size()).allMatch(i -> first.get(i) >= second.get(i));
    }

    @Property(tries = 300, seed = "6")
    void theFrontierIsTheSmallestSetThatCoversEveryPoint(
            @ForAll @Size(max = 30) List<@Size(3) List<@IntRange(max = 5) Integer>> points) {
        List<List<Integer>> frontier = Pareto.frontier(points, Doubles::toArray);

        assertThat(points)
                .containsAll(frontier)
                .allMatch(point -> frontier.stream().anyMatch(best -> covers(best, point)));
        assertThat(frontier)
                .allMatch(point ->
                        frontier.stream().filter(other -> covers(other, point)).count() == 1);
    }
}

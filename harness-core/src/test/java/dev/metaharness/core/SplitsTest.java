package dev.metaharness.core;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.metaharness.api.RunEvent;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.task.Split;
import dev.metaharness.core.internal.task.TaskSets;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class SplitsTest {

    private static List<List<Task>> parts(TaskSets sets) {
        return Stream.of(Split.values()).map(sets::get).toList();
    }

    @Property(tries = 200, seed = "2")
    void everyTaskLandsOnceAndEqualInputsLandTogetherWhateverTheOrder(
            @ForAll @Size(max = 60) List<@IntRange(max = 25) Integer> inputs, @ForAll long seed) {
        List<Task> tasks = new ArrayList<>(Toy.tasks(100, 3));
        inputs.forEach(input ->
                tasks.add(Task.of("t" + tasks.size(), (tasks.size() % 2 == 0 ? "Same " : " same  ") + input, "")));

        List<List<Task>> parts = parts(Splits.from(tasks).resolve(seed));

        assertThat(parts).noneMatch(List::isEmpty);
        assertThat(Iterables.concat(parts)).containsExactlyInAnyOrderElementsOf(tasks);
        assertThat(parts.stream()
                        .flatMap(part -> part.stream()
                                .map(task -> task.input().replaceAll("\\D", ""))
                                .distinct()))
                .doesNotHaveDuplicates();
        assertThat(parts(Splits.from(Lists.reverse(tasks)).resolve(seed))).isEqualTo(parts);
    }

    @Property(tries = 100, seed = "3")
    void eachStratumIsSpreadByTheShares(@ForAll @IntRange(min = 40, max = 300) int count, @ForAll long seed) {
        List<Task> tasks = Toy.tasks(0, count);

        List<Task> heldIn = Splits.from(tasks)
                .shares(2, 1, 1)
                .stratifiedBy(task -> "" + Toy.topic(task))
                .resolve(seed)
                .get(Split.HELD_IN);

        assertThat((double) heldIn.size()).isCloseTo(count / 2.0, within(1.0));
        tasks.stream()
                .collect(groupingBy(Toy::topic, counting()))
                .forEach((topic, size) -> assertThat((double) heldIn.stream()
                                .filter(task -> Toy.topic(task) == topic)
                                .count())
                        .isCloseTo(size / 2.0, within(1.5)));
    }

    @Test
    void anotherSeedDealsOtherwise() {
        Splits splits = Splits.from(Toy.tasks(0, 60));

        assertThat(Set.copyOf(splits.resolve(1).get(Split.TEST)))
                .isNotEqualTo(Set.copyOf(splits.resolve(2).get(Split.TEST)));
    }

    @Test
    void anInputInTwoSplitsStaysInTheMoreSealedAndTheRunSaysHowManyMoved() {
        List<Task> heldIn = new ArrayList<>(Toy.HELD_IN);
        heldIn.addAll(List.of(Task.of("t50", "INPUT 200", ""), Toy.HELD_OUT.get(0)));
        List<RunEvent> events = new ArrayList<>();

        Toy.builder()
                .tasks(Splits.of(heldIn, Toy.HELD_OUT, Toy.TEST))
                .listener(events::add)
                .run();

        assertThat(events.get(0).toString()).contains("40 held-in, 40 held-out and 100 test tasks (2 more dropped");
    }

    @Test
    void positionalIdsCannotCollideAcrossSplits() {
        Splits colliding = Splits.of(List.of(Task.of("0", "a", "")), List.of(Task.of("0", "b", "")), Toy.TEST);

        assertThatThrownBy(() -> colliding.resolve(0)).hasMessageContainingAll("held-in", "held-out", "'0'");
    }

    @Test
    void refusesDuplicateIdsAndTooFewTasks() {
        assertThatThrownBy(() -> Splits.from(List.of(Task.of("x", "a", ""), Task.of("x", "b", "")))
                        .resolve(0))
                .hasMessageContaining("Two tasks have the id 'x'");
        assertThatThrownBy(() -> Splits.from(Toy.tasks(0, 2)).resolve(0)).hasMessageContaining("too few");
        assertThatThrownBy(() -> Splits.from(Toy.TEST, Toy.TEST).resolve(0))
                .hasMessageContaining("held-in split has no tasks");
    }
}

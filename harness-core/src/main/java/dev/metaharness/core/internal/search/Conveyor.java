package dev.metaharness.core.internal.search;

import dev.metaharness.core.internal.lab.Batch;
import dev.metaharness.core.internal.lab.Lab;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Runs waves so that the next is queued while the last still runs. Slots then wait neither for a wave's slowest rollout nor
 * for the search to think. Each wave is planned on the scores of all but the one before, however soon those come in.
 */
final class Conveyor {
    /** Rollouts to run, and what to do with the pairs among them. */
    record Load(Batch batch, Consumer<List<Lab.Pair>> onArrival) {}

    private Conveyor() {}

    /** Goes on until {@code next} has nothing although all scores are in. */
    static void run(Lab lab, Stride stride, Supplier<Optional<Load>> next) {
        Queue<Load> underway = new ArrayDeque<>();
        while (true) {
            boolean hasRoom = underway.isEmpty()
                    || (underway.size() == 1
                            && stride.isWide()
                            && lab.mayRunAhead(Math.max(
                                    stride.size(), 2 * underway.element().batch.size())));
            Optional<Load> load = hasRoom ? next.get() : Optional.empty();
            if (load.isPresent()) {
                lab.start(load.get().batch);
                underway.add(load.get());
            } else if (underway.isEmpty()) {
                return;
            } else {
                Load oldest = underway.remove();
                oldest.onArrival.accept(lab.finish(oldest.batch));
            }
        }
    }
}

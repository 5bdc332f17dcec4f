package dev.metaharness.core;

import static com.google.common.base.Preconditions.checkState;
import static org.assertj.core.api.Assertions.assertThat;

import dev.metaharness.api.Budget;
import dev.metaharness.api.Evaluator;
import dev.metaharness.api.Harness;
import dev.metaharness.api.Score;
import dev.metaharness.api.Task;
import dev.metaharness.api.Trial;
import dev.metaharness.api.Verdict;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;

/** The search plans a wave while the last one runs. That must keep slots busy, and change nothing else. */
class RunningAheadTest {
    private static MetaHarness.Builder endless() {
        return Toy.builder().proposer(Toy::guess).evaluator(Toy::noisy);
    }

    private static void dawdle() {
        LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(400_000));
    }

    /** Returns how many of the mixes were put together, and so checked, while a rollout ran. */
    private static int checksBesideRollouts(int parallelism) {
        AtomicInteger running = new AtomicInteger();
        AtomicInteger beside = new AtomicInteger();
        endless()
                .parallelism(parallelism)
                .budget(Budget.rollouts(2_000))
                .evaluator(new Evaluator() {
                    @Override
                    public Score evaluate(Harness harness, Task task, Trial trial) {
                        running.incrementAndGet();
                        dawdle();
                        running.decrementAndGet();
                        return Toy.noisy(harness, task, trial);
                    }

                    @Override
                    public void check(Harness harness) {
                        beside.addAndGet(Math.min(1, running.get()));
                    }
                })
                .run();
        return beside.get();
    }

    @Test
    void theNextWaveIsPlannedWhileRolloutsRun() {
        assertThat(checksBesideRollouts(4)).isPositive();
    }

    @Test
    void anEvaluatorWithOneSlotIsNeverCalledTwiceAtOnce() {
        assertThat(checksBesideRollouts(1)).isZero();
    }

    @Test
    void timingDecidesNothingEvenWhereTokensAreWhatIsScarce() {
        IntFunction<Result> withSlots = slots -> {
            ToyModel model = new ToyModel(false);
            return endless()
                    .parallelism(slots)
                    .budget(Budget.rollouts(100_000).withTokens(100_000))
                    .evaluator((harness, task, trial) -> {
                        dawdle();
                        trial.model(model).ask(ToyModel.system(harness, task), task.input());
                        return Toy.noisy(harness, task, trial);
                    })
                    .run();
        };

        Result inTurn = withSlots.apply(1);
        Result sideBySide = withSlots.apply(16);

        assertThat(inTurn.rollouts()).isGreaterThan(1_000);
        assertThat(Toy.digest(sideBySide)).isEqualTo(Toy.digest(inTurn));
        assertThat(sideBySide.rollouts()).isEqualTo(inTurn.rollouts());
    }

    @Test
    void crashesInOneWaveDoNotDisturbTheNext() {
        IntFunction<Result> withSlots = slots -> endless()
                .parallelism(slots)
                .budget(Budget.rollouts(2_000))
                .evaluator((harness, task, trial) -> {
                    dawdle();
                    checkState(!task.id().equals("t117"), "crashed");
                    return Toy.noisy(harness, task, trial);
                })
                .run();

        assertThat(Toy.decisions(withSlots.apply(16))).isEqualTo(Toy.decisions(withSlots.apply(1)));
    }

    @Test
    void anInterruptThatARolloutLeavesBehindDoesNotReachTheNext() {
        AtomicInteger inherited = new AtomicInteger();

        Result result = Toy.builder()
                .evaluator((harness, task, trial) -> {
                    inherited.addAndGet(Thread.currentThread().isInterrupted() ? 1 : 0);
                    Thread.currentThread().interrupt();
                    return Score.of(Toy.passes(harness, task));
                })
                .run();

        assertThat(inherited).hasValue(0);
        assertThat(result.verdict()).isEqualTo(Verdict.CONFIRMED);
    }
}

package dev.metaharness.core;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.metaharness.api.Budget;
import dev.metaharness.api.Candidate;
import dev.metaharness.api.Harness;
import dev.metaharness.api.RunEvent;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Promise 4, across real processes that get {@code kill -9}. */
class KilledProcessTest {
    private static final int MOMENTS = System.getenv("METAHARNESS_CI") == null ? 4 : 100;
    private static final int ROLLOUTS_AT_ONCE = 4;
    private static final int CALLS_AT_ONCE = 3;

    /** About as many as a whole run makes. */
    private static final int WRITES = 2_000;

    @TempDir
    Path folder;

    /** Every call is noted in a file as it begins. Odd seeds call the proposer several times at once. */
    private static MetaHarness.Builder builder(int seed, Path folder) {
        return Toy.builder()
                .randomSeed(seed)
                .evaluator((harness, task, trial) -> {
                    note(folder.resolve("rollouts"), trial.id());
                    trial.record("input", task.input());
                    return Toy.noisy(harness, task, trial);
                })
                .proposer(context -> {
                    note(folder.resolve("calls"), String.valueOf(context.seed()));
                    return Toy.guess(context);
                })
                .parallelism(ROLLOUTS_AT_ONCE)
                .proposerParallelism(seed % 2 == 0 ? 1 : CALLS_AT_ONCE)
                // Enough for one wave to be planned while another runs.
                .budget(Budget.rollouts(1_100))
                .runDirectory(folder.resolve("run"));
    }

    private static void note(Path file, String line) throws IOException {
        Files.writeString(file, line + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    }

    /** Says when it has made so many writes, and runs on until it is killed. It keeps its lock at the end. */
    static final class Victim {
        private Victim() {}

        public static void main(String[] args) {
            Path folder = Path.of(args[0]);
            AtomicInteger writesLeft = new AtomicInteger(Integer.parseInt(args[2]));
            builder(Integer.parseInt(args[1]), folder)
                    .store(new WatchedStore(TraceStores.inDirectory(folder.resolve("run")), () -> {
                        if (writesLeft.decrementAndGet() == 0) {
                            System.out.println("now");
                        }
                    }))
                    .listener(event -> {
                        if (event instanceof RunEvent.Finished) {
                            System.out.println("now");
                            Uninterruptibles.sleepUninterruptibly(Duration.ofMinutes(2));
                        }
                    })
                    .run();
        }
    }

    private Process startVictim(int seed, int writes) throws IOException {
        Process victim = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Victim.class.getName(),
                        folder.toString(),
                        "" + seed,
                        "" + writes)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        assertThat(victim.inputReader(UTF_8).readLine()).isEqualTo("now");
        return victim;
    }

    static IntStream seeds() {
        return IntStream.range(0, MOMENTS);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aKilledRunEndsAsAnUnbrokenOneAndRepeatsOnlyWhatWasInFlight(int seed, @TempDir Path unbroken) throws Exception {
        startVictim(seed, 1 + new SplittableRandom(seed).nextInt(WRITES))
                .destroyForcibly()
                .waitFor();

        Result resumed = builder(seed, folder).run();

        Result expected = builder(seed, unbroken).run();
        assertThat(Toy.digest(resumed)).isEqualTo(Toy.digest(expected));
        assertThat(count(folder, "rollouts") - count(unbroken, "rollouts")).isBetween(0, ROLLOUTS_AT_ONCE);
        assertThat(count(folder, "calls") - count(unbroken, "calls")).isBetween(0, seed % 2 == 0 ? 1 : CALLS_AT_ONCE);
        for (Candidate candidate : resumed.history()) {
            Path own = Path.of("run", "history", candidate.id());
            assertThat(folder.resolve(own).resolve("verdict.json"))
                    .hasSameBinaryContentAs(unbroken.resolve(own).resolve("verdict.json"));
            assertThat(Harness.fromDirectory(folder.resolve(own).resolve("harness")))
                    .isEqualTo(candidate.harness());
        }
    }

    private static int count(Path folder, String file) throws IOException {
        return Files.readAllLines(folder.resolve(file)).size();
    }

    @Test
    void aLiveRunIsRefusedAtOnceAndADeadOneLeavesNoLock() throws Exception {
        Process victim = startVictim(0, 100);
        try {
            assertThatThrownBy(builder(0, folder)::run).hasMessageContaining("in use by a live run");
        } finally {
            victim.destroyForcibly().waitFor();
        }

        assertThat(builder(0, folder).run().isFinished()).isTrue();
    }
}

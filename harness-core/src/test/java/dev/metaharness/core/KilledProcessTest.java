package dev.metaharness.core;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.metaharness.api.Budget;
import dev.metaharness.api.RunEvent;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Promise 4, across real processes. */
class KilledProcessTest {
    @TempDir
    Path run;

    private static MetaHarness.Builder builder(Path directory) {
        return Toy.builder()
                .evaluator(Toy::noisy)
                .proposer(Toy::guess)
                .budget(Budget.rollouts(900))
                .runDirectory(directory);
    }

    /** Runs until the given rollout, says so, and hangs there with the lock held. */
    static final class Victim {
        private Victim() {}

        public static void main(String[] args) {
            builder(Path.of(args[0]))
                    .listener(event -> {
                        if (event instanceof RunEvent.Progress progress
                                && progress.rollouts() == Integer.parseInt(args[1])) {
                            System.out.println("hanging");
                            Uninterruptibles.sleepUninterruptibly(Duration.ofMinutes(2));
                        }
                    })
                    .run();
        }
    }

    @Test
    void aLiveRunIsRefusedAtOnceAndAKilledOneResumes(@TempDir Path unbroken) throws Exception {
        for (int rollouts : List.of(137, 850)) {
            Process victim = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "-cp",
                            System.getProperty("java.class.path"),
                            Victim.class.getName(),
                            run.toString(),
                            String.valueOf(rollouts))
                    .redirectErrorStream(true)
                    .start();
            try {
                assertThat(victim.inputReader(UTF_8)
                                .lines()
                                .filter("hanging"::equals)
                                .findFirst())
                        .isPresent();
                assertThatThrownBy(builder(run)::run).hasMessageContaining("in use by a live run");
            } finally {
                victim.destroyForcibly().waitFor();
            }
        }
        Toy.Meter meter = new Toy.Meter(Toy::noisy);

        Result resumed = builder(run).evaluator(meter).run();

        assertThat(Toy.digest(resumed)).isEqualTo(Toy.digest(builder(unbroken).run()));
        assertThat(meter.calls).hasSize(resumed.rollouts() - 850);
    }
}

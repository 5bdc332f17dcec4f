package dev.metaharness.core;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.metaharness.api.Harness;
import dev.metaharness.api.HarnessFile;
import dev.metaharness.api.Proposal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Promise 6: the user's files are safe. */
class UsersFilesTest {
    @TempDir
    Path agent;

    @TempDir
    Path run;

    private Harness seed;

    @BeforeEach
    void writeSeed() throws IOException {
        Files.writeString(agent.resolve("prompt.md"), Toy.SEED.text("prompt.md"));
        Files.writeString(agent.resolve("old.txt"), "break 5\n");
        Files.writeString(agent.resolve("untouched.txt"), "mine\n");
        Files.writeString(agent.resolve(".env"), "KEY=1\n");
        seed = Harness.fromDirectory(agent);
    }

    private MetaHarness.Builder builder() {
        return Toy.builder()
                .seed(seed)
                .runDirectory(run)
                .proposer(Toy.offering(Proposal.builder()
                        .replace("prompt.md", "fix 3\n", "fix 3\nfix 4\n")
                        .write("tools/new.sh", HarnessFile.of("fix 5\n".getBytes(UTF_8), true))
                        .delete("old.txt")
                        .hypothesis("three kinds of edit")));
    }

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "It has no run bits")
    void onlyApplyingWritesToTheFolderAndALaterProcessCanUndoIt() throws IOException {
        Files.setPosixFilePermissions(agent.resolve("prompt.md"), PosixFilePermissions.fromString("rw-------"));
        String before = Toy.everythingIn(agent);
        Result result = builder().run();
        assertThat(Toy.everythingIn(agent)).isEqualTo(before);

        assertThat(result.applyTo(agent)).containsExactly("old.txt", "prompt.md", "tools/new.sh");
        assertThat(Harness.fromDirectory(agent)).isEqualTo(result.best());
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(agent.resolve("prompt.md"))))
                .isEqualTo("rw-------");
        assertThat(result.applyTo(agent)).isEmpty();

        Result.load(run).undo(agent);
        assertThat(Toy.everythingIn(agent)).isEqualTo(before);
        assertThat(agent.resolve("tools")).doesNotExist();
    }

    @ParameterizedTest
    @ValueSource(strings = {"prompt.md", "old.txt", "tools/new.sh"})
    void applyingRefusesAFileChangedSinceAndWritesNothing(String path) throws IOException {
        Result result = builder().run();
        Files.createDirectories(agent.resolve("tools"));
        Files.writeString(agent.resolve(path), "my own work");
        String before = Toy.everythingIn(agent);

        assertThatThrownBy(() -> result.applyTo(agent))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining(path);
        assertThat(Toy.everythingIn(agent)).isEqualTo(before);
    }

    @Test
    void applyingSaysSoIfOnlyTheLineEndsHaveChanged() throws IOException {
        Result result = builder().run();
        Path prompt = agent.resolve("prompt.md");
        Files.writeString(prompt, Files.readString(prompt).replace("\n", "\r\n"));

        assertThatThrownBy(() -> result.applyTo(agent)).hasMessageContaining("prompt.md (only in its line ends)");
    }

    @Test
    void undoingRefusesAFileChangedSinceAndLeavesOthersAlone() throws IOException {
        Result result = builder().run();
        Files.writeString(agent.resolve("untouched.txt"), "edited\n");
        result.applyTo(agent);
        Files.writeString(agent.resolve("prompt.md"), "my own work");

        assertThatThrownBy(() -> result.undo(agent))
                .hasMessageContaining("prompt.md")
                .hasMessageNotContaining("untouched");
        assertThat(agent.resolve("tools/new.sh")).exists();
        assertThat(agent.resolve("untouched.txt")).hasContent("edited\n");
    }

    @Test
    @DisabledOnOs(value = OS.WINDOWS, disabledReason = "Links need privileges there")
    void applyingDoesNotFollowALinkOutOfTheFolder(@TempDir Path outside) throws IOException {
        Result result = builder().run();
        Files.createSymbolicLink(agent.resolve("tools"), outside);

        assertThatThrownBy(() -> result.applyTo(agent)).hasMessageContaining("tools/new.sh");
        assertThat(outside).isEmptyDirectory();
    }

    @Test
    void anUnconfirmedChampionIsAppliedOnlyByName() {
        Result result = builder()
                .tasks(Splits.of(Toy.HELD_IN, Toy.HELD_OUT, Toy.TEST.subList(0, 6)))
                .run();

        assertThat(result.applyTo(agent)).isEmpty();
        assertThat(result.applyTo(agent, result.champion())).hasSize(3);
        assertThat(result.undo(agent, result.champion())).hasSize(3);
    }

    @Test
    void applyingTheBestReplacesAnotherCandidateThatWasApplied() {
        Result result = builder()
                .proposer(Toy.offering(Toy.fix(4), Toy.change("ponder")))
                .run();
        result.applyTo(agent, Toy.named(result, "ponder"));

        result.applyTo(agent);

        assertThat(Harness.fromDirectory(agent)).isEqualTo(result.best());
    }

    @Test
    void aRunDirectoryMayNotBeInTheSeedOrHoldOtherFiles() throws IOException {
        assertThatThrownBy(builder().runDirectory(agent.resolve("runs/a"))::run)
                .hasMessageContaining("keep them apart");
        assertThat(agent.resolve("runs")).doesNotExist();

        Files.writeString(run.resolve("thesis.tex"), "years of work");
        assertThatThrownBy(builder()::run).hasMessageContaining("holds files that are not a run's");
        assertThat(Toy.everythingIn(run)).isEqualTo("thesis.tex\nyears of work");
    }
}

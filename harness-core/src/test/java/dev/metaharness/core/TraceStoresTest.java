package dev.metaharness.core;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.metaharness.api.HarnessFile;
import dev.metaharness.api.TraceStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TraceStoresTest {
    @TempDir
    Path folder;

    private TraceStore store(String kind) {
        return kind.equals("files") ? TraceStores.inDirectory(folder) : TraceStores.inMemory();
    }

    private static List<String> lines(TraceStore store, long position) throws IOException {
        try (Stream<String> lines = store.lines("logs/a", position)) {
            return lines.toList();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"files", "memory"})
    void keepsLogsAndFilesAcrossWriters(String kind) throws IOException {
        TraceStore store = store(kind);
        assertThat(lines(store, 0)).isEmpty();
        long second;
        try (TraceStore.Writer writer = store.open()) {
            writer.append("logs/a", "één");
            second = writer.append("logs/a", "x".repeat(20_000));
            writer.write("best/a", HarnessFile.of("old"));
            writer.write("best2", HarnessFile.of("old"));
        }
        try (TraceStore.Writer writer = store.open()) {
            writer.append("logs/a", "three");
            writer.write("best2", HarnessFile.of("new"));
            assertThat(lines(store, second)).containsExactly("x".repeat(20_000), "three");
            writer.delete("best");
        }

        assertThat(lines(store, 0)).hasSize(3).startsWith("één");
        assertThat(store.read("best/a")).isEmpty();
        assertThat(store.read("best2").orElseThrow()).asString(UTF_8).isEqualTo("new");
    }

    @ParameterizedTest
    @ValueSource(strings = {"files", "memory"})
    void hasOneWriterAtATime(String kind) throws IOException {
        TraceStore store = store(kind);
        TraceStore.Writer first = store.open();

        assertThatThrownBy(store::open).isInstanceOf(IOException.class).hasMessageContaining("in use");
        first.close();
        store.open().close();
    }
}

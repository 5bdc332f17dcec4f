package dev.metaharness.core.internal.journal;

import dev.metaharness.api.TraceStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads the logs that the journal points into. */
final class Logs {
    private Logs() {}

    /** Returns what stands there now, which is nothing or something else if the log was pruned to save space. */
    static Optional<String> lineAt(TraceStore store, String log, long position) {
        try (Stream<String> lines = store.lines(log, position)) {
            return lines.findFirst();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

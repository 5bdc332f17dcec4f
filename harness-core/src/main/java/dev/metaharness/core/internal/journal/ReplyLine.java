package dev.metaharness.core.internal.journal;

import dev.metaharness.api.Model;
import dev.metaharness.api.TraceStore;
import java.util.Optional;

/**
 * A model's reply as it is kept for replay.
 *
 * @param nanos the time that it took to generate
 * @param atOnce how many calls its caller had in flight meanwhile, this one included
 */
public record ReplyLine(String key, long nanos, int atOnce, Model.Reply reply) {
    static final String LOG = "private/replies.jsonl";

    /** Returns empty if the log was pruned or altered, which costs a call but not the run. */
    public static Optional<ReplyLine> read(TraceStore store, Entry.Kept kept) {
        return Logs.lineAt(store, LOG, kept.position())
                .flatMap(line -> Checksummed.read(line, ReplyLine.class))
                .filter(line -> kept.key().equals(line.key));
    }
}

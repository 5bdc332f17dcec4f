package dev.metaharness.core.internal.journal;

import org.jspecify.annotations.Nullable;

/**
 * An entry as it is stored, with the run's clock.
 *
 * @param number its place from 1, which shows a missing or repeated line; format 1 has none
 */
record JournalLine(
        Entry entry, long elapsedMillis, @Nullable Integer number) {}

/**
 * What a run stores, and the state that follows from it. The records here are the format of the run directory: a change
 * to one needs a new {@code RunFile.FORMAT} and a migration.
 */
@NullMarked
package dev.metaharness.core.internal.journal;

import org.jspecify.annotations.NullMarked;

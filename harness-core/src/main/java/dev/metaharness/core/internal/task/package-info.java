/** The three splits of a run's tasks. */
@NullMarked
package dev.metaharness.core.internal.task;

import org.jspecify.annotations.NullMarked;

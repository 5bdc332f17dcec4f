/** Statistics as pure functions: nothing here schedules, stores or draws at random without a seed. */
@NullMarked
package dev.metaharness.core.internal.stats;

import org.jspecify.annotations.NullMarked;

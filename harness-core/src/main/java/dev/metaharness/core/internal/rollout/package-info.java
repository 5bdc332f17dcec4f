/** Calls the user's code: in parallel, under deadlines, and without ever mistaking a fault for a score. */
@NullMarked
package dev.metaharness.core.internal.rollout;

import org.jspecify.annotations.NullMarked;

/** Proposers that need no model. */
@NullMarked
package dev.metaharness.core.internal.propose;

import org.jspecify.annotations.NullMarked;

/** The file and in-memory trace stores. */
@NullMarked
package dev.metaharness.core.internal.store;

import org.jspecify.annotations.NullMarked;

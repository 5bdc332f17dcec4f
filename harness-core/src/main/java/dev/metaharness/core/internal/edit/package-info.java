/** Differences between harnesses: merging them, rolling them back, checking them and applying them to a folder. */
@NullMarked
package dev.metaharness.core.internal.edit;

import org.jspecify.annotations.NullMarked;

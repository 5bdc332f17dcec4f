/**
 * The default search: check, probe, screen, gate. {@code DefaultSearch} reads as one round of it, and {@code
 * docs/search.md} gives the reasoning.
 */
@NullMarked
package dev.metaharness.core.internal.search;

import org.jspecify.annotations.NullMarked;

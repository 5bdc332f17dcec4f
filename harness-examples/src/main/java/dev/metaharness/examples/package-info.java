/** Runnable examples and benchmarks. {@code Classify} is the one to copy. */
@NullMarked
package dev.metaharness.examples;

import org.jspecify.annotations.NullMarked;

/** The outer loop, and the sealed test that ends it. */
@NullMarked
package dev.metaharness.core.internal.run;

import org.jspecify.annotations.NullMarked;

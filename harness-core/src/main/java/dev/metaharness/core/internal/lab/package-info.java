/** The paid operations that a search is made of. Each is budgeted, and recorded before it is used. */
@NullMarked
package dev.metaharness.core.internal.lab;

import org.jspecify.annotations.NullMarked;

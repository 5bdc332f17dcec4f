package dev.metaharness.core.internal.stats;

import java.util.Map;

/**
 * The difference between two harnesses on one task.
 *
 * @param signs by change: 1 if only the first harness holds it, -1 if only the second does, and absent otherwise
 */
public record Contrast(String task, boolean heldOut, Map<Integer, Integer> signs, double difference) {}

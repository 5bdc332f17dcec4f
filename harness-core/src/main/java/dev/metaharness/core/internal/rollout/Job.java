package dev.metaharness.core.internal.rollout;

import dev.metaharness.api.Harness;
import dev.metaharness.api.Task;

/** A rollout to perform. */
public record Job(Harness harness, Task task, int repeat) {}

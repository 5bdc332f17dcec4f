package dev.metaharness.core.internal.task;

import com.fasterxml.jackson.annotation.JsonValue;

/** Who may learn from a task, from least to most sealed. */
public enum Split {
    HELD_IN("held-in"),
    HELD_OUT("held-out"),
    TEST("test");

    private final String label;

    Split(String label) {
        this.label = label;
    }

    @JsonValue
    @Override
    public String toString() {
        return label;
    }
}

package dev.metaharness.eval;

import org.jspecify.annotations.Nullable;

/**
 * A task file that is unreadable, broken or ambiguous. The message is one line: the file, the line number unless the
 * whole file is at fault, and the cause.
 */
public final class TaskFileException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    TaskFileException(String message, @Nullable Throwable cause) {
        super(message.replaceAll("\\R", " "), cause);
    }
}

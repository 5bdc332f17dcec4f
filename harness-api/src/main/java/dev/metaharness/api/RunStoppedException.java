package dev.metaharness.api;

import org.jspecify.annotations.Nullable;

/**
 * A run could not go on: a bad key, an outage, a full disk, an interruption. All that it had finished is in its store,
 * and running it again once the cause is gone resumes it.
 */
public final class RunStoppedException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    /** Creates one whose message gives the {@code reason}, and says that the run can be resumed. */
    public RunStoppedException(String reason, @Nullable Throwable cause) {
        super(reason + ". Finished work is kept; run again to resume.", cause);
    }
}

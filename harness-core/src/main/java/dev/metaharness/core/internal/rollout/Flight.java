package dev.metaharness.core.internal.rollout;

import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The attempts at one job. The first to settle it, its worker or the run's thread, wins. */
final class Flight {
    /** Decides whether a failed attempt is made again, and waits until it is due. */
    interface Retrying {
        boolean waitToRetry(int attempt, Throwable failure);

        /** Hears that an exception which was not a declared fault passed on a retry. */
        void recovered();
    }

    private final Job job;
    private final long batch;
    private final AtomicBoolean settled = new AtomicBoolean();
    private volatile @Nullable LiveTrial trial;

    Flight(Job job, long batch) {
        this.job = job;
        this.batch = batch;
    }

    Job job() {
        return job;
    }

    /** Returns the number of its batch. */
    long batch() {
        return batch;
    }

    /** Returns the outcome, or null if the flight was ended meanwhile. */
    @Nullable
    Outcome fly(Evaluation evaluation, TrialMaker trials, Retrying retrying) {
        boolean unexplained = false;
        for (int attempt = 1; !settled.get(); attempt++) {
            LiveTrial current = trials.start(job);
            Outcome result = attemptOnce(evaluation, current);
            if (result instanceof Outcome.Failed failed) {
                if (evaluation.retries().doubtsReply(attempt, failed.cause())) {
                    current.tab().discardLastReply();
                }
                if (retrying.waitToRetry(attempt, failed.cause())) {
                    unexplained |= Retries.faultIn(failed.cause()).isEmpty();
                    continue;
                }
            }
            if (unexplained && result instanceof Outcome.Scored) {
                retrying.recovered();
            }
            return settled.compareAndSet(false, true) ? result : null;
        }
        return null;
    }

    private Outcome attemptOnce(Evaluation evaluation, LiveTrial current) {
        trial = current;
        try {
            return new Outcome.Scored(job, evaluation.evaluate(job, current), current.footprint());
        } catch (Throwable failure) {
            return new Outcome.Failed(job, failure, current.footprint());
        } finally {
            trial = null;
        }
    }

    /** Returns the attempt that is under way, if one is. */
    @Nullable
    LiveTrial trial() {
        return trial;
    }

    /** Makes whatever the evaluator still returns count for nothing. Returns false if it is too late for that. */
    boolean end() {
        LiveTrial abandoned = trial;
        boolean ended = settled.compareAndSet(false, true);
        if (ended && abandoned != null) {
            abandoned.tab().close();
        }
        return ended;
    }
}

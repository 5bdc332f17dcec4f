package dev.metaharness.core.internal.lab;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Stopwatch;
import dev.metaharness.api.Proposal;
import dev.metaharness.api.RunStoppedException;
import dev.metaharness.core.internal.rollout.Retries;
import dev.metaharness.core.internal.rollout.Workers;
import dev.metaharness.core.internal.workspace.Waiting;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;

/** Makes a call of the proposer, with its retries. Thread-safe. */
final class Consultation {
    private static final int ATTEMPTS_WITHOUT_A_FAULT = 3;

    /** What the proposer offered, and whether the budget cut it short. */
    record Answer(List<Proposal> proposals, boolean starved) {}

    private final Settings settings;
    private final double millisAtStart;
    private final Stopwatch clock = Stopwatch.createStarted();
    private final Workers workers;

    /** Takes the time that the budget has left for searching. */
    Consultation(Settings settings, double millisLeft, Workers workers) {
        this.settings = settings;
        this.millisAtStart = millisLeft;
        this.workers = workers;
    }

    /** Takes what makes a briefing for an attempt that may last so long. */
    Answer ask(Function<Duration, Briefing> briefings) {
        for (int attempt = 1; ; attempt++) {
            requireTime();
            Duration timeout = withinBudget(settings.proposing().timeout(), 1);
            try (Briefing briefing = briefings.apply(timeout)) {
                try {
                    return new Answer(workers.call(() -> propose(briefing), timeout), briefing.isStarved());
                } catch (ExecutionException e) {
                    if (briefing.isStarved()) {
                        return new Answer(List.of(), true);
                    }
                    waitToRetry(attempt, requireNonNull(e.getCause()), briefing);
                }
            } catch (TimeoutException e) {
                requireTime();
                throw new RunStoppedException(
                        "The proposer did not answer within its proposerTimeout of "
                                + settings.proposing().timeout(),
                        null);
            }
        }
    }

    private List<Proposal> propose(Briefing briefing) throws Exception {
        return List.copyOf(requireNonNull(
                settings.proposing().proposer().propose(briefing), "It returned null instead of a list"));
    }

    private void waitToRetry(int attempt, Throwable failure, Briefing briefing) {
        if (failure instanceof Waiting waiting) {
            throw waiting;
        }
        briefing.record("failure", settings.secrets().describe(failure));
        Retries retries = settings.evaluation().retries();
        if (!Retries.isPassing(failure) || retries.doubtsReply(attempt, failure)) {
            briefing.discardLastReply();
        }
        int attempts = Retries.faultIn(failure).isPresent()
                ? retries.attempts()
                : Math.min(retries.attempts(), ATTEMPTS_WITHOUT_A_FAULT);
        if (Retries.isFatal(failure) || attempt >= attempts) {
            throw new RunStoppedException(
                    "The proposer failed: " + settings.secrets().describe(failure),
                    settings.secrets().safeCause(failure));
        }
        Workers.pause(withinBudget(retries.pauseAfter(attempt, failure), 0));
    }

    private Duration withinBudget(Duration wanted, int spareMillis) {
        return Duration.ofMillis((long) Math.min((double) wanted.toMillis(), Math.max(0, millisLeft()) + spareMillis));
    }

    private double millisLeft() {
        return millisAtStart - (double) clock.elapsed().toMillis();
    }

    private void requireTime() {
        if (millisLeft() <= 0) {
            throw new OutOfBudget("the time budget is spent");
        }
    }
}

package dev.metaharness.core.internal.rollout;

import com.google.common.base.Ascii;
import dev.metaharness.api.Rollout;
import dev.metaharness.api.Trial;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** One attempt at a rollout: its clock and its trace. */
final class LiveTrial implements Trial {
    private static final int MAX_TRACE_CHARS = 4_000_000;
    // Counted for each step, so that a flood of empty steps is bounded too.
    private static final int STEP_OVERHEAD = 20;

    private final int repeat;
    private final long seed;
    private final Duration timeout;
    private final Secrets secrets;
    private final long startNanos = System.nanoTime();
    private final AtomicLong throttledNanos = new AtomicLong();
    private final List<Rollout.Step> steps = new ArrayList<>();
    private int room = MAX_TRACE_CHARS;

    LiveTrial(int repeat, long seed, Duration timeout, Secrets secrets) {
        this.repeat = repeat;
        this.seed = seed;
        this.timeout = timeout;
        this.secrets = secrets;
    }

    @Override
    public int repeat() {
        return repeat;
    }

    @Override
    public long seed() {
        return seed;
    }

    @Override
    public Instant deadline() {
        return Instant.now().plusNanos(nanosLeft());
    }

    @Override
    public synchronized void record(String kind, String text) {
        if (room <= 0) {
            return;
        }
        // Redacted before it is cut, or half a key could get through.
        String clean = secrets.redact(String.valueOf(text));
        steps.add(new Rollout.Step(secrets.redact(kind), Ascii.truncate(clean, room, "")));
        room -= Math.min(room, clean.length() + kind.length() + STEP_OVERHEAD);
        if (room <= 0) {
            steps.add(new Rollout.Step("cut", "The trace was cut here, at " + MAX_TRACE_CHARS + " characters."));
        }
    }

    @Override
    public void throttled(Duration wait) {
        throttledNanos.addAndGet(Math.max(0, wait.toNanos()));
    }

    long nanosLeft() {
        return timeout.toNanos() - ownNanos();
    }

    double millis() {
        return Math.round(Math.max(0, ownNanos()) / 1e3) / 1e3;
    }

    synchronized List<Rollout.Step> trace() {
        return List.copyOf(steps);
    }

    private long ownNanos() {
        return System.nanoTime() - startNanos - throttledNanos.get();
    }
}

package dev.metaharness.eval.internal.temporal;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import dev.metaharness.api.Usage;
import io.temporal.activity.ActivityExecutionContext;
import io.temporal.activity.DynamicActivity;
import io.temporal.common.converter.EncodedValues;
import io.temporal.failure.ApplicationFailure;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/** The worker's side: runs an order on a thread of its own, while this one keeps the heartbeat and the deadline. */
public record Activity(Host host, Post post, ExecutorService threads) implements DynamicActivity {
    private static final long LOOK_EVERY_MILLIS = 200;
    private static final Duration LONGEST_RETRY_AFTER = Duration.ofMinutes(15);

    @Override
    public byte[] execute(EncodedValues input) {
        ActivityExecutionContext context = io.temporal.activity.Activity.getExecutionContext();
        // Heartbeats carry what has been paid, so that an attempt that failed, or whose worker died, is still counted.
        Usage earlier = context.getHeartbeatDetails(byte[].class)
                .map(bytes -> Wire.decode(bytes, Usage.class))
                .orElse(Usage.NONE);
        Host.Job job = host.job(Wire.decode(input.get(0, byte[].class), Order.class));
        Supplier<Usage> paid = () -> earlier.plus(job.paid());
        Runnable heartbeat = () -> context.heartbeat(Wire.encode(paid.get()));

        Answer answer = work(job, heartbeat);
        if (answer.kind() == Answer.Kind.TEMPORARY_FAULT && context.getInfo().getAttempt() < Wire.ATTEMPTS) {
            heartbeat.run();
            Duration delay = Comparators.min(job.retryAfter(), LONGEST_RETRY_AFTER);
            throw ApplicationFailure.newFailureWithCauseAndDelay(
                    answer.text(), "Fault", null, delay.isZero() ? null : delay);
        }
        try {
            // A long trace can take longer to send than a heartbeat may be missed.
            return conclude(answer, watch(() -> post.send(answer.paying(paid.get())), Optional::empty, heartbeat));
        } catch (ExecutionException e) {
            Answer unsent = host.unsent(requireNonNull(e.getCause())).paying(paid.get());
            return conclude(unsent, post.send(unsent));
        }
    }

    private static byte[] conclude(Answer answer, Parcel sent) {
        byte[] parcel = Wire.encode(sent);
        if (answer.isFailure()) {
            // A failed workflow frees its id for the run's next attempt.
            throw ApplicationFailure.newNonRetryableFailure(answer.kind().name(), Wire.FAILED, (Object) parcel);
        }
        return parcel;
    }

    private Answer work(Host.Job job, Runnable heartbeat) {
        try {
            return watch(job::run, job::overdue, heartbeat);
        } catch (ExecutionException e) {
            throw ApplicationFailure.newFailure("The worker could not fetch its order: " + host.describe(e), "Fault");
        } finally {
            job.abandon();
        }
    }

    /** Returns what a step gives, or what there is {@code instead} before it has ended. */
    private <T> T watch(Callable<T> step, Supplier<Optional<T>> instead, Runnable heartbeat) throws ExecutionException {
        Future<T> result = threads.submit(step);
        try {
            while (true) {
                try {
                    return result.get(LOOK_EVERY_MILLIS, TimeUnit.MILLISECONDS);
                } catch (TimeoutException running) {
                    Optional<T> early = instead.get();
                    if (early.isPresent()) {
                        return early.get();
                    }
                    heartbeat.run();
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw ApplicationFailure.newFailure("The worker is stopping", "Fault");
        } finally {
            result.cancel(true);
        }
    }
}

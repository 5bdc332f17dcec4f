package dev.metaharness.core.internal.rollout;

import static java.util.stream.Collectors.toCollection;

import com.google.common.base.Ascii;
import com.google.common.base.Throwables;
import dev.metaharness.api.Rollout;
import dev.metaharness.api.RunStoppedException;
import dev.metaharness.api.Score;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Performs batches of rollouts, and finds out whose doing each failure is.
 *
 * <p>A job that keeps failing becomes a suspect. Suspects are tried again one at a time, so that load is not the cause,
 * between two runs of a control: a rollout that is known to work. Only if both controls pass is the failure the job's
 * own, and then an exception or time-out is a crash and a declared fault is left out. If a control cannot be made to
 * pass, there is an outage, and the run stops without having recorded any suspect.
 */
public final class Runner {
    private static final int SUSPECTS_PER_DIAGNOSIS = 32;
    private static final int TRIES_FOR_A_FIRST_SCORE = 12;
    private static final int MAX_STACK_CHARS = 8_000;

    /** Where results go. Called on the run's thread. */
    public interface Recorder {
        void scored(Outcome.Scored outcome);

        void leftOut(Job job, String cause);

        /** Throws if the budget has no room for a control rollout. */
        void reserveControl();

        void controlPassed();

        /** Throws if the time is up. */
        void checkTime();
    }

    private final Evaluation evaluation;
    private final Workers workers;
    private final Recorder recorder;
    private final AtomicBoolean exceptionsComeAndGo = new AtomicBoolean();
    private @Nullable Job control;
    private boolean evaluatorWorks;

    /** Takes a job that is known to work, if the run has had one. */
    public Runner(Evaluation evaluation, Workers workers, Recorder recorder, @Nullable Job control) {
        this.evaluation = evaluation;
        this.workers = workers;
        this.recorder = recorder;
        this.control = control;
    }

    /**
     * Gives the recorder exactly one result for each job.
     *
     * @throws RunStoppedException on a fatal fault, an outage, an interrupt or more than {@code maxLeftOut} faults
     */
    public void run(Collection<Job> jobs, int maxLeftOut) {
        Queue<Job> queue = new ArrayDeque<>(jobs);
        List<Outcome.Failed> faults = new ArrayList<>();
        while (!queue.isEmpty()) {
            List<Outcome.Failed> suspects = new ArrayList<>();
            pass(queue, () -> slots(suspects), this::ordinaryPatience, this::record, suspects);
            for (Outcome.Failed own : diagnose(suspects)) {
                if (isFault(own)) {
                    faults.add(own);
                } else {
                    recorder.scored(crash(own));
                }
            }
            if (faults.size() > maxLeftOut) {
                throw stop(
                        faults.size() + " of " + jobs.size() + " rollouts kept ending in faults, too many to leave out",
                        faults.get(0));
            }
        }
        faults.forEach(
                fault -> recorder.leftOut(fault.job(), evaluation.secrets().describe(fault.cause())));
    }

    /** One job goes first and alone, so that a bad key or a wrong model name costs one call. */
    private int slots(List<Outcome.Failed> suspects) {
        long faults = suspects.stream().filter(Runner::isFault).count();
        if (!evaluatorWorks) {
            return suspects.size() < (control == null ? TRIES_FOR_A_FIRST_SCORE : 1) && faults < 2 ? 1 : 0;
        }
        return suspects.size() < SUSPECTS_PER_DIAGNOSIS && faults < evaluation.parallelism()
                ? evaluation.parallelism()
                : 0;
    }

    private void record(Outcome.Scored outcome) {
        evaluatorWorks = true;
        if (control == null && !outcome.score().crashed()) {
            control = outcome.job();
        }
        recorder.scored(outcome);
    }

    /** Returns the suspects whose failure is their own, having recorded those that recovered. */
    private List<Outcome.Failed> diagnose(List<Outcome.Failed> suspects) {
        List<Outcome.Failed> open = suspects;
        for (int round = 1; !open.isEmpty(); round++) {
            if (control == null) {
                throw stop("No rollout has worked yet, so the evaluator or the seed needs a look", open.get(0));
            }
            Optional<Outcome.Failed> outage = runControl(control, this::fullPatience);
            if (outage.isPresent() || round > evaluation.retries().attempts()) {
                throw stop("The evaluator fails on a rollout that worked before", outage.orElse(open.get(0)));
            }
            // A time-out has had its whole deadline, and is too dear to repeat.
            List<Outcome.Failed> still = open.stream().filter(Runner::isOverdue).collect(toCollection(ArrayList::new));
            Queue<Job> again = open.stream()
                    .filter(failed -> !isOverdue(failed))
                    .map(Outcome::job)
                    .collect(toCollection(ArrayDeque::new));
            pass(again, () -> 1, this::lastPatience, this::record, still);
            if (still.stream().allMatch(Runner::isOverdue)
                    || runControl(control, (attempt, failure) -> Optional.empty())
                            .isEmpty()) {
                return still;
            }
            open = still;
        }
        return List.of();
    }

    private Optional<Outcome.Failed> runControl(Job job, Pass.Patience patience) {
        recorder.reserveControl();
        List<Outcome.Failed> failures = new ArrayList<>();
        pass(new ArrayDeque<>(List.of(job)), () -> 1, patience, passed -> recorder.controlPassed(), failures);
        evaluatorWorks |= failures.isEmpty();
        return failures.stream().findFirst();
    }

    private void pass(
            Queue<Job> jobs,
            IntSupplier slots,
            Pass.Patience patience,
            Consumer<Outcome.Scored> scored,
            List<Outcome.Failed> failures) {
        List<Outcome.Failed> fatal = new ArrayList<>();
        Consumer<Outcome> sink = outcome -> {
            if (outcome instanceof Outcome.Failed failed) {
                (Retries.isFatal(failed.cause()) ? fatal : failures).add(failed);
            } else {
                scored.accept((Outcome.Scored) outcome);
            }
        };
        new Pass(evaluation, workers, patience, () -> exceptionsComeAndGo.set(true))
                .run(jobs, () -> fatal.isEmpty() ? slots.getAsInt() : 0, sink, recorder::checkTime);
        if (!fatal.isEmpty()) {
            throw stop("The evaluator cannot go on", fatal.get(0));
        }
    }

    /** A declared fault is waited out. Any other exception is most often a crash, and gets one quick retry. */
    private Optional<Duration> ordinaryPatience(int attempt, Throwable failure) {
        if (Retries.faultIn(failure).isPresent()) {
            return fullPatience(attempt, failure);
        }
        return attempt == 1 ? Optional.of(Duration.ZERO) : Optional.empty();
    }

    private Optional<Duration> fullPatience(int attempt, Throwable failure) {
        Retries retries = evaluation.retries();
        return attempt < retries.attempts() ? Optional.of(retries.pauseAfter(attempt, failure)) : Optional.empty();
    }

    /** Once an evaluator is known to throw at random, three failures in a row no longer prove much. */
    private Optional<Duration> lastPatience(int attempt, Throwable failure) {
        if (Retries.faultIn(failure).isPresent()) {
            return fullPatience(attempt, failure);
        }
        return exceptionsComeAndGo.get() && attempt < evaluation.retries().attempts()
                ? Optional.of(Duration.ZERO)
                : Optional.empty();
    }

    private Outcome.Scored crash(Outcome.Failed failed) {
        Secrets secrets = evaluation.secrets();
        List<Rollout.Step> trace = new ArrayList<>(failed.trace());
        trace.add(new Rollout.Step(
                "crash",
                Ascii.truncate(
                        secrets.redact(Throwables.getStackTraceAsString(failed.cause())), MAX_STACK_CHARS, "...")));
        return new Outcome.Scored(failed.job(), Score.crash(secrets.describe(failed.cause())), trace, failed.millis());
    }

    private RunStoppedException stop(String reason, Outcome.Failed failed) {
        Secrets secrets = evaluation.secrets();
        return new RunStoppedException(
                reason + ": on task " + failed.job().task().id() + ", " + secrets.describe(failed.cause()),
                secrets.safeCause(failed.cause()));
    }

    private static boolean isFault(Outcome.Failed failed) {
        return Retries.faultIn(failed.cause()).isPresent();
    }

    private static boolean isOverdue(Outcome.Failed failed) {
        return failed.cause() instanceof Pass.Overdue;
    }
}

package dev.metaharness.core.internal.rollout;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Suppliers;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.hash.Hashing;
import com.google.common.util.concurrent.Striped;
import dev.metaharness.api.Fault;
import dev.metaharness.api.Harness;
import dev.metaharness.api.HarnessFile;
import dev.metaharness.api.Objective;
import dev.metaharness.api.Trial;
import dev.metaharness.core.internal.journal.Entry;
import dev.metaharness.core.internal.journal.Journal;
import dev.metaharness.core.internal.journal.Overflow;
import dev.metaharness.core.internal.meter.Meter;
import dev.metaharness.core.internal.meter.Tab;
import dev.metaharness.core.internal.stats.Seeds;
import dev.metaharness.core.internal.task.TaskSets;
import java.io.UncheckedIOException;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import java.util.function.Supplier;

/** Starts the trials of one run, and keeps what each harness learns in them. Thread-safe. */
public final class TrialMaker {
    private static final int STATES_AT_HAND = 16;

    private final Evaluation evaluation;
    private final TaskSets tasks;
    private final Meter meter;
    private final Journal journal;
    private final Striped<Lock> learning = Striped.lazyWeakLock(1 << 16);
    private final Cache<Harness, String> states = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumSize(STATES_AT_HAND)
            .build();

    public TrialMaker(Evaluation evaluation, TaskSets tasks, Meter meter, Journal journal) {
        this.evaluation = evaluation;
        this.tasks = tasks;
        this.meter = meter;
        this.journal = journal;
    }

    LiveTrial start(Job job) {
        Optional<String> scope = job.draw().isPresent()
                ? Optional.of(
                        "draw " + job.draw().getAsInt() + " of " + job.task().id())
                : Optional.empty();
        Tab tab = evaluation.objectives().contains(Objective.LATENCY)
                ? meter.openTimed(scope)
                : meter.open(Entry.Payer.ROLLOUT, scope);
        return new LiveTrial(
                new LiveTrial.Place(
                        Suppliers.memoize(() -> idOf(job)),
                        Trial.Split.valueOf(tasks.splitOf(job.task()).name()),
                        job.repeat(),
                        Seeds.ofTrial(evaluation.seed(), job.task().id(), job.repeat()),
                        evaluation.objectives()),
                evaluation.timeout(),
                new Trace(evaluation.secrets(), overflowOf(job)),
                tab,
                learner -> learned(job.harness(), learner, tab));
    }

    /** Each attempt has a log of its own, in the history only if its task is held in. */
    private Function<Overflow.Piece, String> overflowOf(Job job) {
        String folder = tasks.isHeldIn(job.task().id()) ? "history" : "private";
        Supplier<String> log = Suppliers.memoize(() -> folder + "/long-traces/" + UUID.randomUUID() + ".jsonl");
        return piece -> {
            try {
                journal.append(piece, log.get());
                return log.get();
            } catch (UncheckedIOException e) {
                throw Fault.fatal("its trace cannot be stored", e);
            }
        };
    }

    /** A job that shares nothing, such as a control, must really run, and so gets a name that nothing has had. */
    private String idOf(Job job) {
        return id(
                job.harness(),
                job.draw().isPresent()
                        ? job.repeat() + " of " + job.task()
                        : UUID.randomUUID().toString());
    }

    private String id(Harness harness, String what) {
        return journal.state().run().id() + "-" + Hashing.murmur3_128().hashUnencodedChars(harness.id() + what);
    }

    private String learned(Harness harness, Trial.Learner learner, Tab asking) throws Exception {
        Lock lock = learning.get(harness);
        lock.lockInterruptibly();
        try {
            String state = states.getIfPresent(harness);
            if (state == null) {
                Optional<String> stored = stored(harness);
                state = stored.isPresent() ? stored.get() : store(harness, learn(harness, learner, asking));
                states.put(harness, state);
            }
            return state;
        } finally {
            lock.unlock();
        }
    }

    /** All harnesses learn in one scope, so that a child which learns as its parent did pays nothing for it. */
    private String learn(Harness harness, Trial.Learner learner, Tab asking) throws Exception {
        return evaluation.learn(
                learner, id(harness, "learning"), meter.open(Entry.Payer.ROLLOUT, Optional.of("learning")), asking);
    }

    private Optional<String> stored(Harness harness) {
        try {
            return journal.state().learned(harness, journal.store()).map(file -> new String(file.bytes(), UTF_8));
        } catch (UncheckedIOException | IllegalStateException e) {
            throw Fault.fatal("what a harness has learnt cannot be read", e);
        }
    }

    private String store(Harness harness, String state) {
        try {
            journal.appendLearned(harness, HarnessFile.of(state));
            return state;
        } catch (UncheckedIOException e) {
            throw Fault.fatal("what a harness has learnt cannot be stored", e);
        }
    }
}

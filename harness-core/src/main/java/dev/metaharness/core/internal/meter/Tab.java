package dev.metaharness.core.internal.meter;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Comparator.comparing;

import com.google.common.base.Throwables;
import com.google.common.hash.Hashing;
import dev.metaharness.api.Fault;
import dev.metaharness.api.Model;
import dev.metaharness.api.Usage;
import dev.metaharness.core.internal.journal.Amount;
import dev.metaharness.core.internal.journal.Json;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import okhttp3.Request;
import org.jspecify.annotations.Nullable;

/** The model calls of one attempt at a rollout or a proposal. Thread-safe. */
public final class Tab {
    /** Hears of the calls made through a metered model. */
    public interface Listener {
        default void asking(Model.Request request) {}

        /** Takes the call's {@code key}, which is the same wherever the call could be replayed. */
        void answered(String key, Model.Request request, Model.Reply reply);
    }

    private record Answered(String key, Model.Reply reply) {}

    private final Meter meter;
    private final Caller caller;
    private final Optional<String> scope;
    private final Set<String> keysInUse = new HashSet<>();
    private final Map<String, Fault> unresolved = new LinkedHashMap<>();
    private Usage usage = Usage.NONE;
    private volatile @Nullable Answered last;
    private boolean used;
    private volatile Runnable expected = () -> {};

    Tab(Meter meter, Caller caller, Optional<String> scope) {
        this.meter = meter;
        this.caller = caller;
        this.scope = scope;
    }

    public Model metered(Model model, Listener listener) {
        return new Metered(this, model instanceof Metered twice ? twice.model : model, listener);
    }

    private Model.Reply call(Model model, Model.Request request, Listener listener) throws InterruptedException {
        checkState(caller.isActive(), "This model was given for a rollout or proposal that has ended");
        if (!caller.enter()) {
            // One metered model is wrapped in another, and the outer call pays for both.
            return model.call(request);
        }
        try {
            return callOnce(model, request, listener);
        } finally {
            caller.leave();
        }
    }

    private Model.Reply callOnce(Model model, Model.Request request, Listener listener) throws InterruptedException {
        forgetCharge();
        listener.asking(request);
        String key = claimKey(model.profile(), request);
        try {
            Model.Reply reply = scope.isPresent()
                    ? meter.replayOrPay(key, model, request, caller)
                    : meter.pay(null, model, request, caller);
            answered(key, reply);
            listener.answered(key, request, reply);
            return reply;
        } catch (RuntimeException failure) {
            failed(key, failure);
            throw failure;
        }
    }

    /** A request that is made twice is sampled twice, so each occurrence has a key of its own. */
    private String claimKey(Model.Profile profile, Model.Request request) {
        String identity =
                Json.line(List.of(scope, profile.name(), profile.settings(), profile.maxOutputTokens(), request));
        String hash = Hashing.sha256().hashUnencodedChars(identity).toString().substring(0, 32);
        synchronized (this) {
            int occurrence = 0;
            while (!keysInUse.add(hash + "-" + occurrence)) {
                occurrence++;
            }
            return hash + "-" + occurrence;
        }
    }

    private synchronized void answered(String key, Model.Reply reply) {
        unresolved.remove(key);
        usage = usage.plus(reply.usage());
        used = true;
        last = new Answered(key, reply);
    }

    private synchronized void failed(String key, RuntimeException failure) {
        keysInUse.remove(key);
        Throwables.getCausalChain(failure).stream()
                .filter(Fault.class::isInstance)
                .findFirst()
                .ifPresent(fault -> unresolved.put(key, (Fault) fault));
    }

    /** Counts what was spent some other way, and throws if there is no room for more. */
    public void charge(Usage spent) {
        try {
            meter.charge(spent, caller);
        } catch (Fault fault) {
            failed("charge", fault);
            throw fault;
        }
    }

    /** Sets aside what rollouts have tended to spend some other way, and throws if that does not fit. */
    public void expectCharge() throws InterruptedException {
        expected = meter.expectCharge(caller);
    }

    /** Gives that back. A call that is metered sets its own funds aside, and would otherwise wait for these. */
    public void forgetCharge() {
        expected.run();
    }

    /** Counts what a rollout spent some other way. Its result is paid for, so it is the next rollout that is refused. */
    public synchronized void chargeRollout(Usage spent) {
        usage = usage.plus(spent);
        used = true;
        try {
            meter.chargeRollout(spent, caller);
        } catch (Fault fault) {
            failed("charge", fault);
            throw fault;
        } finally {
            forgetCharge();
        }
    }

    /** Keeps all but a share of what is left out of this tab's reach. */
    public void limitTo(double share) {
        meter.limitTo(share, caller);
    }

    public Amount unspent() {
        return meter.unspent(caller);
    }

    /** Takes over the fault of a tab that was opened on this one's behalf. */
    public void inheritFault(Tab other) {
        other.unresolvedFault().ifPresent(fault -> failed("inherited", fault));
    }

    /** Makes another tab's last reply the one that {@link #discardLastReply} forgets. */
    public void inheritLastReply(Tab other) {
        last = other.last;
    }

    /** Returns the gravest fault of a call that never succeeded, whether or not the caller caught it. */
    public synchronized Optional<Fault> unresolvedFault() {
        return unresolved.isEmpty()
                ? Optional.empty()
                : Optional.of(Collections.min(unresolved.values(), comparing(Fault::retryable)));
    }

    /** After the caller has found fault with what it was told, makes sure that a retry is told something new. */
    public synchronized void discardLastReply() {
        Answered bad = last;
        if (bad != null && unresolved.isEmpty()) {
            meter.discard(bad.key, bad.reply);
        }
    }

    /** Returns what all the answered calls cost, or would have without replay; empty if there were none. */
    public synchronized Optional<Usage> usage() {
        return used ? Optional.of(usage) : Optional.empty();
    }

    /** Returns the time spent waiting for others, less that which replay saved. */
    public long excusedNanos() {
        return caller.excusedNanos();
    }

    /** Refuses further calls, so that code that outlives its deadline spends nothing more. */
    public void close() {
        caller.end();
        forgetCharge();
    }

    private record Metered(Tab tab, Model model, Listener listener) implements Model {
        @Override
        public Profile profile() {
            return model.profile();
        }

        @Override
        public Reply call(Request request) throws InterruptedException {
            return tab.call(model, request, listener);
        }

        @Override
        public String toString() {
            return "Metered " + model.profile().name();
        }
    }
}

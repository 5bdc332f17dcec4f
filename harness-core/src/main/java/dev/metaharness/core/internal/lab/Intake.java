package dev.metaharness.core.internal.lab;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import dev.metaharness.api.Candidate;
import dev.metaharness.api.ChangeManifest;
import dev.metaharness.api.Harness;
import dev.metaharness.api.Proposal;
import dev.metaharness.api.ProposalContext;
import dev.metaharness.api.RunEvent;
import dev.metaharness.api.RunStoppedException;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.journal.Entry;
import dev.metaharness.core.internal.journal.History;
import dev.metaharness.core.internal.journal.Journal;
import dev.metaharness.core.internal.journal.NewCandidate;
import dev.metaharness.core.internal.journal.Views;
import dev.metaharness.core.internal.rollout.Retries;
import dev.metaharness.core.internal.rollout.Secrets;
import dev.metaharness.core.internal.rollout.Workers;
import dev.metaharness.core.internal.task.Split;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/** Calls the proposer, checks what it returns, and enters all of it in the history, rejections included. */
public final class Intake {
    private static final int ATTEMPTS_WITHOUT_A_FAULT = 3;

    private final Settings settings;
    private final Journal journal;
    private final History history;
    private final Ledger ledger;
    private final Checks checks;
    private final Views views;
    private final Listeners listeners;
    private final Workers workers;
    private final List<Task> heldIn;

    public Intake(
            Settings settings,
            Journal journal,
            Ledger ledger,
            Checks checks,
            Views views,
            Listeners listeners,
            Workers workers) {
        this.settings = settings;
        this.journal = journal;
        this.history = journal.state().history();
        this.ledger = ledger;
        this.checks = checks;
        this.views = views;
        this.listeners = listeners;
        this.workers = workers;
        this.heldIn = settings.tasks().get(Split.HELD_IN).stream()
                .map(settings.secrets()::redact)
                .toList();
    }

    /** Makes one call of the proposer, and records it. */
    void call(int wanted) {
        List<Proposal> proposals = ask(new Briefing(settings, journal, heldIn, wanted));
        int charged = (int) Math.min(proposals.size(), ledger.proposalsLeft());
        List<NewCandidate> entries = new ArrayList<>();
        Map<Harness, String> siblings = new HashMap<>();
        for (Proposal proposal : proposals) {
            entries.add(
                    admit(proposal, History.idAt(history.size() + entries.size()), entries.size() < charged, siblings));
        }
        journal.append(new Entry.Proposed(entries, charged));
        for (NewCandidate entry : entries) {
            Candidate candidate = history.get(entry.id());
            views.writeCandidate(candidate);
            if (entry.invalid() != null) {
                listeners.tell(new RunEvent.Decided(candidate));
            }
        }
    }

    /** Returns the candidate for a harness that the search put together, entering it if it is new. */
    Candidate enter(Version version) {
        return history.withHarness(version.harness()).orElseGet(() -> {
            Candidate parent = journal.state().champion();
            String id = History.idAt(history.size());
            journal.append(new Entry.Merged(new NewCandidate(
                    id,
                    parent.id(),
                    version.changes(),
                    journal.saveFiles(parent.harness(), version.harness()),
                    null,
                    null)));
            views.writeCandidate(history.get(id));
            return history.get(id);
        });
    }

    private List<Proposal> ask(ProposalContext context) {
        Retries retries = settings.evaluation().retries();
        for (int attempt = 1; ; attempt++) {
            ledger.requireTime();
            long millis = (long) Math.min((double) settings.proposerTimeout().toMillis(), ledger.millisLeft() + 1);
            try {
                return workers.call(
                        () -> List.copyOf(requireNonNull(
                                settings.proposer().propose(context), "It returned null instead of a list")),
                        Duration.ofMillis(millis));
            } catch (TimeoutException e) {
                ledger.requireTime();
                throw new RunStoppedException(
                        "The proposer did not answer within its proposerTimeout of " + settings.proposerTimeout(),
                        null);
            } catch (ExecutionException e) {
                Throwable failure = requireNonNull(e.getCause());
                int attempts = Retries.faultIn(failure).isPresent()
                        ? retries.attempts()
                        : Math.min(retries.attempts(), ATTEMPTS_WITHOUT_A_FAULT);
                if (Retries.isFatal(failure) || attempt >= attempts) {
                    throw new RunStoppedException(
                            "The proposer failed: " + settings.secrets().describe(failure),
                            settings.secrets().safeCause(failure));
                }
                Workers.pause(Duration.ofMillis((long) Math.min(
                        (double) retries.pauseAfter(attempt, failure).toMillis(), Math.max(0, ledger.millisLeft()))));
            }
        }
    }

    private NewCandidate admit(Proposal proposal, String id, boolean charged, Map<Harness, String> siblings) {
        Optional<Candidate> named = proposal.parent().isEmpty()
                ? Optional.of(journal.state().champion())
                : history.find(proposal.parent().get());
        Candidate parent = named.orElse(journal.state().champion());
        Harness before = parent.harness();
        Harness after = before;
        Optional<String> problem;
        try {
            checkArgument(
                    named.isPresent(),
                    "there is no candidate '%s' to build on",
                    proposal.parent().orElse(""));
            after = proposal.applyTo(before);
            problem = checks.unwritable(before, after);
        } catch (IllegalArgumentException doesNotApply) {
            problem = Optional.of(String.valueOf(doesNotApply.getMessage()));
        }
        Harness stored = problem.isPresent() ? before : after;
        problem = problem.or(() -> charged ? Optional.empty() : Optional.of("it is beyond the budget's proposals"))
                .or(() -> repetition(before, stored, siblings))
                .or(() -> checks.problem(history.lastValid(parent).harness(), stored));
        if (problem.isEmpty()) {
            siblings.put(stored, id);
        }
        List<String> changes = Stream.concat(history.lastValid(parent).changes().stream(), Stream.of(id))
                .toList();
        return new NewCandidate(
                id,
                parent.id(),
                changes,
                journal.saveFiles(before, stored),
                manifest(proposal.manifest(), before.differences(stored)),
                problem.map(settings.secrets()::redact).orElse(null));
    }

    private Optional<String> repetition(Harness parent, Harness child, Map<Harness, String> siblings) {
        if (child.equals(parent)) {
            return Optional.of("it changes nothing");
        }
        return history.withHarness(child)
                .map(Candidate::id)
                .or(() -> Optional.ofNullable(siblings.get(child)))
                .map(id -> "it is a duplicate of " + id);
    }

    private NewCandidate.Manifest manifest(ChangeManifest claim, Set<String> files) {
        Secrets secrets = settings.secrets();
        String component = claim.component().isEmpty()
                ? files.stream()
                        .flatMap(path -> settings.surface().componentOf(path).stream())
                        .distinct()
                        .collect(joining(", "))
                : claim.component();
        return new NewCandidate.Manifest(
                secrets.redact(claim.hypothesis()),
                secrets.redact(claim.evidence()),
                secrets.redact(claim.rootCause()),
                secrets.redact(component),
                Lists.transform(claim.predictedFixes(), secrets::redact),
                Lists.transform(claim.atRisk(), secrets::redact));
    }
}

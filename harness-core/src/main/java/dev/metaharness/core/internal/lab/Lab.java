package dev.metaharness.core.internal.lab;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.metaharness.api.Candidate;
import dev.metaharness.api.Decision;
import dev.metaharness.api.Harness;
import dev.metaharness.api.Objective;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.journal.Entry;
import dev.metaharness.core.internal.journal.History;
import dev.metaharness.core.internal.journal.Json;
import dev.metaharness.core.internal.journal.NewCandidate;
import dev.metaharness.core.internal.journal.RunState;
import dev.metaharness.core.internal.stats.Seeds;
import dev.metaharness.core.internal.task.Split;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;

/**
 * All that a search can see and do in one round. The test split is not part of it.
 *
 * <p>A round that was cut short is played again from its start, and gets the same answers here without paying again.
 * So a search must take all its randomness from {@link #random} and all its memory from {@link #notes}.
 */
public final class Lab {
    private static final int FAULTS_ALWAYS_BORNE = 4;
    private static final double MOST_LEFT_OUT = 0.2;

    /** Two harnesses to run on one task, under the same repeat number. */
    public record Matchup(Version left, Version right, Task task) {}

    /** A matchup in which both sides were scored. */
    public record Pair(Matchup matchup, Entry.Scored left, Entry.Scored right) {
        public double difference() {
            return left.score() - right.score();
        }

        public OptionalDouble costDifference(Objective objective) {
            OptionalDouble first = Bench.cost(objective, matchup.left.harness(), left);
            OptionalDouble second = Bench.cost(objective, matchup.right.harness(), right);
            return first.isPresent() && second.isPresent()
                    ? OptionalDouble.of(first.getAsDouble() - second.getAsDouble())
                    : OptionalDouble.empty();
        }
    }

    /** One harness to run on one task. */
    public record Solo(Version version, Task task) {}

    private final Settings settings;
    private final RunState state;
    private final Ledger ledger;
    private final Bench bench;
    private final Intake intake;
    private final Checks checks;
    private final Random random;
    private Entry.Repeatability repeatability;
    private int batches;
    private int calls;

    public Lab(Settings settings, RunState state, Ledger ledger, Bench bench, Intake intake, Checks checks) {
        this.settings = settings;
        this.state = state;
        this.ledger = ledger;
        this.bench = bench;
        this.intake = intake;
        this.checks = checks;
        this.random = Seeds.random(settings.identity().randomSeed(), "round", state.rounds());
        this.repeatability = settings.deterministic()
                ? Entry.Repeatability.EXACT
                : state.lastRound().map(Entry.RoundEnded::repeatability).orElse(Entry.Repeatability.UNKNOWN);
    }

    public Candidate champion() {
        return state.champion();
    }

    public History history() {
        return state.history();
    }

    /** Returns the valid changes that were proposed before this round, oldest first. */
    public List<Candidate> changesOfEarlierRounds() {
        Set<String> thisRound = state.callsThisRound().stream()
                .flatMap(call -> call.candidates().stream())
                .map(NewCandidate::id)
                .collect(toSet());
        return history().all().stream()
                .filter(candidate -> candidate.manifest().isPresent()
                        && candidate.decision().status() != Decision.Status.INVALID
                        && !thisRound.contains(candidate.id()))
                .toList();
    }

    public int round() {
        return state.rounds();
    }

    /** Returns what the search noted at the end of its last round. */
    public <T> Optional<T> notes(Class<T> type) {
        return state.lastRound().map(round -> Json.convert(round.notes(), type));
    }

    public Random random() {
        return random;
    }

    public List<Task> heldIn() {
        return settings.tasks().get(Split.HELD_IN);
    }

    public List<Task> heldOut() {
        return settings.tasks().get(Split.HELD_OUT);
    }

    /** Returns the held-in tasks among some ids. Other ids are passed over in silence, lest a proposer probe for them. */
    public List<Task> heldIn(List<String> ids) {
        return ids.stream()
                .filter(settings.tasks()::isHeldIn)
                .map(settings.tasks()::byId)
                .toList();
    }

    public boolean isHeldIn(Task task) {
        return settings.tasks().isHeldIn(task.id());
    }

    public List<Objective> objectives() {
        return settings.objectives();
    }

    public double acceptableLoss() {
        return settings.identity().acceptableLoss();
    }

    public int rolloutsLeft() {
        return ledger.searchRolloutsLeft(batches);
    }

    /** Returns how many rollouts the run has used so far. */
    public int rolloutsUsed() {
        return state.book().seenCount();
    }

    public int proposalsLeft() {
        int notYetReplayed = state.callsThisRound().stream()
                .skip(calls)
                .mapToInt(Entry.Proposed::charged)
                .sum();
        return (int) Math.min(Integer.MAX_VALUE, Math.min(Integer.MAX_VALUE, ledger.proposalsLeft()) + notYetReplayed);
    }

    public Entry.Repeatability repeatability() {
        return repeatability;
    }

    /** Whether no rollout is ever repeated, because it would score the same. */
    public boolean isExact() {
        return repeatability == Entry.Repeatability.EXACT;
    }

    public void found(Entry.Repeatability repeatability) {
        this.repeatability = repeatability;
    }

    /** Returns the scores seen so far of a harness on a task, oldest first. */
    public List<Entry.Scored> scores(Harness harness, Task task) {
        return state.book().scores(harness.id(), task.id());
    }

    /** Whether this round has proposer calls on record that it has not made again. They must not go to waste. */
    public boolean hasPaidProposals() {
        return calls < state.callsThisRound().size();
    }

    /** Calls the proposer once, and returns the candidates that passed the free checks. */
    public List<Candidate> propose(int wanted) {
        if (!hasPaidProposals()) {
            intake.call(wanted);
        }
        return state.callsThisRound().get(calls++).candidates().stream()
                .filter(entry -> entry.invalid() == null)
                .map(entry -> history().get(entry.id()))
                .toList();
    }

    /** Returns why a harness may not be evaluated, if so. Free. */
    public Optional<String> problem(Harness harness) {
        return checks.problem(harness);
    }

    /** Enters a merge in the history, or returns the candidate that already has its files. */
    public Candidate enter(Version version) {
        return intake.enter(version);
    }

    /** Runs each solo once more, and returns the scores in order; empty where a fault left one out. */
    public List<Optional<Entry.Scored>> run(List<Solo> solos) {
        Batch batch = new Batch();
        solos.forEach(solo -> batch.add(solo.task(), List.of(solo.version())));
        return batch.run();
    }

    /** Runs both sides of each matchup, and returns the pairs that no fault broke up. */
    public List<Pair> compare(List<Matchup> matchups) {
        Batch batch = new Batch();
        matchups.forEach(matchup -> batch.add(matchup.task(), List.of(matchup.left(), matchup.right())));
        List<Optional<Entry.Scored>> scores = batch.run();
        List<Pair> pairs = new ArrayList<>();
        for (int i = 0; i < matchups.size(); i++) {
            if (scores.get(2 * i).isPresent() && scores.get(2 * i + 1).isPresent()) {
                pairs.add(new Pair(
                        matchups.get(i),
                        scores.get(2 * i).get(),
                        scores.get(2 * i + 1).get()));
            }
        }
        return pairs;
    }

    /**
     * Numbers the rollouts of a batch: afresh, or as before where a repeat would score the same. Different matchups on
     * one task get the same number, so a harness that is in several of them runs once.
     */
    private final class Batch {
        private final List<Bench.Request> requests = new ArrayList<>();
        private final Multiset<Set<Object>> asked = HashMultiset.create();

        void add(Task task, List<Version> versions) {
            Set<Object> same = Stream.<Object>concat(
                            Stream.of(task.id()), versions.stream().map(Version::harness))
                    .collect(toSet());
            int fresh = state.book().nextRepeat(task.id()) + (isExact() ? 0 : asked.add(same, 1));
            for (Version version : versions) {
                List<Entry.Scored> earlier = isExact() ? scores(version.harness(), task) : List.of();
                requests.add(new Bench.Request(
                        version,
                        task,
                        earlier.isEmpty() ? fresh : earlier.get(0).repeat()));
            }
        }

        List<Optional<Entry.Scored>> run() {
            return bench.run(
                    requests, ++batches, Math.max(FAULTS_ALWAYS_BORNE, (int) (requests.size() * MOST_LEFT_OUT)));
        }
    }
}

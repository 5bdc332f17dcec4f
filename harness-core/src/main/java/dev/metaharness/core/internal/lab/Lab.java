package dev.metaharness.core.internal.lab;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Streams;
import dev.metaharness.api.Candidate;
import dev.metaharness.api.Decision;
import dev.metaharness.api.Harness;
import dev.metaharness.api.Objective;
import dev.metaharness.api.Rollout;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.journal.Entry;
import dev.metaharness.core.internal.journal.History;
import dev.metaharness.core.internal.journal.Json;
import dev.metaharness.core.internal.journal.RolloutId;
import dev.metaharness.core.internal.journal.RunState;
import dev.metaharness.core.internal.rollout.Runner;
import dev.metaharness.core.internal.stats.Seeds;
import dev.metaharness.core.internal.task.Split;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * All that a search can see and do in one round. The test split is not part of it.
 *
 * <p>A round that was cut short is played again from its start, and gets the same answers here without paying again.
 * So a search must take all its randomness from {@link #random} and all its memory from {@link #notes}.
 */
public final class Lab {
    private static final int FAULTS_ALWAYS_BORNE = 12;
    private static final double MOST_LEFT_OUT = 0.5;

    /** Two harnesses to run on one task, under the same repeat number. */
    public record Matchup(Version left, Version right, Task task) {}

    /** A matchup in which both sides were scored. */
    public record Pair(Matchup matchup, Entry.Scored left, Entry.Scored right) {
        /** Takes each matchup's left and right score in turn, and leaves out the pairs that a fault broke up. */
        public static List<Pair> join(List<Matchup> matchups, List<Optional<Entry.Scored>> scores) {
            List<Pair> pairs = new ArrayList<>();
            for (int i = 0; i < matchups.size(); i++) {
                Optional<Entry.Scored> left = scores.get(2 * i);
                Optional<Entry.Scored> right = scores.get(2 * i + 1);
                if (left.isPresent() && right.isPresent()) {
                    pairs.add(new Pair(matchups.get(i), left.get(), right.get()));
                }
            }
            return pairs;
        }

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

    /**
     * One harness to run on one task.
     *
     * @param shadowed a harness whose recorded model replies it is to get for as long as it asks the same, if there are any
     *     that it has not had
     */
    public record Solo(Version version, Task task, Optional<Version> shadowed) {
        public Solo(Version version, Task task) {
            this(version, task, Optional.empty());
        }
    }

    private final Settings settings;
    private final RunState state;
    private final Ledger ledger;
    private final Bench bench;
    private final Intake intake;
    private final Checks checks;
    private final Random random;
    private final RecentCost recentCost;
    private Entry.Repeatability repeatability;
    private int controls;
    private int calls;
    private int reached;

    public Lab(Settings settings, RunState state, Ledger ledger, Bench bench, Intake intake, Checks checks) {
        this.settings = settings;
        this.state = state;
        this.ledger = ledger;
        this.bench = bench;
        this.intake = intake;
        this.checks = checks;
        this.reached = state.candidatesBeforeThisRound();
        this.recentCost = new RecentCost(state.book());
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

    /** Returns the history so far. A round that is played again does not get to see what it had gone on to. */
    public List<Candidate> candidates() {
        return history().all().subList(0, reached);
    }

    private Candidate reach(Candidate candidate) {
        reached = Math.max(reached, History.indexOf(candidate.id()) + 1);
        return candidate;
    }

    /** Returns the valid changes that were proposed before this round, oldest first. */
    public List<Candidate> changesOfEarlierRounds() {
        return history().all().stream()
                .limit(state.candidatesBeforeThisRound())
                .filter(candidate ->
                        candidate.manifest().isPresent() && candidate.decision().status() != Decision.Status.INVALID)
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
        return ledger.searchRolloutsLeft(controls, recentCost.each());
    }

    /** Returns which budget is the one that limits {@link #rolloutsLeft}, as a reason to stop. */
    public String whyNoRollouts() {
        return ledger.exhaustedBelow(rolloutsLeft() + 1, controls, recentCost.each())
                .orElse("the time budget is spent");
    }

    /** Returns the most rollouts to ask for in one batch, so that the funds would last if they proved far dearer. */
    public int rolloutsAtOnce() {
        return ledger.safeBatch(recentCost.each());
    }

    /** Returns how many rollouts the run has used so far. */
    public int rolloutsUsed() {
        return state.book().seenCount();
    }

    /** Returns the time left for searching, in milliseconds; vast if time is not budgeted. */
    public double millisLeft() {
        return ledger.millisLeft();
    }

    /** Returns the control rollouts allowed for in this round. */
    public int controls() {
        return controls;
    }

    /** Returns why the proposer may not be asked again, if so. */
    public Optional<String> whyNoProposals() {
        return starvation()
                .or(() -> proposalsLeft() == 0 ? Optional.of("the proposal budget is spent") : Optional.empty());
    }

    private Optional<String> starvation() {
        return Streams.findLast(state.callsThisRound().stream()
                        .limit(calls)
                        .flatMap(call -> Stream.ofNullable(call.answer().starvedUnder())))
                .or(state::starvedUnder)
                .flatMap(ledger::starvation);
    }

    public int proposalsLeft() {
        if (starvation().isPresent()) {
            return 0;
        }
        int notYetReplayed = state.callsThisRound().stream()
                .skip(calls)
                .mapToInt(call -> call.answer().charged())
                .sum();
        return (int) Math.min(Integer.MAX_VALUE, Math.min(Integer.MAX_VALUE, ledger.proposalsLeft()) + notYetReplayed);
    }

    public Entry.Repeatability repeatability() {
        return repeatability;
    }

    /** Whether no rollout is ever repeated, because it would score the same. */
    public boolean isExact() {
        return repeatability.isExact();
    }

    public void found(Entry.Repeatability repeatability) {
        this.repeatability = repeatability;
    }

    /** Returns the scores seen so far of a harness on a task, oldest first. */
    public List<Entry.Scored> scores(Harness harness, Task task) {
        return state.book().scores(harness.id(), task.id());
    }

    /** Whether any score seen so far of a harness, on any task, meets a condition. */
    public boolean hasScore(Harness harness, Predicate<Entry.Scored> condition) {
        return state.book().hasScore(harness.id(), condition);
    }

    /** Whether a rollout of a harness on a task has been left out, so that another is likely to be too. */
    public boolean faults(Harness harness, Task task) {
        return state.book().hasLeftOut(harness.id(), task.id());
    }

    /** Returns the evaluator's feedback on a held-in rollout. */
    public String feedback(Entry.Scored rollout) {
        checkArgument(settings.tasks().isHeldIn(rollout.task()), "Only held-in feedback may be read");
        return bench.read(rollout).score().feedback();
    }

    /** Whether this round has proposer calls on record that it has not made again. They must not go to waste. */
    public boolean hasPaidProposals() {
        return calls < state.callsThisRound().size()
                || state.drafted(state.calls()).isPresent();
    }

    /** Returns the proposer calls that the run has made up to here. */
    public int callsSoFar() {
        return state.calls() - state.callsThisRound().size() + calls;
    }

    /** Whether the proposer may be called from several threads, and while rollouts run. */
    public boolean proposesInParallel() {
        return settings.proposing().parallelism() > 1;
    }

    /** Returns how many calls the proposer and the funds can take at once. */
    public int callsAtOnce() {
        return Math.max(1, Math.min(settings.proposing().parallelism(), ledger.affordableCalls(callsSoFar())));
    }

    /** Calls the proposer once, and returns the candidates that passed the free checks. */
    public List<Candidate> propose(Commission commission) {
        return propose(List.of(commission), batch());
    }

    /** Makes calls side by side, and returns their valid candidates. A batch is paid for meanwhile, to be {@link #run(Batch) run} next. */
    public List<Candidate> propose(List<Commission> commissions, Batch meanwhile) {
        int recorded = state.callsThisRound().size() - calls;
        if (recorded < commissions.size()) {
            List<Bench.Request> requests = meanwhile.requests();
            intake.call(
                    commissions.subList(recorded, commissions.size()),
                    () -> bench.pay(requests, mostLeftOut(requests)));
        }
        return Stream.generate(this::nextAnswer)
                .limit(commissions.size())
                .flatMap(List::stream)
                .toList();
    }

    private List<Candidate> nextAnswer() {
        RunState.Call call = state.callsThisRound().get(calls++);
        state.book().see(call.bill());
        return call.answer().candidates().stream()
                .map(entry -> reach(history().get(entry.id())))
                .filter(candidate -> candidate.decision().status() != Decision.Status.INVALID)
                .toList();
    }

    /** Returns why a harness may not be evaluated, if so. Free. */
    public Optional<String> problem(Harness harness) {
        return checks.problem(harness);
    }

    /** Enters a merge in the history, or returns the candidate that already has its files. */
    public Candidate enter(Version version) {
        return enter(champion(), version);
    }

    public Candidate enter(Candidate parent, Version version) {
        return reach(intake.enter(parent, version));
    }

    /** Ends the round unless so many rollouts are left. */
    public void require(long rollouts) {
        if (rollouts > rolloutsLeft()) {
            throw new OutOfBudget("the budget cannot pay for measuring another candidate");
        }
    }

    /** Returns a repeat number that no rollout of the task has had. */
    public int freshRepeat(Task task) {
        return state.book().nextRepeat(task.id());
    }

    /** Returns a rollout with its trace. What is read from a held-out one must not reach the proposer. */
    public Rollout read(Entry.Scored rollout) {
        return bench.read(rollout);
    }

    /** Returns the scores of these very repeats, in order, running those that have not been run. */
    public List<Optional<Entry.Scored>> runExactly(List<Bench.Request> requests) {
        Set<RolloutId> unseen = requests.stream()
                .map(Bench.Request::id)
                .filter(id -> !state.book().hasSeen(id))
                .collect(toSet());
        require(unseen.size());
        return pay(requests, unseen);
    }

    private static int mostLeftOut(List<Bench.Request> requests) {
        return Math.max(FAULTS_ALWAYS_BORNE, (int) (requests.size() * MOST_LEFT_OUT));
    }

    private List<Optional<Entry.Scored>> pay(List<Bench.Request> requests, Set<RolloutId> unseen) {
        List<Optional<Entry.Scored>> scores = bench.run(requests, mostLeftOut(requests));
        recentCost.noteBatch();
        controls += Runner.controlsFor((int) IntStream.range(0, scores.size())
                .filter(i -> scores.get(i).map(Entry.Scored::crashed).orElse(true)
                        && unseen.contains(requests.get(i).id()))
                .count());
        return scores;
    }

    /** Runs each solo once more, and returns the scores in order; empty where a fault left one out. */
    public List<Optional<Entry.Scored>> run(List<Solo> solos) {
        return run(solos, batch());
    }

    /** Runs each solo again even if it is expected to score the same, and returns whether each always has. */
    public boolean repeatsAgree(List<Solo> solos) {
        run(solos, new Batch(state.book(), false));
        return solos.stream()
                .allMatch(solo -> scores(solo.version().harness(), solo.task()).stream()
                                .map(Entry.Scored::score)
                                .distinct()
                                .count()
                        <= 1);
    }

    private List<Optional<Entry.Scored>> run(List<Solo> solos, Batch batch) {
        solos.forEach(batch::add);
        return pay(batch.requests(), batch.unseen());
    }

    /** Runs both sides of each matchup, and returns the pairs that no fault broke up. */
    public List<Pair> compare(List<Matchup> matchups) {
        Batch batch = batch();
        matchups.forEach(batch::add);
        return run(batch);
    }

    /** Returns an empty batch. Nothing else may be run before it is. */
    public Batch batch() {
        return new Batch(state.book(), isExact());
    }

    /** Runs a batch, and returns the pairs that no fault broke up. */
    public List<Pair> run(Batch batch) {
        return Pair.join(batch.matchups(), pay(batch.requests(), batch.unseen()));
    }
}

package dev.metaharness.core.internal.search;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.metaharness.api.Harness;
import dev.metaharness.api.Objective;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.journal.Entry;
import dev.metaharness.core.internal.journal.History;
import dev.metaharness.core.internal.lab.Batch;
import dev.metaharness.core.internal.lab.Lab;
import dev.metaharness.core.internal.stats.Contrast;
import dev.metaharness.core.internal.stats.CostRegression;
import dev.metaharness.core.internal.stats.Evidence;
import dev.metaharness.core.internal.stats.Reading;
import dev.metaharness.core.internal.stats.ScoreRegression;
import dev.metaharness.core.internal.stats.Seeds;
import dev.metaharness.core.internal.stats.Shortfall;
import dev.metaharness.core.internal.stats.TrackRecord;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;

/** The paired rollouts of one round, and the findings that follow from them. */
final class Trials {
    private static final int FEW_OPTIONS = 3;
    private static final double HIDDEN_IN_ERRORS = 3;

    /** Two mixes to compare on some tasks. */
    record Duel(Mixer.Mix left, Mixer.Mix right, List<Task> tasks) {}

    /** What is kept of a pair. It does not hold on to the mixed harnesses, of which a round has hundreds. */
    private record Row(
            List<Option> left,
            List<Option> right,
            Task task,
            Contrast score,
            double level,
            Map<Objective, Double> costs) {}

    private final Lab lab;
    private final List<Option> options;
    private final Mixer mixer;
    private final Vitals vitals;
    private final BrokenMixes brokenMixes;
    private final TrackRecord trackRecord;
    private final double assumedNoise;
    private final int surveyed;
    private final Map<String, Double> levels;
    private final Map<Option, Shortfall> shortfalls = new HashMap<>();
    private final List<Row> rows = new ArrayList<>();
    private final Set<Set<String>> played = new HashSet<>();
    private List<Finding> findings = List.of();
    private double noise;

    Trials(Lab lab, List<Option> options, Mixer mixer, Vitals vitals, TrackRecord trackRecord, Survey survey) {
        this.lab = lab;
        this.options = options;
        this.mixer = mixer;
        this.vitals = vitals;
        this.brokenMixes = new BrokenMixes(options, mixer, vitals);
        this.trackRecord = trackRecord;
        this.assumedNoise = survey.assumedNoise();
        this.levels = survey.estimates();
        this.surveyed = survey.covered().size();
        refit();
    }

    List<Option> options() {
        return options;
    }

    Mixer mixer() {
        return mixer;
    }

    Vitals vitals() {
        return vitals;
    }

    /** Returns the findings on all the options that have not been found to be broken. */
    List<Finding> findings() {
        return findings.stream()
                .filter(finding -> vitals.ailment(finding.option().alone()).isEmpty())
                .toList();
    }

    Finding finding(Option option) {
        return findings.get(options.indexOf(option));
    }

    /** Returns the variance of one held-out contrast. */
    double noise() {
        return noise;
    }

    /**
     * Whether the mixes beat the champion by far more than their changes' effects explain. Both sides of a duel then
     * hold some change for the same job, and none of those gets the credit.
     */
    boolean mixesHideGains() {
        double[] effects = findings.stream()
                .mapToDouble(finding ->
                        finding.option().sign() * finding.belief().effect().mean())
                .toArray();
        DoubleSummaryStatistics unexplained = rows.stream()
                .filter(row -> row.score.heldOut())
                .mapToDouble(row -> row.level
                        - row.score.signs().keySet().stream()
                                        .mapToDouble(i -> effects[i])
                                        .sum()
                                / 2)
                .summaryStatistics();
        // No score from 0 to 1 has a deviation above a half.
        double error = 0.5 * Math.sqrt(1.0 / surveyed + 0.5 / unexplained.getCount());
        return unexplained.getAverage() - levels.getOrDefault(History.SCORE, 1.0) > HIDDEN_IN_ERRORS * error;
    }

    /** Drops what the screen has read so far, and keeps the probes. */
    void forgetMixes() {
        rows.removeIf(row -> row.score.heldOut() || row.score.signs().size() > 1);
        refit();
    }

    /** Returns some matchups whose sides scored differently, each on another task. */
    List<Lab.Matchup> differences(int most) {
        Map<Task, Row> byTask = new LinkedHashMap<>();
        Seeds.shuffled(rows.stream().filter(row -> row.score.difference() != 0).toList(), lab.random())
                .forEach(row -> byTask.putIfAbsent(row.task, row));
        return byTask.values().stream()
                .limit(most)
                .map(row -> new Lab.Matchup(
                        mixer.mix(row.left).version(), mixer.mix(row.right).version(), row.task))
                .toList();
    }

    /** Returns an empty wave, which takes at most so many rollouts. */
    Wave wave(int most) {
        return new Wave(most);
    }

    /** Rollouts that run together. */
    final class Wave {
        private final Batch batch = lab.batch();
        private final IdentityHashMap<Lab.Matchup, Duel> duelOf = new IdentityHashMap<>();
        private final int most;

        private Wave(int most) {
            this.most = most;
        }

        void add(Lab.Solo solo) {
            if (size() < most) {
                batch.add(solo);
            }
        }

        void add(Duel duel) {
            for (Task task : duel.tasks()) {
                if (size() + 2 <= most && isInformative(duel, task)) {
                    Lab.Matchup matchup =
                            new Lab.Matchup(duel.left().version(), duel.right().version(), task);
                    batch.add(matchup);
                    duelOf.put(matchup, duel);
                }
            }
        }

        int size() {
            return batch.size();
        }

        boolean isEmpty() {
            return batch.isEmpty();
        }

        Batch batch() {
            return batch;
        }

        void take(List<Lab.Pair> pairs) {
            Trials.this.take(pairs, pair -> requireNonNull(duelOf.get(pair.matchup())));
        }
    }

    /** Takes pairs of single changes against the champion that were run before the options were known. */
    void adopt(List<Lab.Pair> pairs) {
        Map<Harness, Option> byHarness = new HashMap<>();
        options.forEach(option -> byHarness.putIfAbsent(option.alone().harness(), option));
        Function<Lab.Pair, Duel> duelOf = pair -> new Duel(
                mixer.mix(List.of(
                        requireNonNull(byHarness.get(pair.matchup().left().harness())))),
                mixer.mix(List.of()),
                List.of());
        take(
                pairs.stream()
                        .filter(pair -> byHarness.containsKey(
                                        pair.matchup().left().harness())
                                && isInformative(
                                        duelOf.apply(pair), pair.matchup().task()))
                        .toList(),
                duelOf);
    }

    private void take(List<Lab.Pair> pairs, Function<Lab.Pair, Duel> duelOf) {
        if (pairs.isEmpty()) {
            return;
        }
        Map<Mixer.Mix, List<Entry.Scored>> byMix = new LinkedHashMap<>();
        for (Lab.Pair pair : pairs) {
            Duel duel = duelOf.apply(pair);
            rows.add(row(duel, pair));
            noteShortfall(duel.left().options(), pair);
            byMix.computeIfAbsent(duel.left(), mix -> new ArrayList<>()).add(pair.left());
            byMix.computeIfAbsent(duel.right(), mix -> new ArrayList<>()).add(pair.right());
        }
        brokenMixes.lookIn(byMix);
        // That a merge does not work is no evidence against the changes in it.
        rows.removeIf(row -> mixer.isKnownToBreak(row.left) || mixer.isKnownToBreak(row.right));
        refit();
    }

    private boolean isInformative(Duel duel, Task task) {
        String left = duel.left().version().harness().id();
        String right = duel.right().version().harness().id();
        return !left.equals(right) && (!lab.isExact() || played.add(Set.of(left, right, "task " + task.id())));
    }

    private Row row(Duel duel, Lab.Pair pair) {
        Map<Integer, Integer> signs = new HashMap<>();
        duel.left().options().forEach(option -> signs.put(options.indexOf(option), option.sign()));
        duel.right().options().forEach(option -> signs.put(options.indexOf(option), -option.sign()));
        Map<Objective, Double> costs = new HashMap<>();
        lab.objectives()
                .forEach(objective ->
                        pair.costDifference(objective).ifPresent(difference -> costs.put(objective, difference)));
        Task task = pair.matchup().task();
        return new Row(
                duel.left().options(),
                duel.right().options(),
                task,
                new Contrast(task.id(), !lab.isHeldIn(task), signs, pair.difference()),
                (pair.left().score() + pair.right().score()) / 2,
                costs);
    }

    private void noteShortfall(List<Option> left, Lab.Pair pair) {
        if (left.size() == 1
                && left.get(0).isNew()
                && left.get(0).claimed().contains(pair.matchup().task())) {
            shortfalls.put(
                    left.get(0),
                    shortfalls
                            .getOrDefault(left.get(0), Shortfall.NONE)
                            .plus(pair.left().score()));
        }
    }

    private void refit() {
        // With few options, a deterministic evaluator's rollouts are likely to be those of an earlier round again.
        boolean overlapping = lab.isExact() && options.size() <= FEW_OPTIONS;
        ScoreRegression.Fit fit = ScoreRegression.fit(
                options.stream().map(this::factor).toList(),
                rows.stream().map(Row::score).toList(),
                trackRecord,
                new ScoreRegression.Noise(assumedNoise, overlapping));
        Map<String, List<Reading>> costs = lab.objectives().stream().collect(toMap(Objective::name, this::fitCost));
        noise = fit.noise();
        findings = IntStream.range(0, options.size())
                .mapToObj(i -> {
                    Map<String, Reading> own =
                            new TreeMap<>(options.get(i).file().costs());
                    costs.forEach((name, readings) ->
                            own.merge(name, readings.get(i), (earlier, later) -> earlier.then(later, overlapping)));
                    return new Finding(
                            options.get(i), fit.beliefs().get(i), own, Price.of(own, levels, lab.acceptableLoss()));
                })
                .toList();
    }

    private ScoreRegression.Factor factor(Option option) {
        Evidence earlier = option.file().evidence();
        return new ScoreRegression.Factor(
                option.claimed().stream().map(Task::id).collect(toSet()),
                earlier.with(shortfalls.getOrDefault(option, earlier.shortfall())),
                option.isNew());
    }

    private List<Reading> fitCost(Objective objective) {
        List<Contrast> contrasts = rows.stream()
                .filter(row -> row.costs.containsKey(objective))
                .map(row -> new Contrast(
                        row.task.id(),
                        row.score.heldOut(),
                        row.score.signs(),
                        requireNonNull(row.costs.get(objective))))
                .toList();
        return CostRegression.fit(options.size(), contrasts);
    }
}

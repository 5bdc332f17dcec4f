package dev.metaharness.core.internal.search;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import dev.metaharness.api.Objective;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.journal.Entry;
import dev.metaharness.core.internal.lab.Lab;
import dev.metaharness.core.internal.stats.Contrast;
import dev.metaharness.core.internal.stats.CostRegression;
import dev.metaharness.core.internal.stats.Evidence;
import dev.metaharness.core.internal.stats.Reading;
import dev.metaharness.core.internal.stats.ScoreRegression;
import dev.metaharness.core.internal.stats.Shortfall;
import dev.metaharness.core.internal.stats.TrackRecord;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** The paired rollouts of one round's screen, and the findings that follow from them. */
final class Trials {
    private static final double TOO_UNLIKELY = 1e-3;
    private static final int FEW_OPTIONS = 3;

    /** Two mixes to compare on some tasks. */
    record Duel(Mixer.Mix left, Mixer.Mix right, List<Task> tasks) {}

    private record Row(Duel duel, Lab.Pair pair, Contrast contrast) {}

    private final Lab lab;
    private final List<Option> options;
    private final Mixer mixer;
    private final Vitals vitals;
    private final TrackRecord trackRecord;
    private final double assumedNoise;
    private final Map<Option, Shortfall> shortfalls = new HashMap<>();
    private final List<Row> rows = new ArrayList<>();
    private final Set<Set<String>> played = new HashSet<>();
    /** For each two options, the rollouts in which they were together; -1 once any of those has scored. */
    private final int[][] zerosTogether;

    private List<Finding> findings = List.of();
    private double noise;

    Trials(Lab lab, List<Option> options, Mixer mixer, Vitals vitals, TrackRecord trackRecord, double assumedNoise) {
        this.lab = lab;
        this.options = options;
        this.mixer = mixer;
        this.vitals = vitals;
        this.trackRecord = trackRecord;
        this.assumedNoise = assumedNoise;
        this.zerosTogether = new int[options.size()][options.size()];
        refit();
    }

    List<Finding> findings() {
        return findings;
    }

    Finding finding(Option option) {
        return findings.get(options.indexOf(option));
    }

    /** Returns the variance of one held-out contrast. */
    double noise() {
        return noise;
    }

    /** Plays at most so many of the duels' pairs, and returns whether any was new. */
    boolean play(List<Duel> duels, int mostPairs) {
        List<Lab.Matchup> matchups = new ArrayList<>();
        IdentityHashMap<Lab.Matchup, Duel> duelOf = new IdentityHashMap<>();
        for (Duel duel : duels) {
            for (Task task : duel.tasks()) {
                if (matchups.size() < mostPairs && isInformative(duel, task)) {
                    Lab.Matchup matchup =
                            new Lab.Matchup(duel.left().version(), duel.right().version(), task);
                    matchups.add(matchup);
                    duelOf.put(matchup, duel);
                }
            }
        }
        List<Row> fresh = lab.compare(matchups).stream()
                .map(pair -> row(requireNonNull(duelOf.get(pair.matchup())), pair))
                .toList();
        rows.addAll(fresh);
        fresh.forEach(this::noteShortfall);
        dropBrokenMixes(fresh);
        refit();
        return !matchups.isEmpty();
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
        Task task = pair.matchup().task();
        return new Row(duel, pair, new Contrast(task.id(), !lab.isHeldIn(task), signs, pair.difference()));
    }

    private void noteShortfall(Row row) {
        List<Option> alone = row.duel.left().options();
        if (alone.size() == 1
                && alone.get(0).isNew()
                && alone.get(0).claimed().contains(row.pair.matchup().task())) {
            shortfalls.put(
                    alone.get(0),
                    shortfalls
                            .getOrDefault(alone.get(0), Shortfall.NONE)
                            .plus(row.pair.left().score()));
        }
    }

    /** A merge can be clean as text and still not work. That is no evidence against the changes in it. */
    private void dropBrokenMixes(List<Row> fresh) {
        Map<Mixer.Mix, List<Entry.Scored>> byMix = new LinkedHashMap<>();
        for (Row row : fresh) {
            byMix.computeIfAbsent(row.duel.left(), mix -> new ArrayList<>()).add(row.pair.left());
            byMix.computeIfAbsent(row.duel.right(), mix -> new ArrayList<>()).add(row.pair.right());
        }
        byMix.forEach(this::tally);
        byMix.forEach((mix, rollouts) -> {
            boolean suspect = mix.options().size() > 1
                    && (rollouts.stream().allMatch(Entry.Scored::crashed) || hasSilentPair(mix));
            if (suspect
                    && !mixer.isKnownToBreak(mix.options())
                    && vitals.ailment(mix.version()).isPresent()) {
                mixer.learnFrom(mix, version -> vitals.ailment(version).isPresent());
            }
        });
        rows.removeIf(row -> mixer.isKnownToBreak(row.duel.left().options())
                || mixer.isKnownToBreak(row.duel.right().options()));
    }

    private void tally(Mixer.Mix mix, List<Entry.Scored> rollouts) {
        boolean silent = rollouts.stream().allMatch(vitals::isSilent);
        int[] members = mix.options().stream().mapToInt(options::indexOf).toArray();
        for (int first : members) {
            for (int second : members) {
                zerosTogether[first][second] = silent && zerosTogether[first][second] >= 0
                        ? zerosTogether[first][second] + rollouts.size()
                        : -1;
            }
        }
    }

    private boolean hasSilentPair(Mixer.Mix mix) {
        int[] members = mix.options().stream().mapToInt(options::indexOf).toArray();
        int most = Arrays.stream(members)
                .flatMap(first -> Arrays.stream(members).map(second -> zerosTogether[first][second]))
                .max()
                .orElse(0);
        return vitals.chanceOfZeros(most) < TOO_UNLIKELY;
    }

    private void refit() {
        ScoreRegression.Fit fit = ScoreRegression.fit(
                options.stream().map(this::factor).toList(),
                rows.stream().map(Row::contrast).toList(),
                trackRecord,
                new ScoreRegression.Noise(assumedNoise, repeatsItself()));
        Map<String, List<Reading>> costs = lab.objectives().stream().collect(toMap(Objective::name, this::fitCost));
        noise = fit.noise();
        findings = IntStream.range(0, options.size())
                .mapToObj(i -> {
                    Map<String, Reading> own = new TreeMap<>();
                    costs.forEach((name, readings) -> own.put(
                            name,
                            options.get(i)
                                    .file()
                                    .costs()
                                    .getOrDefault(name, Reading.NONE)
                                    .then(readings.get(i), repeatsItself())));
                    return new Finding(options.get(i), fit.beliefs().get(i), own, lab.acceptableLoss());
                })
                .toList();
    }

    /** Whether these rollouts are likely to be those of an earlier round again. Many options make ever new mixes. */
    private boolean repeatsItself() {
        return lab.isExact() && options.size() <= FEW_OPTIONS;
    }

    private ScoreRegression.Factor factor(Option option) {
        Evidence earlier = option.file().evidence();
        return new ScoreRegression.Factor(
                option.claimed().stream().map(Task::id).collect(toSet()),
                earlier.with(shortfalls.getOrDefault(option, earlier.shortfall())),
                option.isNew());
    }

    private List<Reading> fitCost(Objective objective) {
        List<Contrast> contrasts = new ArrayList<>();
        for (Row row : rows) {
            row.pair
                    .costDifference(objective)
                    .ifPresent(difference -> contrasts.add(new Contrast(
                            row.contrast.task(), row.contrast.heldOut(), row.contrast.signs(), difference)));
        }
        return CostRegression.fit(options.size(), contrasts);
    }

    List<Lab.Pair> differingPairs() {
        return rows.stream()
                .map(Row::pair)
                .filter(pair -> pair.difference() != 0)
                .toList();
    }
}

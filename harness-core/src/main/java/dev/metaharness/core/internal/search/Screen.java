package dev.metaharness.core.internal.search;

import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.lab.Lab;
import dev.metaharness.core.internal.stats.Seeds;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Decides which rollouts to run next, wave by wave, until little is left to learn or the allowance is spent.
 *
 * <p>Each duel deals the options at random into two harnesses, so one pair of rollouts informs on all of them. With one
 * option, that is simply child against parent. While claims are open, duels are run on the claimed tasks, where an effect
 * is largest: the probe. After that they are run broadly, mostly on held-out tasks.
 */
final class Screen {
    private static final int PROBE_DUELS_PER_WAVE = 3;
    private static final double CLAIM_SETTLED = 0.1;
    private static final int FEWEST_PROBES = 3;
    private static final int MOST_PROBES = 16;
    private static final double MOST_FOR_PROBES = 0.45;
    private static final int SMALLEST_WAVE = 6;
    private static final int FEWEST_DUELS = 8;
    private static final int DUELS_PER_OPTION = 5;
    private static final int HELD_OUT_PER_HELD_IN = 5;
    private static final double OUT_OF_THE_RUNNING = 0.01;
    /** Stop when deciding now loses less than this part of the standard error that one change's budget could buy. */
    private static final double TOLERABLE_REGRET = 0.03;

    private static final int FEWEST_HELD_OUT = 8;

    private final Lab lab;
    private final Trials trials;
    private final Mixer mixer;
    private final Plan plan;
    private final int floor;
    private final int allowance;
    private final Iterator<Task> heldIn;
    private final Iterator<Task> heldOut;
    private final Map<Option, Iterator<Task>> claims = new HashMap<>();
    private final Map<Option, Integer> probes = new HashMap<>();
    private int broadPairs;

    Screen(Lab lab, Trials trials, Mixer mixer, Plan plan, int allowance) {
        this.lab = lab;
        this.trials = trials;
        this.mixer = mixer;
        this.plan = plan;
        this.allowance = Math.min(allowance, lab.rolloutsLeft());
        this.floor = lab.rolloutsLeft() - this.allowance;
        this.heldIn = endless(lab.heldIn());
        this.heldOut = endless(lab.heldOut());
    }

    /** Takes the kept changes that must be measured afresh, however sure their old evidence is. */
    void run(Set<Option> audited) {
        boolean probing = true;
        boolean screening = true;
        while (pairsLeft() > 0 && (probing || screening)) {
            List<Option> open =
                    probing && 2 * pairsLeft() > allowance * (1 - MOST_FOR_PROBES) ? openClaims(audited) : List.of();
            if (!open.isEmpty()) {
                trials.play(
                        Stream.generate(() -> probe(open))
                                .limit(PROBE_DUELS_PER_WAVE)
                                .toList(),
                        pairsLeft());
            } else if (!isSettled(!audited.isEmpty())) {
                screening = trials.play(broadWave(), pairsLeft())
                        || broadPairs < 2 * (lab.heldIn().size() + lab.heldOut().size());
                probing = screening;
            } else {
                return;
            }
        }
    }

    private int pairsLeft() {
        return (lab.rolloutsLeft() - floor) / 2;
    }

    private List<Finding> running() {
        return trials.findings().stream()
                .filter(finding -> finding.option().rollback() || finding.chance() > OUT_OF_THE_RUNNING)
                .toList();
    }

    private List<Option> openClaims(Set<Option> audited) {
        return running().stream()
                .filter(finding -> {
                    Option option = finding.option();
                    int done = probes.getOrDefault(option, 0);
                    double holds = finding.belief().probabilityClaimHolds();
                    boolean unheard = option.file().hearings() == 0 || audited.contains(option);
                    boolean doubtful = holds > CLAIM_SETTLED && holds < 1 - CLAIM_SETTLED / 10;
                    return !option.claimed().isEmpty()
                            && done < MOST_PROBES
                            && (doubtful || (unheard && done < FEWEST_PROBES));
                })
                .map(Finding::option)
                .toList();
    }

    private boolean isSettled(boolean auditing) {
        List<Finding> running = running();
        if (running.isEmpty()) {
            return true;
        }
        // However good a change looks where it aimed, it is not promoted without a look at the held-out tasks.
        int least = Math.min(lab.heldOut().size(), Math.max(FEWEST_HELD_OUT, allowance / 16));
        boolean mustLook =
                auditing || !lab.objectives().isEmpty() || running.stream().anyMatch(Finding::wins);
        if (mustLook && broadPairs < least) {
            return false;
        }
        double tolerable = TOLERABLE_REGRET * Math.sqrt(trials.noise() / (plan.perChange() / 2));
        return running.stream().mapToDouble(Finding::regret).sum() < tolerable;
    }

    private Trials.Duel probe(List<Option> open) {
        Trials.Duel duel = deal(open);
        Set<Task> tasks = new LinkedHashSet<>();
        for (Option option : open) {
            if (duel.left().options().contains(option) || duel.right().options().contains(option)) {
                probes.merge(option, 1, Integer::sum);
                if (Collections.disjoint(tasks, option.claimed())) {
                    tasks.add(claims.computeIfAbsent(option, same -> endless(option.claimed()))
                            .next());
                }
            }
        }
        return new Trials.Duel(duel.left(), duel.right(), List.copyOf(tasks));
    }

    private List<Trials.Duel> broadWave() {
        int options = running().size();
        int pairs = Math.min(pairsLeft(), Math.max(Math.max(SMALLEST_WAVE, 2 * options), broadPairs / 2));
        // Few enough duels that a harness that is dear to load is used for several tasks.
        int tasksEach = Math.max(1, Math.min(pairs / FEWEST_DUELS, allowance / (2 * DUELS_PER_OPTION * options)));
        List<Task> tasks = Stream.generate(
                        () -> ++broadPairs % (HELD_OUT_PER_HELD_IN + 1) == 0 ? heldIn.next() : heldOut.next())
                .limit(pairs)
                .toList();
        return Lists.partition(tasks, tasksEach).stream()
                .map(part -> {
                    Trials.Duel duel = deal(List.of());
                    return new Trials.Duel(duel.left(), duel.right(), part);
                })
                .toList();
    }

    /** Of rivals dealt to one side only one plays, the favoured first. */
    private Trials.Duel deal(List<Option> favoured) {
        List<Option> order = Seeds.shuffled(Lists.transform(running(), Finding::option), lab.random());
        order.sort(comparing(option -> !favoured.contains(option)));
        Map<Boolean, List<Option>> sides = order.stream()
                .collect(Collectors.partitioningBy(option -> lab.random().nextBoolean()));
        return new Trials.Duel(
                mixer.mix(requireNonNull(sides.get(true))), mixer.mix(requireNonNull(sides.get(false))), List.of());
    }

    private Iterator<Task> endless(List<Task> tasks) {
        return Iterables.cycle(Seeds.shuffled(tasks, lab.random())).iterator();
    }
}

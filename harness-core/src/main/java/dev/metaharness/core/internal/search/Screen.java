package dev.metaharness.core.internal.search;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.lab.Lab;
import dev.metaharness.core.internal.stats.Seeds;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;

/**
 * Measures all the options at once, wave by wave, until little is left to learn or the allowance is spent.
 *
 * <p>Each duel deals the options at random into two harnesses, so one pair of rollouts informs on all of them. With one
 * option, that is simply child against parent. Duels are on held-out tasks, where memorising shows no gain.
 */
final class Screen {
    private static final int SMALLEST_WAVE = 6;
    private static final int FEWEST_DUELS = 8;
    private static final int DUELS_PER_OPTION = 8;
    /** After so many turns through the held-out tasks, other tasks say more than further repeats. */
    private static final int HELD_OUT_TURNS = 8;

    private static final double CLEARLY_HARMFUL = 0.9;

    /** Stop when deciding now loses less than this part of the standard error that one change's budget could buy. */
    private static final double TOLERABLE_REGRET = 0.03;

    private static final int FEWEST_HELD_OUT = 8;
    private static final int FEWEST_DEALT = 4;

    private final Lab lab;
    private final Trials trials;
    private final Mixer mixer;
    private final Plan plan;
    private final Allowance allowance;
    private final Iterator<Task> heldIn;
    private final Iterator<Task> heldOut;
    private final boolean auditing;
    private boolean exhausted;
    private int dealt;
    /** How often the number of options in a duel has been halved, because they hid each other. */
    private int thinnings;

    Screen(Lab lab, Trials trials, Plan plan, Allowance allowance, boolean auditing) {
        this.auditing = auditing;
        this.lab = lab;
        this.trials = trials;
        this.mixer = trials.mixer();
        this.plan = plan;
        this.allowance = allowance;
        this.heldIn =
                Iterables.cycle(Seeds.shuffled(lab.heldIn(), lab.random())).iterator();
        this.heldOut =
                Iterables.cycle(Seeds.shuffled(lab.heldOut(), lab.random())).iterator();
    }

    /** Takes in whether a wave held anything new. */
    void review(boolean informative) {
        // A deterministic evaluator runs out of new things to say, at the earliest once every task has been dealt.
        exhausted = !informative
                && dealt
                        >= HELD_OUT_TURNS * lab.heldOut().size()
                                + 2 * lab.heldIn().size();
        if (dealt > 0 && (running().size() >> thinnings) > FEWEST_DEALT && trials.mixesHideGains()) {
            trials.forgetMixes();
            thinnings++;
        }
    }

    /** A change that does nothing alone stays in: it costs nothing there, and may work together with another. */
    private List<Finding> running() {
        return trials.findings().stream()
                .filter(finding -> trials.vitals().isCleared(finding.option().alone()))
                .filter(finding -> finding.option().rollback() || finding.chanceOfHarm() < CLEARLY_HARMFUL)
                .toList();
    }

    boolean isSettled() {
        List<Finding> running = running();
        if (running.isEmpty() || exhausted) {
            return true;
        }
        // However good a change looks where it aimed, it is not promoted without a look at the held-out tasks.
        boolean mustLook = auditing
                || running.size() > 1
                || !lab.objectives().isEmpty()
                || running.get(0).wins();
        if (mustLook
                && dealt
                        < Math.max(
                                FEWEST_HELD_OUT,
                                Math.min(lab.heldOut().size() * running.size(), allowance.size() / 12))) {
            return false;
        }
        double tolerable = TOLERABLE_REGRET * Math.sqrt(trials.noise() / (plan.perChange() / 2));
        return running.stream().mapToDouble(Finding::regret).sum() < tolerable;
    }

    /** Returns how many rollouts its next step should take. */
    int demand() {
        return 2
                * Math.min(
                        Math.max(SMALLEST_WAVE, lab.rolloutsAtOnce() / 2),
                        Ints.max(SMALLEST_WAVE, 2 * running().size(), dealt / 2));
    }

    /** Adds duels until the wave has about so many rollouts. Until an option is probed, it is not known what it hides. */
    void fill(Trials.Wave wave, int rollouts, Probe probe) {
        int pairs = (Math.min(rollouts, allowance.left()) - wave.size()) / 2;
        List<Finding> running = pairs > 0
                ? running().stream()
                        .filter(finding -> !probe.isOpen(finding.option()))
                        .toList()
                : List.of();
        if (running.isEmpty()) {
            return;
        }
        List<Option> options = Lists.transform(running, Finding::option);
        Overlap overlap = new Overlap(running);
        // Few enough duels that a harness that is dear to load is used for several tasks.
        int tasksEach =
                Math.max(1, Math.min(pairs / FEWEST_DUELS, allowance.size() / (2 * DUELS_PER_OPTION * options.size())));
        List<Task> tasks = Stream.generate(this::nextTask).limit(pairs).toList();
        Lists.partition(tasks, tasksEach).forEach(part -> wave.add(deal(overlap.draw(options, lab.random()), part)));
    }

    private Task nextTask() {
        dealt++;
        return dealt > HELD_OUT_TURNS * lab.heldOut().size() && dealt % 2 == 0 ? heldIn.next() : heldOut.next();
    }

    /** Of rivals that are dealt to one side, only one plays. */
    private Trials.Duel deal(List<Option> options, List<Task> tasks) {
        List<Option> left = new ArrayList<>();
        List<Option> right = new ArrayList<>();
        options.stream()
                .limit(Math.max(FEWEST_DEALT, options.size() >> thinnings))
                .forEach(option -> (lab.random().nextBoolean() ? left : right).add(option));
        return new Trials.Duel(mixer.mix(left), mixer.mix(right), tasks);
    }
}

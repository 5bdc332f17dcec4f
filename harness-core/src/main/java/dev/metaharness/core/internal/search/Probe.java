package dev.metaharness.core.internal.search;

import static java.util.Comparator.comparingInt;
import static java.util.Comparator.comparingLong;

import com.google.common.collect.Iterables;
import dev.metaharness.api.Candidate;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.lab.Lab;
import dev.metaharness.core.internal.lab.Version;
import dev.metaharness.core.internal.stats.Belief;
import dev.metaharness.core.internal.stats.Seeds;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Tries each claim where it is made: the change alone against the champion, on the tasks that it names, until the claim
 * is clearly true or clearly false.
 *
 * <p>The champion's rollouts are fresh. The named tasks were picked for having failed, and a flaky one passes next time
 * by itself. Changes that name the same tasks go through them in the same order, and so share those rollouts.
 */
final class Probe {
    private static final int PAIRS_PER_WAVE = 3;
    private static final int MOST_PAIRS = 21;
    private static final double CLEARLY_FALSE = 0.1;
    private static final double CLEARLY_TRUE = 0.95;

    private final Lab lab;
    private final Trials trials;
    private final Mixer mixer;
    private final Vitals vitals;
    private final Allowance allowance;
    private final Map<Option, Claim> open = new LinkedHashMap<>();

    private static final class Claim {
        final Iterator<Task> tasks;
        int pairs;

        Claim(List<Task> tasks) {
            this.tasks = Iterables.cycle(tasks).iterator();
        }
    }

    /** Probes the options that are new, without evidence or {@code audited}. */
    Probe(Lab lab, Trials trials, Set<Option> audited, Allowance allowance) {
        this.lab = lab;
        this.trials = trials;
        this.mixer = trials.mixer();
        this.vitals = trials.vitals();
        this.allowance = allowance;
        long salt = lab.random().nextLong();
        Comparator<Task> order = comparingLong(task -> Seeds.derive(salt, task.id(), 0));
        trials.options().stream()
                .filter(option -> !option.claimed().isEmpty()
                        && (option.isNew() || option.file().evidence().isEmpty() || audited.contains(option)))
                .forEach(option -> open.put(
                        option,
                        new Claim(option.claimed().stream().sorted(order).toList())));
    }

    /** Returns the first pairs for a change to the champion, which can run before the round's options are known. */
    static List<Lab.Matchup> opening(Candidate change, Lab lab) {
        return Option.claimedBy(change, lab).stream()
                .limit(change.parent().equals(Optional.of(lab.champion().id())) ? PAIRS_PER_WAVE : 0)
                .map(task -> new Lab.Matchup(Version.of(change), Version.of(lab.champion()), task))
                .toList();
    }

    /** Whether its first pairs are still to come, which may show that it works without a look at its vitals. */
    boolean isAboutToTry(Option option) {
        Claim claim = open.get(option);
        return claim != null && claim.pairs == 0 && allowance.pairs() > 0;
    }

    boolean isOpen(Option option) {
        return open.containsKey(option);
    }

    /** Whether some claim's last pairs are still running. */
    boolean isWaiting() {
        return !open.keySet().stream().allMatch(this::isReady);
    }

    private boolean isReady(Option option) {
        return !lab.isRunning(option.alone());
    }

    /** Returns about how many rollouts its next step takes. */
    int demand() {
        return 2
                * PAIRS_PER_WAVE
                * (int) open.keySet().stream().filter(this::isReady).count();
    }

    /** Adds the next pairs of the least tried claims, until the wave has about so many rollouts. Returns whether any went on. */
    boolean fill(Trials.Wave wave, int rollouts) {
        boolean any = false;
        for (Map.Entry<Option, Claim> each : open.entrySet().stream()
                .filter(entry -> isReady(entry.getKey()))
                .sorted(comparingInt(entry -> entry.getValue().pairs))
                .toList()) {
            Claim claim = each.getValue();
            int pairs = Math.min(PAIRS_PER_WAVE, (Math.min(rollouts, allowance.left()) - wave.size()) / 2);
            if (pairs > 0) {
                any = true;
                claim.pairs += pairs;
                wave.add(new Trials.Duel(
                        mixer.mix(List.of(each.getKey())),
                        mixer.mix(List.of()),
                        Stream.generate(claim.tasks::next).limit(pairs).toList()));
            }
        }
        return any;
    }

    /** Closes the claims that a wave has settled. */
    void review() {
        open.entrySet()
                .removeIf(each -> isReady(each.getKey())
                        && (each.getValue().pairs >= MOST_PAIRS
                                || allowance.pairs() == 0
                                || vitals.ailment(each.getKey().alone()).isPresent()
                                || (each.getValue().pairs >= PAIRS_PER_WAVE && !isInDoubt(each.getKey()))));
    }

    /** Whether it is still open if the claim holds, or if the tasks are merely helped or solved outright. */
    private boolean isInDoubt(Option option) {
        Belief belief = trials.finding(option).belief();
        double holds = belief.probabilityClaimHolds();
        double solved = belief.probabilityTasksSolved();
        return holds > CLEARLY_FALSE && (holds < CLEARLY_TRUE || (solved > CLEARLY_FALSE && solved < CLEARLY_TRUE));
    }
}

package dev.metaharness.core.internal.search;

import com.google.common.primitives.Ints;
import dev.metaharness.api.Candidate;
import dev.metaharness.api.Harness;
import dev.metaharness.api.ProposalContext;
import dev.metaharness.core.internal.edit.Patch;
import dev.metaharness.core.internal.journal.History;
import dev.metaharness.core.internal.lab.Batch;
import dev.metaharness.core.internal.lab.Commission;
import dev.metaharness.core.internal.lab.Lab;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A round's new changes.
 *
 * @param firstPairs what was run on some of them while the proposer worked on the others
 * @param ranOut whether the proposer had fewer than were wanted
 */
record Gathering(List<Candidate> changes, List<Lab.Pair> firstPairs, boolean ranOut) {
    static final Gathering NOTHING = new Gathering(List.of(), List.of(), true);

    private static final int RIVALS_IN_A_ROW = 3;
    private static final int RIVALS_LOOKED_AT = 12;
    private static final int PATIENCE_WITH_NOTHING = 4;
    private static final int PATIENCE_WITH_SOMETHING = 2;
    private static final int LEAST_PER_CHANGE = 12;

    /** Calls the proposer until the round is full, it runs out, its changes prove to be rivals, or half of what was left is gone. */
    static Gathering from(Lab lab, int width, List<Candidate> earlier, Consumer<Candidate> onArrival) {
        List<Candidate> changes = new ArrayList<>();
        List<Lab.Pair> firstPairs = new ArrayList<>();
        List<Candidate> latest = List.of();
        int fruitless = 0;
        double millisToKeep = lab.millisLeft() / 2;
        double lastCallMillis = 0;
        // A proposer's tokens come out of the same budget as the rollouts'.
        int rolloutsToKeep = lab.rolloutsLeft() / 2;
        int lastCallRollouts = 0;
        while (true) {
            List<Candidate> all =
                    Stream.concat(earlier.stream(), changes.stream()).toList();
            // The first few show whether this proposer's changes merge at all.
            int room = Math.min(
                    width - changes.size(), all.size() < RIVALS_IN_A_ROW ? RIVALS_IN_A_ROW - all.size() : width);
            int wanted = Math.min(room, lab.desk().proposalsLeft());
            boolean full = !changes.isEmpty()
                    && (room <= 0
                            || endsInRivals(all, lab.history())
                            || lab.millisLeft() - lastCallMillis < millisToKeep
                            || lab.rolloutsLeft() - lastCallRollouts < rolloutsToKeep
                            || lab.rolloutsLeft() < LEAST_PER_CHANGE * (changes.size() + 1));
            boolean ranOut =
                    wanted <= 0 || fruitless >= (changes.isEmpty() ? PATIENCE_WITH_NOTHING : PATIENCE_WITH_SOMETHING);
            if ((full || ranOut) && !lab.desk().hasPaidProposals()) {
                return new Gathering(changes, firstPairs, !full);
            }
            double before = lab.millisLeft();
            int rolloutsBefore = lab.rolloutsLeft();
            Batch meanwhile = lab.batch();
            if (lab.desk().proposesInParallel() && lab.rolloutsLeft() > LEAST_PER_CHANGE * changes.size()) {
                latest.forEach(change -> Probe.opening(change, lab).forEach(meanwhile::add));
            }
            List<Commission> calls = commissions(
                    lab, Math.max(1, wanted), all.size() < RIVALS_IN_A_ROW || fruitless > 0 ? 0 : all.size());
            latest = lab.desk().propose(calls, meanwhile);
            changes.addAll(latest);
            latest.forEach(onArrival);
            firstPairs.addAll(lab.run(meanwhile));
            lastCallMillis = before - lab.millisLeft();
            lastCallRollouts = rolloutsBefore - lab.rolloutsLeft();
            fruitless = latest.isEmpty() ? fruitless + calls.size() : 0;
        }
    }

    /** Makes as many calls at once as would be made in turn, going by the changes that earlier ones have {@code yielded}. */
    private static List<Commission> commissions(Lab lab, int wanted, int yielded) {
        int needed =
                yielded == 0 ? 1 : (int) Math.ceil((double) wanted * lab.desk().callsSoFar() / yielded);
        int count = Math.max(1, Ints.min(needed, wanted, lab.desk().callsAtOnce()));
        return IntStream.range(0, count)
                .mapToObj(i -> new Commission(
                        lab.champion(),
                        List.of(),
                        lab.heldIn(),
                        (wanted + count - 1 - i) / count,
                        new ProposalContext.Lane(i, count)))
                .toList();
    }

    /** Whether all the recent changes, and at least a few, touch the same lines. */
    static boolean endsInRivals(List<Candidate> changes, History history) {
        int size = changes.size();
        return size >= RIVALS_IN_A_ROW
                && IntStream.range(Math.max(0, size - RIVALS_LOOKED_AT), size - 1)
                        .allMatch(i -> areRivals(changes.get(i), changes.get(size - 1), history));
    }

    private static boolean areRivals(Candidate earlier, Candidate later, History history) {
        Harness without = history.parentOf(earlier).harness();
        Optional<Harness> toggled = later.changes().contains(earlier.id())
                ? Patch.carry(earlier.harness(), without, later.harness())
                : Patch.carry(without, earlier.harness(), later.harness());
        return toggled.isEmpty();
    }
}

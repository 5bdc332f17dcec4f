package dev.metaharness.core.internal.search;

import com.google.common.collect.Sets;
import dev.metaharness.api.Candidate;
import dev.metaharness.api.ChangeManifest;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.edit.Patch;
import dev.metaharness.core.internal.lab.Lab;
import dev.metaharness.core.internal.lab.Version;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One way to vary the champion: adding a change to it, or rolling one of its changes back.
 *
 * @param alone the champion with only this variation
 * @param claimed the held-in tasks that the change claims to fix
 */
record Option(Case file, boolean rollback, Version alone, Patch patch, Shift shift, List<Task> claimed) {
    /** What a {@link Patch} is to files, for the ids of the changes that a harness holds. */
    record Shift(Set<String> out, List<String> in) {
        static Shift between(List<String> from, List<String> to) {
            return new Shift(
                    Set.copyOf(Sets.difference(Set.copyOf(from), Set.copyOf(to))),
                    to.stream().filter(id -> !from.contains(id)).toList());
        }

        void applyTo(Set<String> changes) {
            changes.removeAll(out);
            changes.addAll(in);
        }
    }

    /** Returns empty if the champion has since changed the same lines, or is the same either way. */
    static Optional<Option> of(Case file, Lab lab) {
        Candidate champion = lab.champion();
        Candidate change = lab.history().get(file.id());
        Candidate base = nearestBase(change, lab.history().get(file.base()), lab);
        boolean rollback = champion.changes().contains(file.id());
        Candidate from = rollback ? change : base;
        Candidate to = rollback ? base : change;
        Set<String> held = new LinkedHashSet<>(champion.changes());
        Shift.between(from.changes(), to.changes()).applyTo(held);
        List<String> changes = List.copyOf(held);
        return Patch.carry(from.harness(), to.harness(), champion.harness())
                .filter(varied -> !varied.equals(champion.harness()))
                .map(varied -> new Option(
                        file,
                        rollback,
                        new Version(varied, changes),
                        Patch.between(champion.harness(), varied),
                        Shift.between(champion.changes(), changes),
                        claimedBy(change, lab)));
    }

    /** A change that was to bring its parent along has only itself to bring once the champion holds the parent. */
    private static Candidate nearestBase(Candidate change, Candidate base, Lab lab) {
        Candidate parent = lab.history().lastValid(lab.history().parentOf(change));
        return lab.champion().changes().containsAll(parent.changes())
                        && parent.changes().containsAll(base.changes())
                ? parent
                : base;
    }

    static List<Task> claimedBy(Candidate change, Lab lab) {
        return lab.heldIn(change.manifest().map(ChangeManifest::predictedFixes).orElse(List.of()));
    }

    String id() {
        return file.id();
    }

    boolean isNew() {
        return file.hearings() == 0;
    }

    /** Returns 1 if taking this option puts the change in, and -1 if it takes it out. */
    int sign() {
        return rollback ? -1 : 1;
    }

    // One round has one option for each change, and they are compared often.
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Option option && id().equals(option.id());
    }

    @Override
    public int hashCode() {
        return id().hashCode();
    }

    /** Whether the other claims most of the tasks that this one does. */
    boolean aimsLike(Option other) {
        return 2 * claimed.stream().filter(other.claimed::contains).count() > claimed.size();
    }
}

package dev.metaharness.core.internal.search;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Lists;
import dev.metaharness.core.internal.edit.Patch;
import dev.metaharness.core.internal.lab.Lab;
import dev.metaharness.core.internal.lab.Version;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Puts options together into harnesses, keeping apart those that conflict or that break together. */
final class Mixer {
    /** The champion with some options taken. */
    record Mix(List<Option> options, Version version) {}

    private final Lab lab;
    private final Version champion;
    private final List<Option> options;
    private final Map<Option, Set<Option>> rivals = new HashMap<>();
    private final List<Set<Option>> breakTogether = new ArrayList<>();

    Mixer(Lab lab, List<Option> options) {
        this.lab = lab;
        this.champion = Version.of(lab.champion());
        this.options = options;
        options.forEach(option -> rivals.put(
                option,
                options.stream().filter(other -> areRivals(option, other)).collect(toSet())));
    }

    /** Beside conflicts: an option that already does what another does would blur the credit for it. */
    private boolean areRivals(Option first, Option second) {
        return !first.equals(second)
                && (first.patch().conflictsWith(second.patch())
                        || first.alone().harness().equals(second.alone().harness())
                        || brings(first, second)
                        || brings(second, first));
    }

    private static boolean brings(Option option, Option other) {
        return !other.rollback() && option.alone().changes().contains(other.id());
    }

    /** Takes as many of the options as go together, preferring the earlier. */
    Mix mix(List<Option> wanted) {
        List<Option> taken = takeWhere(wanted, chosen -> true);
        return merge(taken)
                .or(() -> merge(takeWhere(wanted, chosen -> merge(chosen).isPresent())))
                .orElseThrow();
    }

    private List<Option> takeWhere(List<Option> wanted, Predicate<List<Option>> acceptable) {
        List<Option> taken = new ArrayList<>();
        for (Option option : wanted) {
            Set<Option> own = requireNonNull(rivals.get(option));
            taken.add(option);
            if ((!own.isEmpty() && !Collections.disjoint(own, taken))
                    || isKnownToBreak(taken)
                    || !acceptable.test(taken)) {
                taken.remove(taken.size() - 1);
            }
        }
        return taken;
    }

    private Optional<Mix> merge(List<Option> taken) {
        if (taken.size() <= 1) {
            return Optional.of(new Mix(
                    List.copyOf(taken),
                    taken.isEmpty() ? champion : taken.get(0).alone()));
        }
        // Always in the same order, so that one set of options is one harness.
        List<Option> ordered =
                options.stream().filter(new HashSet<>(taken)::contains).toList();
        return Patch.merge(champion.harness(), Lists.transform(ordered, Option::patch))
                .filter(harness -> lab.problem(harness).isEmpty())
                .map(harness -> new Mix(ordered, new Version(harness, changesOf(ordered))));
    }

    private List<String> changesOf(List<Option> taken) {
        Set<String> changes = new LinkedHashSet<>(champion.changes());
        taken.forEach(option -> option.shift().applyTo(changes));
        return List.copyOf(changes);
    }

    boolean isKnownToBreak(List<Option> taken) {
        return !breakTogether.isEmpty() && breakTogether.stream().anyMatch(taken::containsAll);
    }

    /** Finds, by bisection, the few options of a broken mix that break it, and keeps them apart from now on. */
    void learnFrom(Mix broken, Predicate<Version> isBroken) {
        List<Option> culprits = new ArrayList<>();
        List<Option> suspects = broken.options();
        while (!suspects.isEmpty()
                && (culprits.size() < 2 || !isBroken.test(mix(culprits).version()))) {
            int innocent = 0;
            int guilty = suspects.size();
            while (guilty - innocent > 1) {
                int middle = (innocent + guilty) / 2;
                if (isBroken.test(
                        mix(Stream.concat(culprits.stream(), suspects.stream().limit(middle))
                                        .toList())
                                .version())) {
                    guilty = middle;
                } else {
                    innocent = middle;
                }
            }
            culprits.add(suspects.get(guilty - 1));
            suspects = suspects.subList(0, guilty - 1);
        }
        // Each option has passed alone, so a lone culprit means that noise misled the bisection.
        breakTogether.add(Set.copyOf(culprits.size() > 1 ? culprits : broken.options()));
    }
}

package dev.metaharness.api;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;

/**
 * A harness in a run's history: the seed, a proposed change, or a merge of changes. A snapshot, which later decisions do
 * not alter. Implemented by the library, which may add methods.
 */
public interface Candidate {

    /** Returns "c0000" for the seed, then "c0001" and so on. It is also the name of its folder in the history. */
    String id();

    /** Returns its files; those of its parent if its edits could not be applied. */
    Harness harness();

    /** Returns the id of the candidate that it was made from; empty for the seed. */
    Optional<String> parent();

    /** Returns the ids of the proposed changes that it holds, its own included, oldest first. */
    List<String> changes();

    /** Returns its claim; empty for the seed and for merges. */
    Optional<ChangeManifest> manifest();

    /** Returns the paths in which it differs from its parent. */
    SortedSet<String> files();

    /** Returns the unified diff from its parent. */
    String diff();

    /** Returns what the search has decided about it, and why. */
    Decision decision();

    /**
     * Returns the search's estimates of its {@code "score"} and of each {@link Objective}; empty until it is measured.
     * They guide the search and lean optimistic. Only a {@link Comparison} is an honest measure.
     */
    Map<String, Double> estimates();
}

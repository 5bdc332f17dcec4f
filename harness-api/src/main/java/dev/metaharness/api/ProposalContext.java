package dev.metaharness.api;

import java.util.List;

/**
 * All that a {@link Proposer} may know. No held-out or test task, and no rollout on one, can be reached from it.
 * Thread-safe. Implemented by the library, which may add methods.
 */
public interface ProposalContext {

    /** Returns the best harness so far, which a proposal edits unless it names another parent. */
    Harness parent();

    /** Returns the parent's latest rollout on each held-in task where that fell short of a full score. */
    List<Rollout> failures();

    /** Returns the held-in tasks. */
    List<Task> tasks();

    /** Returns every candidate, oldest first: the seed, the kept, the rejected with their reasons, and the waiting. */
    List<Candidate> history();

    /** Returns a candidate's held-in rollouts. */
    List<Rollout> rollouts(Candidate candidate);

    /** Returns the candidates that no other beats on the score and on every objective, best score first. */
    List<Candidate> frontier();

    /** Returns the costs to keep down, beside raising the score. */
    List<Objective> objectives();

    /** Returns what may be edited. */
    EditSurface surface();

    /** Returns how many changes the search could use now, at least 1. Fewer or more are fine. */
    int wanted();

    /** Returns a seed that is fixed by the run's seed and differs for every call. */
    long seed();
}

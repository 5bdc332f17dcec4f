package dev.metaharness.core.internal.stats;

/** The three kinds of task on which a change's effect is read. */
public enum Stratum {
    /** The held-in tasks that it claims to fix. */
    CLAIMED,
    /** The other held-in tasks. */
    UNCLAIMED,
    HELD_OUT
}

package dev.metaharness.api;

/** What a {@link Comparison} shows. */
public enum Verdict {
    /** The champion scores higher than the seed, or keeps the score at a lower cost, by more than chance explains. */
    CONFIRMED,
    /** The champion differs from the seed, but was not shown to be better. */
    INCONCLUSIVE,
    /** The champion is the seed. */
    NO_CHANGE
}

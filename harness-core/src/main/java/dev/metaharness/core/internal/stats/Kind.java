package dev.metaharness.core.internal.stats;

import java.util.ArrayList;
import java.util.List;

/**
 * One thing that a change might turn out to be. Its effect has two parts: an <em>aimed</em> one on the tasks that it
 * names, and a <em>broad</em> one on every task.
 *
 * @param weight the share of changes of this kind, before anything is known about the proposer
 */
record Kind(Claim claim, Normal broad, double weight) {
    /** Broad effects come in sizes a factor of three apart, so that no scale of score is favoured. */
    private static final double[] SIZES = {0.006, 0.02, 0.06, 0.2, 0.6};

    private static final double[] SHARE_BY_SIZE = {0.2, 0.3, 0.3, 0.15, 0.05};
    private static final Normal NO_EFFECT = Normal.of(0, 2e-4);

    static final List<Kind> ALL = all();

    /** How a claim may stand, and how often a change of that sort also does broad harm or good. */
    enum Claim {
        ABSENT(1, 0, 0, 0.35, 0.3),
        // The AHE paper measured that about a third of predicted fixes come true.
        FALSE(0.55, 0, 0, 0.35, 0.12),
        /** Helps on the named tasks, and on others like them. */
        HELPS(0.26, 0.35, 0.2, 0.25, 0.15),
        /** Solves the named tasks, and others like them. */
        SOLVES(0.07, 0.65, 0.3, 0.25, 0.15),
        /** Solves the named tasks only, as memorising them does. */
        MEMORISES(0.12, 0.65, 0.3, 0.5, 0.15);

        private final double share;
        private final double aimedMean;
        private final double aimedDeviation;
        private final double harms;
        private final double helps;

        Claim(double share, double aimedMean, double aimedDeviation, double harms, double helps) {
            this.share = share;
            this.aimedMean = aimedMean;
            this.aimedDeviation = aimedDeviation;
            this.harms = harms;
            this.helps = helps;
        }

        Normal aimed() {
            return Normal.of(aimedMean, aimedDeviation);
        }

        boolean holds() {
            return aimedMean > 0;
        }

        boolean solves() {
            return this == SOLVES || this == MEMORISES;
        }

        boolean transfers() {
            return this == HELPS || this == SOLVES;
        }
    }

    private static List<Kind> all() {
        List<Kind> kinds = new ArrayList<>();
        for (Claim claim : Claim.values()) {
            kinds.add(new Kind(claim, NO_EFFECT, claim.share * (1 - claim.harms - claim.helps)));
            for (int i = 0; i < SIZES.length; i++) {
                kinds.add(new Kind(
                        claim, Normal.of(-SIZES[i], SIZES[i] / 2), claim.share * claim.harms * SHARE_BY_SIZE[i]));
                kinds.add(new Kind(
                        claim, Normal.of(SIZES[i], SIZES[i] / 2), claim.share * claim.helps * SHARE_BY_SIZE[i]));
            }
        }
        return List.copyOf(kinds);
    }

    boolean isPossibleFor(Evidence evidence) {
        return (claim == Claim.ABSENT) == (evidence.share() == 0);
    }
}

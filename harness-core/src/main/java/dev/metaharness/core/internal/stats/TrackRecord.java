package dev.metaharness.core.internal.stats;

import com.google.common.primitives.Doubles;
import java.util.Collection;
import java.util.Collections;
import java.util.List;

/**
 * What this proposer's changes have turned out to be. It is how the search learns how far to trust a prediction.
 *
 * @param counts the expected number of changes of each {@link Kind}
 */
public record TrackRecord(List<Double> counts) {
    public static final TrackRecord NONE = new TrackRecord(Collections.nCopies(Kind.ALL.size(), 0.0));

    /** The assumptions in {@link Kind} weigh as much as this many changes. */
    private static final double ASSUMED_CHANGES = 12;

    public TrackRecord plus(Collection<Belief> beliefs) {
        double[] sums = Doubles.toArray(counts);
        beliefs.forEach(belief -> belief.addKindsTo(sums));
        return new TrackRecord(Doubles.asList(sums));
    }

    double weight(int kind) {
        return ASSUMED_CHANGES * Kind.ALL.get(kind).weight() + counts.get(kind);
    }
}

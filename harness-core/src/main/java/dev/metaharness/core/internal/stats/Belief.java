package dev.metaharness.core.internal.stats;

import com.google.common.primitives.Doubles;
import dev.metaharness.api.Estimate;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** What a change's evidence and its proposer's track record say about it: a weighted mixture over {@link Kind}s. */
public final class Belief {
    /** A tenth of a point is not worth a change. */
    public static final double TRIVIAL = 0.001;

    private static final double NEGLIGIBLE_WEIGHT = 1e-4;
    private static final int BISECTIONS = 16;

    private record Part(int kind, double weight, Hypothesis hypothesis, Normal unseen) {}

    private final Evidence evidence;
    private final List<Part> parts = new ArrayList<>();

    public Belief(Evidence evidence, TrackRecord record) {
        this.evidence = evidence;
        int[] kinds = IntStream.range(0, Kind.ALL.size())
                .filter(kind -> Kind.ALL.get(kind).isPossibleFor(evidence))
                .toArray();
        Hypothesis[] hypotheses = new Hypothesis[kinds.length];
        double[] logLikelihoods = new double[kinds.length];
        double solved = evidence.shortfall().evidenceOfSolved();
        double likeliest = Double.NEGATIVE_INFINITY;
        for (int i = 0; i < kinds.length; i++) {
            hypotheses[i] = new Hypothesis(Kind.ALL.get(kinds[i]), evidence);
            logLikelihoods[i] = hypotheses[i].logLikelihood()
                    + (Kind.ALL.get(kinds[i]).claim().solves() ? solved : 0);
            likeliest = Math.max(likeliest, logLikelihoods[i]);
        }
        double[] weights = new double[kinds.length];
        double total = 0;
        for (int i = 0; i < kinds.length; i++) {
            weights[i] = record.weight(kinds[i]) * StrictMath.exp(logLikelihoods[i] - likeliest);
            total += weights[i];
        }
        for (int i = 0; i < kinds.length; i++) {
            if (weights[i] / total > NEGLIGIBLE_WEIGHT) {
                parts.add(new Part(
                        kinds[i], weights[i] / total, hypotheses[i], hypotheses[i].effectOn(Stratum.HELD_OUT)));
            }
        }
    }

    public Evidence evidence() {
        return evidence;
    }

    public Normal effectOn(Stratum stratum) {
        return moments(part -> part.hypothesis.effectOn(stratum));
    }

    public Normal effectOnHeldIn() {
        return moments(part -> part.hypothesis.effectOnHeldIn());
    }

    /** Returns the effect on tasks that the proposer has not seen, which is the one that matters. */
    public Normal effect() {
        return moments(Part::unseen);
    }

    public double probabilityAbove(double threshold) {
        return average(part -> part.unseen.probabilityAbove(threshold));
    }

    /** Returns what is lost, on average, by deciding now whether the effect is above the threshold. */
    public double regret(double threshold) {
        double above = average(part -> part.unseen.expectedExcess(threshold));
        return Math.max(0, Math.min(above, above - (effect().mean() - threshold)));
    }

    public double probabilityClaimHolds() {
        return average(part -> Kind.ALL.get(part.kind).claim().holds() ? 1 : 0);
    }

    public double probabilityTasksSolved() {
        return average(part -> Kind.ALL.get(part.kind).claim().solves() ? 1 : 0);
    }

    /** Returns the effect with its central 95% credible interval. */
    public Estimate interval() {
        double mean = Doubles.constrainToRange(effect().mean(), -1, 1);
        return new Estimate(mean, Math.min(mean, quantile(0.025)), Math.max(mean, quantile(0.975)));
    }

    void addKindsTo(double[] counts) {
        parts.forEach(part -> counts[part.kind] += part.weight);
    }

    private double quantile(double probability) {
        double low = -1;
        double high = 1;
        for (int i = 0; i < BISECTIONS; i++) {
            double middle = (low + high) / 2;
            if (1 - probabilityAbove(middle) < probability) {
                low = middle;
            } else {
                high = middle;
            }
        }
        return (low + high) / 2;
    }

    private Normal moments(Function<Part, Normal> quantity) {
        double mean = 0;
        double square = 0;
        for (Part part : parts) {
            Normal value = quantity.apply(part);
            mean += part.weight * value.mean();
            square += part.weight * (value.variance() + value.mean() * value.mean());
        }
        return new Normal(mean, Math.max(0, square - mean * mean));
    }

    private double average(ToDoubleFunction<Part> quantity) {
        double sum = 0;
        for (Part part : parts) {
            sum += part.weight * quantity.applyAsDouble(part);
        }
        return sum;
    }
}

package dev.metaharness.core.internal.search;

import static java.util.stream.Collectors.joining;

import com.google.common.primitives.Doubles;
import dev.metaharness.api.Estimate;
import dev.metaharness.core.internal.stats.Belief;
import dev.metaharness.core.internal.stats.Points;
import java.util.StringJoiner;

/** Puts findings into words, for the proposer and for people. Nothing here speaks of a single held-out task. */
final class Reasons {
    private static final double CLEAR = 0.8;

    private Reasons() {}

    static String of(Finding finding, Estimate effect) {
        Belief belief = finding.belief();
        StringJoiner reason = new StringJoiner("; ");
        reason.add(Points.signed(effect) + " on unseen tasks");
        if (belief.evidence().claimed().tasks() > 0) {
            double holds = belief.probabilityClaimHolds();
            reason.add(
                    "its claim " + (holds > CLEAR ? "held" : holds < 1 - CLEAR ? "failed" : "is in doubt") + ", with "
                            + Points.signed(Doubles.constrainToRange(
                                    belief.evidence().claimed().mean(), -1, 1)) + " on the tasks it named");
        }

        finding.extraCosts()
                .forEach((name, extra) -> reason.add(name + " " + (extra > 0 ? "+" : "") + Points.amount(extra)));
        return reason.toString();
    }

    static String of(Promotion promotion) {
        StringJoiner moves = new StringJoiner(" and ");
        for (boolean rollback : new boolean[] {false, true}) {
            String ids = promotion.winners().stream()
                    .map(Finding::option)
                    .filter(option -> option.rollback() == rollback)
                    .map(Option::id)
                    .sorted()
                    .collect(joining(", "));
            if (!ids.isEmpty()) {
                moves.add((rollback ? "rolls back " : "merges ") + ids);
            }
        }
        return moves + ", for " + Points.signed(promotion.interval()) + " on unseen tasks";
    }
}

package dev.metaharness.core.internal.search;

import dev.metaharness.api.Candidate;
import dev.metaharness.core.internal.stats.Evidence;
import dev.metaharness.core.internal.stats.Reading;
import java.util.Map;

/**
 * The file on one change.
 *
 * @param base the candidate from which the change is reckoned: its parent, unless it recalls an earlier one
 * @param costs its effect on each objective
 * @param hearings the number of rounds in which it was measured
 * @param judgedIn the champion next to which it was last measured well
 */
record Case(String id, String base, Evidence evidence, Map<String, Reading> costs, int hearings, String judgedIn) {

    static Case open(Candidate change, Candidate base, double claimedShare) {
        return new Case(change.id(), base.id(), Evidence.none(claimedShare), Map.of(), 0, "");
    }

    Case heard(Finding finding) {
        return new Case(id, base, finding.belief().evidence(), finding.costs(), hearings + 1, judgedIn);
    }

    Case judgedIn(Candidate champion) {
        return new Case(id, base, evidence, costs, hearings, champion.id());
    }

    Case with(Evidence revised) {
        return new Case(id, base, revised, costs, hearings, judgedIn);
    }
}

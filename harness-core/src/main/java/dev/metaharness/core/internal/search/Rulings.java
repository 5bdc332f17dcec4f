package dev.metaharness.core.internal.search;

import static java.util.stream.Collectors.toSet;

import dev.metaharness.api.Candidate;
import dev.metaharness.api.Decision;
import dev.metaharness.api.Decision.Status;
import dev.metaharness.api.Estimate;
import dev.metaharness.core.internal.journal.History;
import dev.metaharness.core.internal.journal.Ruling;
import dev.metaharness.core.internal.lab.Lab;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The decisions of one round, as the history will show them. */
final class Rulings {

    private final Reckoning reckoning;
    private final History history;
    private final Map<String, Ruling> made = new LinkedHashMap<>();

    Rulings(Lab lab) {
        this.reckoning = new Reckoning(lab);
        this.history = lab.history();
    }

    List<Ruling> all() {
        return List.copyOf(made.values());
    }

    /** Gives the seed the estimates from which all others are reckoned. */
    void anchor(Candidate seed, Map<String, Double> estimates) {
        made.put(seed.id(), Ruling.of(seed.id(), seed.decision(), estimates));
    }

    void reject(String id, String reason) {
        amend(id, whileOut(id, Status.REJECTED), reason);
    }

    /** Rules on what the screen found, as though nothing were promoted. */
    void hear(Finding finding, Decision.Attribution found) {
        Option option = finding.option();
        if (finding.belief().evidence().isEmpty()) {
            if (finding.isClosed()) {
                reject(option.id(), "it could not be measured");
            }
            return;
        }
        Ruling old = standing(option.id());
        Status status = option.rollback()
                ? Status.KEPT
                : whileOut(option.id(), finding.isClosed() ? Status.REJECTED : Status.UNDECIDED);
        Map<String, Double> estimates = option.rollback()
                ? old.estimates()
                : reckon(
                        option.file().base(),
                        option.id(),
                        finding.belief().effect().mean(),
                        finding.extraCosts());
        Estimate effect = finding.belief().interval();
        made.put(option.id(), new Ruling(option.id(), status, Reasons.of(finding, effect), effect, found, estimates));
    }

    /** Puts on the record the champion with a change that trades score for cost, which may belong on the frontier. */
    void noteTradeOff(Finding finding, Candidate champion, Candidate traded) {
        if (traded.manifest().isEmpty() && standing(traded.id()).status() != Status.KEPT) {
            Estimate effect = finding.belief().interval();
            made.put(
                    traded.id(),
                    new Ruling(
                            traded.id(),
                            Status.REJECTED,
                            "adds " + finding.option().id() + " to " + champion.id() + ", trading score for cost: "
                                    + Reasons.of(finding, effect),
                            effect,
                            Decision.Attribution.NONE,
                            reckon(
                                    champion.id(),
                                    traded.id(),
                                    finding.belief().effect().mean(),
                                    finding.extraCosts())));
        }
    }

    /** Rules on what the gate made of an attempt to succeed the champion. */
    void decide(Promotion promotion, Candidate champion) {
        Candidate candidate = promotion.candidate();
        String objection = promotion
                .objection()
                .map(reason -> "; the gate turned it away: " + reason)
                .orElse("");
        boolean isNewMerge =
                candidate.manifest().isEmpty() && standing(candidate.id()).status() != Status.KEPT;
        if (isNewMerge) {
            made.put(
                    candidate.id(),
                    new Ruling(
                            candidate.id(),
                            promotion.passed() ? Status.KEPT : Status.REJECTED,
                            Reasons.of(promotion) + objection,
                            promotion.interval(),
                            Decision.Attribution.NONE,
                            reckon(
                                    champion.id(),
                                    candidate.id(),
                                    promotion.gain().mean(),
                                    promotion.costs())));
        }
        Set<String> winners =
                promotion.winners().stream().map(winner -> winner.option().id()).collect(toSet());
        if (promotion.passed()) {
            for (String id : promotion.movedFrom(champion)) {
                boolean kept = candidate.changes().contains(id);
                String recalled =
                        (kept ? "taken up with" : "dropped for") + " a change that recalled an earlier candidate";
                amend(
                        id,
                        kept ? Status.KEPT : Status.ROLLED_BACK,
                        winners.contains(id) ? standing(id).reason() : recalled);
            }
        } else if (winners.size() == 1 && !promotion.winners().get(0).option().rollback()) {
            winners.forEach(id -> amend(id, standing(id).status(), standing(id).reason() + objection));
        }
    }

    private Map<String, Double> reckon(String base, String id, double gain, Map<String, Double> extraCosts) {
        return reckoning.of(
                history.get(id).harness(),
                history.get(base).harness(),
                standing(base).estimates(),
                gain,
                extraCosts);
    }

    /** A change that was rolled back goes on saying so, unless it is promoted again. */
    private Status whileOut(String id, Status otherwise) {
        return standing(id).status() == Status.ROLLED_BACK ? Status.ROLLED_BACK : otherwise;
    }

    private void amend(String id, Status status, String reason) {
        Ruling old = standing(id);
        made.put(id, new Ruling(id, status, reason, old.effect(), old.attribution(), old.estimates()));
    }

    private Ruling standing(String id) {
        Candidate candidate = history.get(id);
        return made.getOrDefault(id, Ruling.of(id, candidate.decision(), candidate.estimates()));
    }
}

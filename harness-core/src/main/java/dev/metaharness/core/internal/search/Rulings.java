package dev.metaharness.core.internal.search;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Maps;
import com.google.common.primitives.Doubles;
import dev.metaharness.api.Candidate;
import dev.metaharness.api.Decision;
import dev.metaharness.api.Decision.Status;
import dev.metaharness.api.Harness;
import dev.metaharness.api.Objective;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.edit.EditRules;
import dev.metaharness.core.internal.journal.History;
import dev.metaharness.core.internal.journal.Ruling;
import dev.metaharness.core.internal.lab.Bench;
import dev.metaharness.core.internal.lab.Lab;
import dev.metaharness.core.internal.stats.Reading;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The decisions of one round, as the history will show them. */
final class Rulings {
    private static final int TASKS_FOR_A_DIRECT_COST = 8;

    private final Lab lab;
    private final History history;
    private final Map<String, Ruling> made = new LinkedHashMap<>();

    Rulings(Lab lab) {
        this.lab = lab;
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
                        Maps.transformValues(finding.costs(), Reading::mean));
        made.put(
                option.id(),
                new Ruling(
                        option.id(),
                        status,
                        Reasons.of(finding),
                        finding.belief().interval(),
                        found,
                        estimates));
    }

    /** Puts on the record the champion with a change that trades score for cost, which may belong on the frontier. */
    void noteTradeOff(Finding finding, Candidate champion, Candidate traded) {
        if (traded.manifest().isEmpty() && standing(traded.id()).status() != Status.KEPT) {
            made.put(
                    traded.id(),
                    new Ruling(
                            traded.id(),
                            Status.REJECTED,
                            "adds " + finding.option().id() + " to " + champion.id() + ", trading score for cost: "
                                    + Reasons.of(finding),
                            finding.belief().interval(),
                            Decision.Attribution.NONE,
                            reckon(
                                    champion.id(),
                                    traded.id(),
                                    finding.belief().effect().mean(),
                                    Maps.transformValues(finding.costs(), Reading::mean))));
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

    /** Candidates run on different tasks, so their plain means cannot be compared. Each is reckoned from its base. */
    private Map<String, Double> reckon(String base, String id, double gain, Map<String, Double> extraCosts) {
        Map<String, Double> estimates = new TreeMap<>(standing(base).estimates());
        estimates.computeIfPresent(History.SCORE, (name, score) -> Doubles.constrainToRange(score + gain, 0, 1));
        for (Objective objective : lab.objectives()) {
            double extra = directExtraCost(
                            objective,
                            history.get(id).harness(),
                            history.get(base).harness())
                    .orElse(extraCosts.getOrDefault(objective.name(), 0.0));
            estimates.computeIfPresent(
                    objective.name(), (name, cost) -> cost < 0 ? cost + extra : Math.max(0, cost + extra));
        }
        estimates.computeIfPresent(Objective.SIZE.name(), (name, size) ->
                (double) EditRules.size(history.get(id).harness()));
        return estimates;
    }

    /** Costs vary far less than scores, so a few tasks that both have run beat what mixes suggest. */
    private OptionalDouble directExtraCost(Objective objective, Harness harness, Harness base) {
        double[] differences = Stream.concat(lab.heldIn().stream(), lab.heldOut().stream())
                .mapToDouble(task -> meanCost(objective, harness, task) - meanCost(objective, base, task))
                .filter(Double::isFinite)
                .toArray();
        return differences.length < TASKS_FOR_A_DIRECT_COST
                ? OptionalDouble.empty()
                : Arrays.stream(differences).average();
    }

    private double meanCost(Objective objective, Harness harness, Task task) {
        return lab.scores(harness, task).stream()
                .flatMapToDouble(rollout -> Bench.cost(objective, harness, rollout).stream())
                .average()
                .orElse(Double.NaN);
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

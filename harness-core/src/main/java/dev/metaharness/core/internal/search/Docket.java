package dev.metaharness.core.internal.search;

import static java.util.Comparator.comparing;
import static java.util.Comparator.comparingInt;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.metaharness.api.Candidate;
import dev.metaharness.api.ChangeManifest;
import dev.metaharness.api.Decision;
import dev.metaharness.api.Harness;
import dev.metaharness.core.internal.journal.Ruling;
import dev.metaharness.core.internal.lab.Lab;
import dev.metaharness.core.internal.stats.Belief;
import dev.metaharness.core.internal.stats.Reading;
import dev.metaharness.core.internal.stats.TrackRecord;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The open cases as a round works on them, and the rulings that it makes. */
final class Docket {
    private static final int MOST_OPTIONS = 48;
    private static final int MOST_HEARINGS = 5;
    private static final double SURE = 0.97;

    private final Lab lab;
    private final Candidate champion;
    private final Map<String, Case> cases = new LinkedHashMap<>();
    private final Map<String, Ruling> rulings = new LinkedHashMap<>();
    private TrackRecord trackRecord;

    Docket(Lab lab, Notes notes) {
        this.lab = lab;
        this.champion = lab.champion();
        this.trackRecord = notes.trackRecord();
        notes.cases().forEach(file -> cases.put(file.id(), file));
    }

    Notes notes(@Nullable String dryFor, int usedAtReview, boolean justReviewed) {
        return new Notes(List.copyOf(cases.values()), trackRecord, dryFor, usedAtReview, justReviewed);
    }

    List<Ruling> rulings() {
        return List.copyOf(rulings.values());
    }

    void open(Candidate change, int surveyed) {
        int claimed = lab.heldIn(
                        change.manifest().map(ChangeManifest::predictedFixes).orElse(List.of()))
                .size();
        cases.put(
                change.id(), Case.open(change, champion, (double) claimed / Math.max(1, Math.max(claimed, surveyed))));
    }

    /** Whether a further round would have something to look at even without new changes. */
    boolean hasUnfinishedBusiness() {
        return cases.values().stream()
                .anyMatch(file -> !isKept(file) || !file.judgedIn().equals(champion.id()));
    }

    /** Returns the changes that might be added: the unheard first, then the undecided. */
    List<Option> additions() {
        Map<Harness, Option> options = new LinkedHashMap<>();
        for (Case file : cases.values().stream()
                .filter(file -> !isKept(file))
                .sorted(comparingInt(Case::hearings))
                .limit(MOST_OPTIONS)
                .toList()) {
            Optional<Option> option = Option.of(file, lab);
            Optional<String> problem = option.isEmpty()
                    ? Optional.of("a change that was promoted since has rewritten the same lines")
                    : lab.problem(option.get().alone().harness())
                            .map(cause -> "together with the changes promoted since, " + cause)
                            .or(() -> Optional.ofNullable(options.putIfAbsent(
                                            option.get().alone().harness(), option.get()))
                                    .map(twin -> "it now does the same as " + twin.id()));
            problem.ifPresent(reason -> reject(file.id(), reason));
        }
        return List.copyOf(options.values());
    }

    /**
     * Returns the kept change that has gone longest without being measured next to the present champion. Only one sure
     * change is audited at a time: two that do the same job would each look useful whenever the other was out.
     */
    Optional<Option> audit() {
        for (Case file : cases.values().stream()
                .filter(file -> isKept(file) && !file.judgedIn().equals(champion.id()))
                .sorted(comparing(Case::judgedIn))
                .toList()) {
            Optional<Option> option = rollback(file);
            if (option.isPresent()) {
                return option;
            }
            audited(file.id());
        }
        return Optional.empty();
    }

    void audited(String id) {
        cases.computeIfPresent(id, (same, file) -> file.judgedIn(champion));
    }

    /** Returns the kept changes whose worth is still in doubt, to be screened again for free beside the others. */
    List<Option> doubtful(int taken) {
        return cases.values().stream()
                .filter(file ->
                        isKept(file) && new Belief(file.evidence(), trackRecord).probabilityAbove(bar(file)) < SURE)
                .sorted(comparingInt(Case::hearings))
                .flatMap(file -> rollback(file).stream())
                .limit(Math.max(0, MOST_OPTIONS - taken))
                .toList();
    }

    private double bar(Case file) {
        return Finding.bar(file.costs(), lab.acceptableLoss());
    }

    private Optional<Option> rollback(Case file) {
        return Option.of(file, lab)
                .filter(option -> lab.problem(option.alone().harness()).isEmpty());
    }

    private boolean isKept(Case file) {
        return champion.changes().contains(file.id());
    }

    void reject(String id, String reason) {
        cases.remove(id);
        boolean wasKeptOnce = standing(id).status() == Decision.Status.ROLLED_BACK;
        amend(lab.history().get(id), wasKeptOnce ? Decision.Status.ROLLED_BACK : Decision.Status.REJECTED, reason);
    }

    /** Gives the seed the estimates from which all others are reckoned. */
    void anchor(Map<String, Double> estimates) {
        if (champion.parent().isEmpty() && lab.round() == 0) {
            rulings.put(champion.id(), Ruling.of(champion.id(), champion.decision(), estimates));
        }
    }

    /** Records what the screen found, as though nothing were promoted. */
    void hear(List<Finding> findings, Function<Option, Decision.Attribution> attribution) {
        trackRecord = trackRecord.plus(findings.stream()
                .filter(finding -> finding.option().isNew())
                .map(Finding::belief)
                .toList());
        for (Finding finding : findings) {
            Case file = finding.option().file().heard(finding);
            Candidate change = lab.history().get(file.id());
            boolean isFirst = file.hearings() == 1;
            Decision.Status status = finding.option().rollback()
                    ? Decision.Status.KEPT
                    : finding.isHopeless() || file.hearings() >= MOST_HEARINGS
                            ? Decision.Status.REJECTED
                            : Decision.Status.UNDECIDED;
            if (status == Decision.Status.REJECTED) {
                cases.remove(file.id());
            } else {
                cases.put(file.id(), file);
            }
            if (!finding.belief().evidence().isEmpty()) {
                boolean wasKeptOnce = change.decision().status() == Decision.Status.ROLLED_BACK;
                Decision decision = new Decision(
                        wasKeptOnce ? Decision.Status.ROLLED_BACK : status,
                        Reasons.of(finding),
                        Optional.of(finding.belief().interval()),
                        isFirst
                                ? attribution.apply(finding.option())
                                : change.decision().attribution());
                Map<String, Double> estimates = finding.option().rollback()
                        ? change.estimates()
                        : Estimates.after(
                                estimatesOf(file.base()),
                                finding.belief().effect().mean(),
                                Maps.transformValues(finding.costs(), Reading::mean),
                                change.harness());
                rulings.put(file.id(), Ruling.of(file.id(), decision, estimates));
            } else if (status == Decision.Status.REJECTED) {
                reject(file.id(), "it could not be measured");
            }
        }
    }

    /** Records what the gate made of a merge, and returns the champion after it. */
    Candidate decide(Promotion promotion) {
        Candidate candidate = promotion.candidate();
        if (candidate.manifest().isEmpty() && candidate.parent().isPresent()) {
            Decision decision = new Decision(
                    Decision.Status.KEPT,
                    Reasons.of(promotion),
                    Optional.of(promotion.interval()),
                    Decision.Attribution.NONE);
            rulings.put(
                    candidate.id(),
                    Ruling.of(
                            candidate.id(),
                            decision,
                            Estimates.after(
                                    estimatesOf(champion.id()),
                                    promotion.gain().mean(),
                                    promotion.costs(),
                                    candidate.harness())));
        }
        if (promotion.objection().isPresent()) {
            turnAway(
                    promotion,
                    "the gate turned it away: " + promotion.objection().get());
            return champion;
        }
        cases.replaceAll((id, file) -> file.aged());
        for (Finding winner : promotion.winners()) {
            Case file = winner.option().file().heard(winner);
            if (winner.option().rollback() && (winner.isHopeless() || file.hearings() >= MOST_HEARINGS)) {
                cases.remove(file.id());
            } else {
                cases.put(file.id(), promotion.winners().size() == 1 ? file.judgedIn(candidate) : file);
            }
        }
        for (String id : Sets.symmetricDifference(
                new LinkedHashSet<>(champion.changes()), new LinkedHashSet<>(candidate.changes()))) {
            boolean kept = candidate.changes().contains(id);
            boolean onItsOwn = promotion.winners().stream()
                    .anyMatch(winner -> winner.option().id().equals(id));
            String reason = onItsOwn
                    ? standing(id).reason()
                    : (kept ? "taken up with" : "dropped for") + " a change that recalled an earlier candidate";
            amend(lab.history().get(id), kept ? Decision.Status.KEPT : Decision.Status.ROLLED_BACK, reason);
            if (!onItsOwn) {
                cases.remove(id);
            }
        }

        return candidate;
    }

    private void turnAway(Promotion promotion, String reason) {
        if (promotion.candidate().manifest().isEmpty()
                && promotion.candidate().parent().isPresent()) {
            amend(promotion.candidate(), Decision.Status.REJECTED, Reasons.of(promotion) + "; " + reason);
        }
        Option first = promotion.winners().get(0).option();
        if (promotion.winners().size() == 1 && !first.rollback()) {
            amend(
                    lab.history().get(first.id()),
                    standing(first.id()).status(),
                    standing(first.id()).reason() + "; " + reason);
        }
    }

    private void amend(Candidate candidate, Decision.Status status, String reason) {
        Ruling old = standing(candidate.id());
        rulings.put(
                candidate.id(),
                new Ruling(candidate.id(), status, reason, old.effect(), old.attribution(), old.estimates()));
    }

    private Map<String, Double> estimatesOf(String id) {
        return standing(id).estimates();
    }

    private Ruling standing(String id) {
        Candidate candidate = lab.history().get(id);
        return rulings.getOrDefault(id, Ruling.of(id, candidate.decision(), candidate.estimates()));
    }
}

package dev.metaharness.core.internal.search;

import dev.metaharness.core.internal.stats.TrackRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the search carries from round to round.
 *
 * @param cases the changes that are in the champion or still undecided
 * @param dryFor the champion for which the proposer last had nothing new
 * @param usedAtReview the rollouts that had been used when the last round without new changes ended
 * @param justReviewed whether there have been no new changes since then
 */
record Notes(
        List<Case> cases, TrackRecord trackRecord, @Nullable String dryFor, int usedAtReview, boolean justReviewed) {
    static final Notes NONE = new Notes(List.of(), TrackRecord.NONE, null, 0, true);
}

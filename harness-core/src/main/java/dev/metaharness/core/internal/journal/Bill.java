package dev.metaharness.core.internal.journal;

import dev.metaharness.api.Usage;

/** What a run has paid for model calls, in so many {@code charges}. */
public record Bill(Usage rollouts, Usage proposer, int charges) {
    static final Bill NOTHING = new Bill(Usage.NONE, Usage.NONE, 0);

    Bill plus(Entry.Paid paid) {
        return paid.payer() == Entry.Payer.ROLLOUT
                ? new Bill(rollouts.plus(paid.usage()), proposer, charges + 1)
                : new Bill(rollouts, proposer.plus(paid.usage()), charges + 1);
    }

    Bill orLater(Bill other) {
        return other.charges > charges ? other : this;
    }

    public Usage total() {
        return rollouts.plus(proposer);
    }
}

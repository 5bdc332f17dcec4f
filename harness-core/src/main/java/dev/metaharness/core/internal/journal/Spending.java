package dev.metaharness.core.internal.journal;

import java.util.ArrayList;
import java.util.List;

/** What a run has used up, over all its resumptions. */
public final class Spending {
    private final List<Integer> controlBatchesThisRound = new ArrayList<>();
    private int scored;
    private int controls;
    private int leftOut;
    private int proposals;
    private double rolloutMillis;

    Spending() {}

    void apply(Entry entry) {
        if (entry instanceof Entry.Scored rollout) {
            scored++;
            rolloutMillis += rollout.millis();
        } else if (entry instanceof Entry.LeftOut) {
            leftOut++;
        } else if (entry instanceof Entry.Control control) {
            controls++;
            controlBatchesThisRound.add(control.batch());
        } else if (entry instanceof Entry.Proposed call) {
            proposals += call.charged();
        } else if (entry instanceof Entry.RoundEnded || entry instanceof Entry.Tested) {
            controlBatchesThisRound.clear();
        }
    }

    /** Returns the rollouts paid for, controls included. */
    public int rollouts() {
        return scored + controls;
    }

    /** Returns the controls run up to a batch of this round, so that a round played again sees what it saw before. */
    public int controlsThrough(int batch) {
        return controls
                - (int) controlBatchesThisRound.stream()
                        .filter(later -> later > batch)
                        .count();
    }

    public int leftOut() {
        return leftOut;
    }

    public int proposals() {
        return proposals;
    }

    public double meanRolloutMillis() {
        return scored == 0 ? 0 : rolloutMillis / scored;
    }

    public boolean isNothing() {
        return scored + leftOut + proposals == 0;
    }
}

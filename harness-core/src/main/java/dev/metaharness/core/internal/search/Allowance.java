package dev.metaharness.core.internal.search;

import com.google.common.primitives.Ints;
import dev.metaharness.core.internal.lab.Lab;

/** A part of the rollouts that are left, set aside for one step. */
final class Allowance {
    private final Lab lab;
    private final int size;
    private final int usedBefore;

    Allowance(Lab lab, double size) {
        this.lab = lab;
        this.size = Ints.constrainToRange((int) size, 0, lab.rolloutsLeft());
        this.usedBefore = lab.rolloutsUsed();
    }

    int size() {
        return size;
    }

    int left() {
        return Ints.constrainToRange(size - (lab.rolloutsUsed() - usedBefore), 0, lab.rolloutsLeft());
    }

    int pairs() {
        return left() / 2;
    }
}

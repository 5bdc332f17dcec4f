package dev.metaharness.core.internal.search;

import com.google.common.primitives.Ints;
import dev.metaharness.core.internal.lab.Lab;

/** A part of the rollouts that are left, set aside for one step. */
final class Allowance {
    private final Lab lab;
    private final int size;
    private final int usedBefore;

    /** What later steps are owed. Under a limit on tokens, money or time, what is left can shrink faster than it is used. */
    private final int owed;

    Allowance(Lab lab, double size) {
        this(lab, size, 0);
    }

    private Allowance(Lab lab, double size, int owed) {
        this.lab = lab;
        this.owed = owed;
        this.size = Ints.constrainToRange((int) size, 0, available());
        this.usedBefore = lab.rolloutsUsed();
    }

    /** Returns what is left of this, but for so many rollouts that a later step needs. */
    Allowance less(int rollouts) {
        return new Allowance(lab, left() - rollouts, owed + rollouts);
    }

    Allowance inWavesOf(Stride stride) {
        return new Allowance(lab, stride.near(size), owed);
    }

    Allowance part(double share) {
        return new Allowance(lab, size * share, owed);
    }

    int size() {
        return size;
    }

    int left() {
        return Ints.constrainToRange(size - (lab.rolloutsUsed() - usedBefore), 0, available());
    }

    int pairs() {
        return left() / 2;
    }

    private int available() {
        return Math.max(0, lab.rolloutsLeft() - owed);
    }
}

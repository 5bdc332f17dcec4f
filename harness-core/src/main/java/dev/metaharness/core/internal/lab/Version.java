package dev.metaharness.core.internal.lab;

import dev.metaharness.api.Candidate;
import dev.metaharness.api.Harness;
import java.util.List;

/** A harness, and the ids of the proposed changes that it holds. */
public record Version(Harness harness, List<String> changes) {
    public static Version of(Candidate candidate) {
        return new Version(candidate.harness(), candidate.changes());
    }
}

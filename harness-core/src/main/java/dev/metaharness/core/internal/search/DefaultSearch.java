package dev.metaharness.core.internal.search;

import dev.metaharness.core.internal.lab.Lab;
import dev.metaharness.core.internal.lab.Search;

/** The default search. It keeps nothing between rounds but its notes. */
public final class DefaultSearch implements Search {
    @Override
    public Conclusion playRound(Lab lab) {
        return new Round(lab).play();
    }
}

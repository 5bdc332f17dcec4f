package dev.metaharness.core;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Lists;
import dev.metaharness.api.EditSurface;
import dev.metaharness.api.Proposal;
import dev.metaharness.api.Proposer;
import dev.metaharness.core.internal.propose.ExampleAdder;
import dev.metaharness.core.internal.propose.ParameterTuner;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** The proposers that come with the library. */
public final class Proposers {
    private Proposers() {}

    /**
     * Returns a proposer that tunes the parameters that the harness declares. It needs no model. In any editable text
     * file, a {@code @tune} comment gives the values for the {@code name = value} or {@code name: value} line below it:
     *
     * <pre>
     * # &#64;tune 1..20
     * neighbours = 1
     * # &#64;tune 0.01..10 log
     * temperature = 1.0
     * # &#64;tune terse | thorough
     * style = terse
     * </pre>
     *
     * <p>A range of whole numbers gives whole numbers. A bad declaration, or none at all, stops the run.
     */
    public static Proposer parameters() {
        return new ParameterTuner();
    }

    /**
     * Returns a proposer that appends failed held-in tasks to each file declared with {@link EditSurface#examples}, one
     * <code>{"input":…,"expected":…}</code> line each, within the file's cap. It needs no model. If no example file is
     * declared, the run stops.
     *
     * @param perChange the most examples in one change: a few for a prompt, a hundred for a retrieval index
     * @throws IllegalArgumentException if {@code perChange} is not positive
     */
    public static Proposer examples(int perChange) {
        checkArgument(perChange > 0, "perChange must be positive, but was %s", perChange);
        return new ExampleAdder(perChange);
    }

    /** Returns a proposer that asks each of these in order, and offers all their changes, taking them in turn. */
    public static Proposer all(Proposer first, Proposer... more) {
        List<Proposer> proposers = List.copyOf(Lists.asList(first, more));
        return context -> {
            List<Iterator<Proposal>> answers = new ArrayList<>();
            for (Proposer proposer : proposers) {
                answers.add(proposer.propose(context).iterator());
            }
            List<Proposal> proposals = new ArrayList<>();
            while (answers.stream().anyMatch(Iterator::hasNext)) {
                answers.stream().filter(Iterator::hasNext).forEachOrdered(answer -> proposals.add(answer.next()));
            }
            return proposals;
        };
    }
}

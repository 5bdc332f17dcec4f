package dev.metaharness.core.internal.edit;

import static java.util.Comparator.comparingInt;

import com.github.difflib.DiffUtils;
import com.github.difflib.algorithm.myers.MyersDiffWithLinearSpace;
import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** Replaces the lines of a text from {@code start} up to, but not including, {@code end}. */
record Hunk(int start, int end, List<String> lines) {

    /** Line breaks separate lines rather than end them, so appending to an unfinished last line changes no line. */
    static List<String> linesOf(String text) {
        return Splitter.on('\n').splitToList(text);
    }

    static List<Hunk> between(List<String> before, List<String> after) {
        List<Hunk> hunks = new ArrayList<>();
        for (var delta :
                DiffUtils.diff(before, after, new MyersDiffWithLinearSpace<>()).getDeltas()) {
            int start = delta.getSource().getPosition();
            Hunk hunk = new Hunk(
                    start, start + delta.getSource().size(), delta.getTarget().getLines());
            boolean continuesLast = !hunks.isEmpty() && hunks.get(hunks.size() - 1).end == start;
            hunks.add(continuesLast ? hunks.remove(hunks.size() - 1).followedBy(hunk) : hunk);
        }
        return hunks;
    }

    /** Applies hunks that do not conflict. Insertions at one place go in in the order given. */
    static String apply(List<String> before, Collection<Hunk> hunks) {
        List<Hunk> distinct = hunks.stream().distinct().toList();
        List<String> after = new ArrayList<>(before);
        // From the end backwards, so that no hunk moves the lines of one that is still to come.
        Lists.reverse(distinct.stream()
                        .filter(hunk -> distinct.stream().noneMatch(hunk::isPartOf))
                        .flatMap(hunk -> hunk.splitAround(distinct))
                        .sorted(comparingInt(Hunk::start).thenComparingInt(Hunk::end))
                        .toList())
                .forEach(hunk -> {
                    after.subList(hunk.start, hunk.end).clear();
                    after.addAll(hunk.start, hunk.lines);
                });
        return String.join("\n", after);
    }

    /** Makes room for insertions that fall inside the lines that this replaces. */
    private Stream<Hunk> splitAround(List<Hunk> others) {
        OptionalInt cut = others.stream()
                .filter(Hunk::isInsertion)
                .mapToInt(Hunk::start)
                .filter(at -> start < at && at < end)
                .min();
        if (cut.isEmpty()) {
            return Stream.of(this);
        }
        int kept = Math.min(cut.getAsInt() - start, lines.size());
        return Stream.concat(
                Stream.of(new Hunk(start, cut.getAsInt(), lines.subList(0, kept))),
                new Hunk(cut.getAsInt(), end, lines.subList(kept, lines.size())).splitAround(others));
    }

    private boolean isInsertion() {
        return start == end;
    }

    /** Unlike in git, only hunks that replace the same line conflict: neighbours must be able to come and go alone. */
    boolean conflictsWith(Hunk other) {
        return Math.max(start, other.start) < Math.min(end, other.end) && !equals(other);
    }

    /** Whether another insertion at the same place already brings these lines. */
    private boolean isPartOf(Hunk other) {
        return isInsertion()
                && other.isInsertion()
                && other.start == start
                && other.lines.size() > lines.size()
                && Collections.indexOfSubList(other.lines, lines) >= 0;
    }

    private Hunk followedBy(Hunk next) {
        return new Hunk(
                start,
                next.end,
                Stream.concat(lines.stream(), next.lines.stream()).toList());
    }
}

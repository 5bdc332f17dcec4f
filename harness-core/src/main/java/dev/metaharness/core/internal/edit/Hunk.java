package dev.metaharness.core.internal.edit;

import static java.util.Comparator.comparingInt;

import com.github.difflib.DiffUtils;
import com.github.difflib.algorithm.myers.MyersDiffWithLinearSpace;
import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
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

    /** Applies hunks that do not overlap. Insertions at one place go in in the order given. */
    static String apply(List<String> before, Collection<Hunk> hunks) {
        List<String> after = new ArrayList<>();
        int next = 0;
        for (Hunk hunk : hunks.stream()
                .distinct()
                .sorted(comparingInt(Hunk::start).thenComparingInt(Hunk::end))
                .toList()) {
            after.addAll(before.subList(next, hunk.start));
            after.addAll(hunk.lines);
            next = hunk.end;
        }
        after.addAll(before.subList(next, before.size()));
        return String.join("\n", after);
    }

    /** Unlike in git, neighbours do not conflict: settings on adjacent lines must be able to come and go alone. */
    boolean conflictsWith(Hunk other) {
        return start < other.end && other.start < end && !equals(other);
    }

    private Hunk followedBy(Hunk next) {
        return new Hunk(
                start,
                next.end,
                Stream.concat(lines.stream(), next.lines.stream()).toList());
    }
}

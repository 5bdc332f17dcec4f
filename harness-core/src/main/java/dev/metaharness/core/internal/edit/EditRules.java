package dev.metaharness.core.internal.edit;

import com.google.common.collect.Sets;
import dev.metaharness.api.EditSurface;
import dev.metaharness.api.Harness;
import dev.metaharness.api.HarnessFile;
import dev.metaharness.api.Task;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The free checks on a real diff. Each returns what is wrong, in words for the proposer. */
public final class EditRules {
    private static final EditSurface ANY_PATH = EditSurface.everything();

    private final Harness seed;
    private final EditSurface surface;
    private final CopiedText copiedText;
    // The same few files come back in mix after mix.
    private final Map<List<String>, Optional<String>> problemByFile = new HashMap<>();

    public EditRules(Harness seed, EditSurface surface, List<Task> heldIn) {
        this.seed = seed;
        this.surface = surface;
        this.copiedText = new CopiedText(heldIn);
    }

    public static long size(Harness harness) {
        return harness.files().values().stream().mapToLong(HarnessFile::size).sum();
    }

    /** Checks that the new files are fit to be written to disk at all, even as a record of a rejected change. */
    public static Optional<String> unwritable(Harness parent, Harness child) {
        for (String path :
                Sets.difference(child.files().keySet(), parent.files().keySet())) {
            if (!ANY_PATH.isEditable(path)) {
                return Optional.of("'" + path + "' is a name for version control or secrets, which no harness holds");
            }
            if (child.files().keySet().stream().anyMatch(other -> differOnlyInCase(path, other))) {
                return Optional.of(
                        "'" + path + "' differs from another path only in case, which some disks cannot hold");
            }
            try {
                Path unused = Path.of(path);
            } catch (InvalidPathException e) {
                return Optional.of("'" + path + "' cannot be a file name on this machine");
            }
        }
        return Optional.empty();
    }

    private static boolean differOnlyInCase(String path, String other) {
        int shorter = Math.min(path.length(), other.length());
        return (path + "/").regionMatches(true, 0, other + "/", 0, shorter + 1)
                && !path.regionMatches(0, other, 0, shorter);
    }

    /** Checks a harness against the edit surface. The seed is the reference, so merges and recalls are covered too. */
    public Optional<String> outsideSurface(Harness harness) {
        for (String path : seed.differences(harness)) {
            HarnessFile file = harness.files().get(path);
            Optional<String> problem = problemByFile.computeIfAbsent(
                    List.of(path, file == null ? "" : file.sha256()),
                    key -> outsideSurface(path, seed.files().get(path), file));
            if (problem.isPresent()) {
                return problem;
            }
        }
        long growth = size(harness) - size(seed);
        return growth <= surface.maxGrowthBytes()
                ? Optional.empty()
                : Optional.of("the harness would be " + growth + " bytes larger than the seed; the cap is "
                        + surface.maxGrowthBytes());
    }

    private Optional<String> outsideSurface(String path, @Nullable HarnessFile before, @Nullable HarnessFile after) {
        if (!surface.isEditable(path)) {
            return Optional.of("'" + path + "' is outside the edit surface (" + surface + ")");
        }
        long cap = surface.fileCap(path).orElse(Long.MAX_VALUE);
        if (after != null && after.size() > Math.max(cap, before == null ? 0 : before.size())) {
            return Optional.of("'" + path + "' would be " + after.size() + " bytes; its cap is " + cap);
        }
        try {
            List<String> fixed = MarkedRegions.fixedLines(path, before);
            return fixed.isEmpty() || fixed.equals(MarkedRegions.fixedLines(path, after))
                    ? Optional.empty()
                    : Optional.of("'" + path + "' was changed outside its EDIT-START and EDIT-END marks");
        } catch (IllegalArgumentException brokenMarks) {
            return Optional.of(String.valueOf(brokenMarks.getMessage()));
        }
    }

    /** Checks that no task's text was pasted outside the declared example files. */
    public Optional<String> copiesTask(Harness parent, Harness child) {
        for (Map.Entry<String, List<String>> added :
                Patch.between(parent, child).addedText().entrySet()) {
            String path = added.getKey();
            if (surface.exampleFiles().contains(path)) {
                continue;
            }
            String old = Optional.ofNullable(parent.files().get(path))
                    .flatMap(HarnessFile::text)
                    .orElse("");
            Optional<Task> source = copiedText.source(added.getValue(), old);
            if (source.isPresent()) {
                return Optional.of("'" + path + "' copies text from task "
                        + source.get().id() + "; state the general rule, or use a declared example file");
            }
        }
        return Optional.empty();
    }
}

package dev.metaharness.core.internal.edit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.metaharness.api.Harness;
import dev.metaharness.api.HarnessFile;
import dev.metaharness.core.internal.store.AtomicFiles;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Changes a user's folder from one harness to another. It overwrites only content that the run also holds, so nothing
 * can be lost, and a half-done update can be repeated or reversed.
 */
public final class FolderUpdate {
    private final Path folder;
    private final List<Harness> known;

    /** Takes the versions that the folder's files may be in. */
    public FolderUpdate(Path folder, List<Harness> known) throws IOException {
        this.folder = folder.toRealPath();
        this.known = known;
    }

    /**
     * Makes the folder's files match {@code target}, and returns the paths that it changed.
     *
     * @param required the paths that must end up matching; other paths are changed only if in a known version
     * @throws IllegalStateException if a required path holds something unknown; nothing has been written then
     */
    public List<String> moveTo(Harness target, Set<String> required) throws IOException {
        Set<String> paths = new TreeSet<>(required);
        known.forEach(version -> paths.addAll(version.differences(target)));
        List<String> updates = new ArrayList<>();
        List<String> refused = new ArrayList<>();
        for (String path : paths) {
            if (holds(path, target, paths)) {
                continue;
            }
            if (holdsKnownVersion(path, paths)) {
                updates.add(path);
            } else if (required.contains(path)) {
                refused.add(differsInLineEnds(path) ? path + " (only in its line ends)" : path);
            }
        }
        if (!refused.isEmpty()) {
            throw new IllegalStateException(
                    "Nothing was written, because these files in " + folder
                            + " are missing or have changed since the run read them: " + String.join(", ", refused)
                            + ". Check that this is the seed's folder; then restore them, or merge the candidate's diff by hand.");
        }
        // Deletions first, since a folder may take a file's place.
        for (String path : updates) {
            if (!target.files().containsKey(path)) {
                delete(folder.resolve(path));
            }
        }
        for (String path : updates) {
            if (target.files().containsKey(path)) {
                AtomicFiles.write(folder.resolve(path), target.file(path));
            }
        }
        return List.copyOf(updates);
    }

    /** Git and editors convert them unasked, and a diff does not show it. */
    private boolean differsInLineEnds(String path) throws IOException {
        Path file = folder.resolve(path);
        if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
            return false;
        }
        long size = Files.size(file);
        for (Harness version : known) {
            HarnessFile expected = version.files().get(path);
            if (expected != null
                    && size != expected.size()
                    && size <= 2L * expected.size()
                    && withoutReturns(Files.readAllBytes(file)).equals(withoutReturns(expected.bytes()))) {
                return true;
            }
        }
        return false;
    }

    private static String withoutReturns(byte[] bytes) {
        return new String(bytes, ISO_8859_1).replace("\r\n", "\n");
    }

    private boolean holdsKnownVersion(String path, Set<String> managed) throws IOException {
        for (Harness version : known) {
            if (holds(path, version, managed)) {
                return true;
            }
        }
        return false;
    }

    private boolean holds(String path, Harness version, Set<String> managed) throws IOException {
        Path file = folder.resolve(path);
        for (Path step = file; !step.equals(folder); step = requireNonNull(step.getParent())) {
            if (Files.isSymbolicLink(step)
                    || (!step.equals(file) && Files.isRegularFile(step) && !managed.contains(relative(step)))) {
                return false;
            }
        }
        HarnessFile expected = version.files().get(path);
        if (expected != null) {
            return Files.isRegularFile(file)
                    && Files.size(file) == expected.size()
                    && AtomicFiles.matches(file, expected);
        }
        if (!Files.isDirectory(file)) {
            return !Files.exists(file);
        }
        try (Stream<Path> inside = Files.walk(file)) {
            return inside.allMatch(
                    entry -> Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS) || managed.contains(relative(entry)));
        }
    }

    private String relative(Path file) {
        return folder.relativize(file).toString().replace(folder.getFileSystem().getSeparator(), "/");
    }

    private void delete(Path file) throws IOException {
        try {
            for (Path step = file; !step.equals(folder); step = requireNonNull(step.getParent())) {
                Files.delete(step);
            }
        } catch (DirectoryNotEmptyException stillInUse) {
            // Only the folders that this left empty go.
        }
    }
}

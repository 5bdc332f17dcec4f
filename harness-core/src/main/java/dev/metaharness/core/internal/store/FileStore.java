package dev.metaharness.core.internal.store;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.io.Closer;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.metaharness.api.HarnessFile;
import dev.metaharness.api.TraceStore;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A store of plain files in one directory. */
public final class FileStore implements TraceStore {
    private static final int MOST_OPEN_LOGS = 500;

    private final Path root;

    public FileStore(Path root) {
        this.root = root.toAbsolutePath().normalize();
    }

    public Path root() {
        return root;
    }

    /** Refuses a run directory inside the seed's folder or around it, since the run would then write to the seed. */
    public void requireApartFrom(Path seedFolder) {
        Path existing = root;
        while (!Files.exists(existing)) {
            existing = requireNonNull(existing.getParent());
        }
        try {
            Path real = existing.toRealPath().resolve(existing.relativize(root));
            checkArgument(
                    !real.startsWith(seedFolder) && !seedFolder.startsWith(real),
                    "The run directory %s and the seed's folder %s lie one inside the other; keep them apart",
                    root,
                    seedFolder);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public Writer open() throws IOException {
        checkArgument(!Files.isRegularFile(root), "The runDirectory %s is a file; choose a folder", root);
        Files.createDirectories(root);
        if (!Files.exists(root.resolve(DirectoryLock.FILE)) && !Files.exists(root.resolve("run.json"))) {
            try (Stream<Path> entries = Files.list(root)) {
                if (entries.anyMatch(
                        entry -> !String.valueOf(entry.getFileName()).startsWith("."))) {
                    throw new IllegalArgumentException(
                            root + " holds files that are not a run's; choose a new or empty run directory");
                }
            }
        }
        return new FileWriter(DirectoryLock.acquire(root));
    }

    @Override
    public Optional<byte[]> read(String path) throws IOException {
        Path file = resolve(path);
        return Files.isRegularFile(file) ? Optional.of(Files.readAllBytes(file)) : Optional.empty();
    }

    @Override
    public Stream<String> lines(String log, long position) throws IOException {
        return LogFile.lines(resolve(log), position);
    }

    private Path resolve(String path) {
        Path file = root.resolve(path).normalize();
        checkArgument(file.startsWith(root) && !file.equals(root), "'%s' is outside the run directory", path);
        return file;
    }

    @Override
    public String toString() {
        return root.toString();
    }

    private final class FileWriter implements Writer {
        private final DirectoryLock lock;
        private final Map<String, LogFile> unflushed = new HashMap<>();

        FileWriter(DirectoryLock lock) {
            this.lock = lock;
        }

        /** Writing makes folders as needed, and would else begin half a run where the directory used to be. */
        private Path toChange(String path) throws IOException {
            lock.requireInPlace();
            return resolve(path);
        }

        @Override
        public long append(String log, String line) throws IOException {
            LogFile file = unflushed.get(log);
            if (file == null) {
                if (unflushed.size() >= MOST_OPEN_LOGS) {
                    flush();
                }
                file = new LogFile(toChange(log));
                unflushed.put(log, file);
            }
            return file.append(line);
        }

        @Override
        public void write(String path, HarnessFile file) throws IOException {
            AtomicFiles.write(toChange(path), file);
        }

        @Override
        public void writeCopy(String path, HarnessFile file) throws IOException {
            if (file.executable()) {
                write(path, file);
                return;
            }
            File target = toChange(path).toFile();
            requireNonNull(target.getParentFile()).mkdirs();
            try (OutputStream out = new FileOutputStream(target)) {
                out.write(file.bytes());
            }
        }

        @Override
        public void delete(String folder) throws IOException {
            flush();
            Path path = toChange(folder);
            if (Files.exists(path, LinkOption.NOFOLLOW_LINKS)) {
                MoreFiles.deleteRecursively(path, RecursiveDeleteOption.ALLOW_INSECURE);
            }
        }

        @Override
        public void flush() throws IOException {
            try (Closer closer = Closer.create()) {
                unflushed.values().forEach(closer::register);
                unflushed.clear();
            }
        }

        @Override
        public void close() throws IOException {
            try (lock) {
                flush();
            }
        }
    }
}

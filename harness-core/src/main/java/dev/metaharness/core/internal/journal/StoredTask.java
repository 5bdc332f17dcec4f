package dev.metaharness.core.internal.journal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.google.common.hash.Hashing;
import dev.metaharness.api.HarnessFile;
import dev.metaharness.api.Task;
import dev.metaharness.api.TraceStore;
import dev.metaharness.core.internal.task.Split;
import dev.metaharness.core.internal.task.TaskSets;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** A line of {@code private/tasks.jsonl}. The hash is of the task as given, the text is without secrets. */
public record StoredTask(
        String id, Split split, String input, String expected, Map<String, String> metadata, String sha256) {
    private static final String PATH = "private/tasks.jsonl";
    private static final String HELD_IN_PATH = "history/tasks.jsonl";

    static List<StoredTask> all(TaskSets tasks, UnaryOperator<Task> redact) {
        return Stream.of(Split.values())
                .flatMap(split -> tasks.get(split).stream().map(task -> of(task, split, redact)))
                .toList();
    }

    private static StoredTask of(Task task, Split split, UnaryOperator<Task> redact) {
        String content = Json.line(List.of(task.input(), task.expected(), task.metadata()));
        Task clean = redact.apply(task);
        return new StoredTask(
                task.id(),
                split,
                clean.input(),
                clean.expected(),
                clean.metadata(),
                Hashing.sha256().hashString(content, UTF_8).toString());
    }

    static void write(TraceStore.Writer writer, List<StoredTask> tasks) throws IOException {
        writer.write(PATH, lines(tasks.stream()));
        writer.write(
                HELD_IN_PATH,
                lines(tasks.stream().filter(task -> task.split == Split.HELD_IN).map(StoredTask::task)));
    }

    private static HarnessFile lines(Stream<?> values) {
        return HarnessFile.of(values.map(value -> Json.line(value) + "\n").collect(joining()));
    }

    public static List<StoredTask> read(TraceStore store) throws IOException {
        byte[] bytes = store.read(PATH).orElseThrow(() -> Journal.damaged(store, PATH, "it is missing"));
        List<StoredTask> tasks = new ArrayList<>();
        for (String line : new String(bytes, UTF_8).lines().toList()) {
            try {
                tasks.add(Json.parse(line, StoredTask.class));
            } catch (JsonProcessingException e) {
                throw Journal.damaged(store, PATH, "line " + (tasks.size() + 1) + " is not a task");
            }
        }
        return tasks;
    }

    public Task task() {
        return new Task(id, input, expected, metadata);
    }
}

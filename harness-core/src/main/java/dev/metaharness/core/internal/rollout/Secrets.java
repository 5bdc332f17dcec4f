package dev.metaharness.core.internal.rollout;

import static java.util.Comparator.comparingInt;

import com.google.common.base.Ascii;
import com.google.common.base.Throwables;
import com.google.common.collect.Maps;
import dev.metaharness.api.Fault;
import dev.metaharness.api.Harness;
import dev.metaharness.api.Score;
import dev.metaharness.api.Task;
import dev.metaharness.core.internal.edit.MarkedRegions;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Recognises credentials, so that they reach no log, trace, report or proposer. */
public final class Secrets {
    private static final String MASK = "[redacted]";
    private static final Pattern SECRET_NAME = Pattern.compile(
            "(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)($|_)", Pattern.CASE_INSENSITIVE);
    // Masking a short or wordlike value, such as a password of "postgres", would garble ordinary text.
    private static final Pattern SECRET_VALUE = Pattern.compile("(?![/~.])((?=.*\\d)\\S{10,}|\\S{20,})");
    private static final Pattern PROVIDER_KEY = Pattern.compile(
            "\\b(sk-(?=[\\w-]{0,200}\\d)[\\w-]{20,}|AIza[\\w-]{35}|gh[pousr]_\\w{36,}|hf_[A-Za-z0-9]{34,})");

    private static final Pattern BEARER = Pattern.compile("(?<=Bearer )[\\w.~+/=-]{16,}");

    private final List<String> values;

    /** Takes the values that the user declared, and those of environment variables named like a secret. */
    public Secrets(Collection<String> declared, Map<String, String> environment) {
        Stream<String> fromEnvironment = environment.entrySet().stream()
                .filter(variable -> SECRET_NAME.matcher(variable.getKey()).find())
                .map(variable -> variable.getValue().strip())
                .filter(SECRET_VALUE.asMatchPredicate());
        this.values = Stream.concat(declared.stream(), fromEnvironment)
                .sorted(comparingInt(String::length).reversed())
                .toList();
    }

    public String redact(String text) {
        String clean = text;
        for (String value : values) {
            clean = clean.replace(value, MASK);
        }
        // Looking for the prefixes first is many times quicker than the pattern.
        if (clean.contains("sk-") || clean.contains("AIza") || clean.contains("_")) {
            clean = PROVIDER_KEY.matcher(clean).replaceAll(MASK);
        }
        return clean.contains("Bearer ") ? BEARER.matcher(clean).replaceAll(MASK) : clean;
    }

    public Task redact(Task task) {
        return new Task(
                task.id(),
                redact(task.input()),
                redact(task.expected()),
                Maps.transformValues(task.metadata(), this::redact));
    }

    /** Returns one redacted line for an exception and its root cause. */
    public String describe(Throwable failure) {
        Throwable root = Throwables.getRootCause(failure);
        String text =
                failure instanceof Fault || failure instanceof Overdue || failure instanceof Score.InvalidException
                        ? String.valueOf(failure.getMessage())
                        : failure.toString();
        String whole = root.equals(failure) || text.contains(root.toString()) ? text : text + " (" + root + ")";
        return Ascii.truncate(redact(whole).replaceAll("\\s+", " "), 2_000, "...");
    }

    /** Returns an exception's redacted stack, cut to so many characters. */
    public String stackOf(Throwable failure, int maxChars) {
        return Ascii.truncate(redact(Throwables.getStackTraceAsString(failure)), maxChars, "...");
    }

    /** Returns a failure to pass on as a cause, unless printing it would show a secret. */
    public @Nullable Throwable safeCause(Throwable failure) {
        String printed = Throwables.getStackTraceAsString(failure);
        return redact(printed).equals(printed) ? failure : null;
    }

    /** Returns the first of the given paths whose file holds a credential. */
    public Optional<String> firstHolder(Harness harness, Collection<String> paths) {
        return paths.stream()
                .filter(path -> {
                    String text = Optional.ofNullable(harness.files().get(path))
                            .map(file -> file.text().orElseGet(() -> MarkedRegions.asciiView(file)))
                            .orElse("");
                    return values.stream().anyMatch(text::contains)
                            || PROVIDER_KEY.matcher(text).find();
                })
                .findFirst();
    }
}

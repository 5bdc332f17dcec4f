package dev.metaharness.examples;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.io.Resources;
import com.google.common.primitives.Ints;
import dev.metaharness.api.Budget;
import dev.metaharness.api.Decision;
import dev.metaharness.api.EditSurface;
import dev.metaharness.api.RunEvent;
import dev.metaharness.api.Task;
import dev.metaharness.core.MetaHarness;
import dev.metaharness.core.Proposers;
import dev.metaharness.core.Result;
import dev.metaharness.core.Splits;
import dev.metaharness.eval.Evaluators;
import dev.metaharness.eval.Scorers;
import dev.metaharness.eval.TaskReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Improves a text classifier around a frozen embedding model, starting from nothing but the label names. */
@Command(
        name = "classify",
        description = "Improves a text classifier around the embedded MiniLM model.",
        sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class Classify implements Callable<Integer> {
    private static final int MAX_TEST_TASKS = 1_000;

    @Option(
            names = "--train",
            paramLabel = "FILE",
            description =
                    "Labelled texts as CSV, TSV, JSON or JSON Lines. Default: built-in, model-written support tickets.")
    private @Nullable Path train;

    @Option(
            names = "--test",
            paramLabel = "FILE",
            description = "Texts for the sealed test, of which up to 1,000 are used. Default: a third of --train.")
    private @Nullable Path test;

    @Option(
            names = "--input",
            paramLabel = "COLUMN",
            defaultValue = "text",
            description = "The text's column. Default: text.")
    private String input;

    @Option(
            names = "--label",
            paramLabel = "COLUMN",
            defaultValue = "category",
            description = "The label's column. Default: category.")
    private String label;

    @Option(names = "--seed", paramLabel = "N", description = "The random seed. Default: 0.")
    private long seed;

    @Option(
            names = "--run",
            paramLabel = "DIR",
            description =
                    "The run directory; running again resumes. Default: one under runs/, named for the data and seed.")
    private @Nullable Path run;

    @Spec
    private CommandSpec command;

    @Override
    public Integer call() throws IOException {
        PrintWriter out = command.commandLine().getOut();
        checkArgument(train != null || test == null, "--test needs --train");
        List<Task> training = train == null ? tickets(out) : read(train, "train");
        List<Task> sealed = test == null ? List.of() : sample(read(test, "test"));
        Splits splits = test == null
                ? Splits.from(training)
                : Splits.from(training, sealed).shares(2, 1);
        Path directory = run != null
                ? run
                : Path.of(
                        "runs", "classify-" + HexFormat.of().toHexDigits((training + " " + sealed + seed).hashCode()));

        Result result = MetaHarness.builder()
                .seed(Classifier.seed(training.stream()
                        .map(Task::expected)
                        .distinct()
                        .sorted()
                        .toList()))
                .surface(EditSurface.only(Classifier.SETTINGS).examples(Classifier.EXAMPLES))
                .tasks(splits.stratifiedBy(Task::expected))
                .evaluator(Evaluators.of(Classifier.agent(new MiniLm()), Scorers.exact()))
                .deterministic()
                .proposer(Proposers.all(
                        Proposers.examples(Ints.constrainToRange(training.size() / 20, 1, 400)),
                        Proposers.parameters()))
                .budget(Budget.rollouts(Ints.constrainToRange(20 * training.size(), 1_000, 40_000)))
                .parallelism(Runtime.getRuntime().availableProcessors())
                .randomSeed(seed)
                .runDirectory(directory)
                .listener(event -> show(event, out))
                .run();

        out.printf(
                "%n%s%n%nThe best harness is in %s, and every candidate in %s%n",
                result.summary(), directory.resolve("best"), directory.resolve("history"));
        return 0;
    }

    private static void show(RunEvent event, PrintWriter out) {
        boolean routine =
                (event instanceof RunEvent.Progress progress && progress.rollouts() % (progress.budget() / 10) != 0)
                        || (event instanceof RunEvent.Decided decided
                                && decided.candidate().decision().status() == Decision.Status.UNDECIDED);
        if (!routine) {
            out.println(event);
        }
    }

    /** Gives the tasks ids of their own, since the two files may have the same name. */
    private List<Task> read(Path file, String prefix) {
        List<Task> tasks = TaskReader.columns(input, label).read(file);
        return IntStream.range(0, tasks.size())
                .mapToObj(i -> Task.of(
                        prefix + "-" + (i + 1),
                        tasks.get(i).input(),
                        tasks.get(i).expected()))
                .toList();
    }

    private List<Task> sample(List<Task> tasks) {
        List<Task> shuffled = new ArrayList<>(tasks);
        Collections.shuffle(shuffled, new Random(seed));
        return shuffled.subList(0, Math.min(MAX_TEST_TASKS, shuffled.size()));
    }

    private List<Task> tickets(PrintWriter out) throws IOException {
        out.println("Using the built-in support tickets, which are model-written.");
        try (InputStream tickets =
                Resources.getResource(Classify.class, "tickets.csv").openStream()) {
            return TaskReader.columns(input, label).read("tickets.csv", tickets);
        }
    }
}

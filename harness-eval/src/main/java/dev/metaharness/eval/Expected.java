package dev.metaharness.eval;

import static dev.metaharness.eval.Excerpts.quote;

import dev.metaharness.api.Fault;
import dev.metaharness.api.Score;
import dev.metaharness.api.Task;

/** A task's expected value, which words the verdicts and the data errors of every scorer alike. */
record Expected(String taskId, String text) {

    /** Refuses an empty value, which an agent that says nothing would match. */
    static Expected of(Task task) {
        Expected expected = new Expected(task.id(), task.expected().strip());
        if (expected.text.isEmpty()) {
            throw expected.malformed("is empty, so there is nothing to compare with");
        }
        return expected;
    }

    Fault malformed(String problem) {
        return Fault.fatal("The expected value " + quote(text) + " of task " + taskId + " " + problem);
    }

    /** Returns a pass or a failure. {@code relation} is how the answer should relate to this value. */
    Score verdict(boolean passed, String relation, String answer) {
        String outcome = passed ? ", and got " : ", but got ";
        return Score.of(passed).withFeedback("Expected " + relation + " " + quote(text) + outcome + quote(answer));
    }

    Score unreadable(String problem, String answer) {
        return Score.of(false).withFeedback("Expected " + quote(text) + ", but " + problem + ": " + quote(answer));
    }
}

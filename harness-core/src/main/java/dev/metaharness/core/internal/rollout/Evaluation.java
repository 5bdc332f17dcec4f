package dev.metaharness.core.internal.rollout;

import dev.metaharness.api.Evaluator;
import dev.metaharness.api.Fault;
import dev.metaharness.api.Objective;
import dev.metaharness.api.Score;
import dev.metaharness.api.Trial;
import dev.metaharness.core.internal.stats.Seeds;
import java.time.Duration;
import java.util.List;

/** How a run calls its evaluator. */
public record Evaluation(
        Evaluator evaluator,
        long seed,
        int parallelism,
        Duration timeout,
        Retries retries,
        List<Objective> objectives,
        Secrets secrets) {

    LiveTrial newTrial(Job job) {
        return new LiveTrial(
                job.repeat(), Seeds.derive(seed, "trial of " + job.task().id(), job.repeat()), timeout, secrets);
    }

    /** Calls the evaluator once. What it returns is checked, and stripped of secrets. */
    Score evaluate(Job job, Trial trial) throws Exception {
        Score score = evaluator.evaluate(job.harness(), job.task(), trial);
        if (score == null) {
            throw Fault.fatal("it returned null instead of a score");
        }
        for (Objective objective : objectives) {
            boolean measuredHere = objective.equals(Objective.LATENCY) || objective.equals(Objective.SIZE);
            if (!measuredHere && !score.crashed() && !score.metrics().containsKey(objective.name())) {
                throw Fault.fatal("its score lacks the objective '" + objective.name() + "'; add withMetric(\""
                        + objective.name() + "\", amount)");
            }
        }
        return score.withFeedback(secrets.redact(score.feedback()));
    }
}

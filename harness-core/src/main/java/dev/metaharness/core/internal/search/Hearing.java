package dev.metaharness.core.internal.search;

import dev.metaharness.core.internal.lab.Lab;
import java.util.List;
import java.util.Optional;

/** Measures a round's options, wave by wave. Vitals and probes go first, and the screen takes whatever room they leave. */
record Hearing(Lab lab, Trials trials, Probe probe, Screen screen, Stride stride) {
    void run(Allowance allowance) {
        Conveyor.run(lab, stride, () -> allowance.pairs() > 0 ? nextWave(allowance) : Optional.empty());
    }

    private Optional<Conveyor.Load> nextWave(Allowance allowance) {
        List<Lab.Solo> tries = trials.vitals()
                .nextTries(trials.options().stream()
                        .filter(option -> !probe.isAboutToTry(option))
                        .map(Option::alone)
                        .filter(version -> !lab.isRunning(version))
                        .toList());
        Trials.Wave wave = trials.wave(allowance.left());
        tries.forEach(wave::add);
        probe.review();
        boolean probing = probe.fill(wave, stride.down(wave.size() + probe.demand()));
        if (!probing && wave.isEmpty()) {
            if (probe.isWaiting() || screen.isSettled()) {
                return Optional.empty();
            }
            screen.fill(wave, stride.down(screen.demand()), probe);
        }
        int full = stride.up(wave.size());
        screen.fill(wave, full, probe);
        probe.fill(wave, full);
        if (wave.isEmpty() && lab.isRunning()) {
            return Optional.empty();
        }
        return Optional.of(new Conveyor.Load(wave.batch(), pairs -> {
            wave.take(pairs);
            screen.review(!wave.isEmpty());
        }));
    }
}

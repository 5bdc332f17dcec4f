package dev.metaharness.core.internal.lab;

import dev.metaharness.api.RunEvent;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells listeners and the log what happens. A listener that throws is logged, and cannot harm the run. */
public final class Listeners {
    private static final Logger log = LoggerFactory.getLogger("dev.metaharness.core.MetaHarness");

    private final Settings settings;

    public Listeners(Settings settings) {
        this.settings = settings;
    }

    public void tell(RunEvent event) {
        if (!(event instanceof RunEvent.Progress)) {
            log.info("{}", event);
        }
        for (Consumer<RunEvent> listener : settings.listeners()) {
            try {
                listener.accept(event);
            } catch (RuntimeException e) {
                log.warn(
                        "A listener failed on '{}': {}",
                        event,
                        settings.secrets().describe(e));
            }
        }
    }
}

package dev.metaharness.core.internal.rollout;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SecretsTest {
    @Test
    void masksEnvironmentValuesThatAreNamedAndShapedLikeSecrets() {
        Secrets secrets = new Secrets(
                List.of(),
                Map.of(
                        "ACME_API_KEY",
                        "a1b2c3d4e5f6",
                        "DB_PASSWORD",
                        "postgres",
                        "KEYBOARD",
                        "layout-2024-x",
                        "TLS_KEY",
                        "/etc/ssl/2024/site.key"));

        assertThat(secrets.redact(
                        "a1b2c3d4e5f6 postgres layout-2024-x /etc/ssl/2024/site.key task-0123456789012345678901"))
                .isEqualTo("[redacted] postgres layout-2024-x /etc/ssl/2024/site.key task-0123456789012345678901");
    }
}

package dev.metaharness.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProposalTest {
    private final Harness harness = Harness.of(Map.of("a.md", "one two two", "b.md", "b"));

    private static Proposal.Builder proposal() {
        return Proposal.builder().hypothesis("h");
    }

    @Test
    void appliesItsEditsInOrder() {
        Proposal proposal = proposal()
                .write("c.md", "new")
                .replace("c.md", "ew", "ow")
                .delete("b.md")
                .build();

        assertThat(proposal.applyTo(harness)).isEqualTo(Harness.of(Map.of("a.md", "one two two", "c.md", "now")));
    }

    @ParameterizedTest
    @CsvSource({"two, more than once", "three, is not there", "'', is empty"})
    void replacesOnlyAUniqueMatch(String search, String complaint) {
        assertThatThrownBy(() -> proposal().replace("a.md", search, "x").build().applyTo(harness))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContainingAll("a.md", complaint);
    }

    @Test
    void cannotDeleteWhatIsNotThere() {
        assertThatThrownBy(() -> proposal().delete("c.md").build().applyTo(harness))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("c.md");
    }

    @Test
    void needsOnlyAHypothesis() {
        assertThatThrownBy(() -> Proposal.builder().write("a.md", "").build()).hasMessageContaining("hypothesis");
        assertThat(Proposal.builder()
                        .manifest(() -> "shorter is better")
                        .build()
                        .manifest())
                .returns("shorter is better", ChangeManifest::hypothesis)
                .returns(List.of(), ChangeManifest::predictedFixes);
    }
}

package dev.metaharness.core.internal.journal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import java.util.HexFormat;
import java.util.Optional;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * An entry as it is stored: with the run's clock, and a checksum so that damage is found instead of believed.
 *
 * @param number its place from 1, which shows a missing or repeated line; format 1 has none
 */
record JournalLine(
        Entry entry, long elapsedMillis, @Nullable Integer number) {
    private static final int SEAL_LENGTH = seal("").length();

    String encode() {
        String json = Json.line(this);
        String open = json.substring(0, json.length() - 1);
        return open + seal(open);
    }

    /** Returns empty if the line is not exactly one that {@link #encode} wrote. */
    static Optional<JournalLine> decode(String line) {
        String open = line.substring(0, Math.max(0, line.length() - SEAL_LENGTH));
        try {
            return line.endsWith(seal(open))
                    ? Optional.of(Json.parseStored(open + "}", JournalLine.class))
                    : Optional.empty();
        } catch (JsonProcessingException e) {
            return Optional.empty();
        }
    }

    private static String seal(String open) {
        CRC32 crc = new CRC32();
        crc.update(open.getBytes(UTF_8));
        return ",\"crc\":\"" + HexFormat.of().toHexDigits((int) crc.getValue()) + "\"}";
    }
}

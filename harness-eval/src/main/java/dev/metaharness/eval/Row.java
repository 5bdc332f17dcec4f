package dev.metaharness.eval;

import java.util.Map;

/**
 * What a file says about one task, whatever its format.
 *
 * @param line where the row starts, from 1
 * @param values by the column names that the user asked for
 */
record Row(long line, Map<String, String> values) {

    /** Returns a column's value, or the empty string if the row has none. */
    String get(String column) {
        return values.getOrDefault(column, "");
    }
}

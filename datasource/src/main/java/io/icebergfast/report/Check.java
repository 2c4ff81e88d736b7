package io.icebergfast.report;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What came of comparing a query's rows with stock Iceberg's. It holds no value from the query.
 *
 * @param reason why the verdict is neither SAME nor DIFFERENT
 * @param queryId as in the Spark UI
 */
public record Check(
    Outcome verdict,
    @Nullable String reason,
    List<String> tables,
    long queryId,
    long rowsOnlyFast,
    long rowsOnlyStock) {
  /** The verdicts. */
  public enum Outcome {
    SAME,
    DIFFERENT,
    INCONCLUSIVE,
    UNCHECKED
  }
}

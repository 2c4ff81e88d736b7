package io.icebergfast.aggregate;

import java.io.Serializable;
import org.apache.spark.sql.types.DataType;

/**
 * One column of the state that Spark's final aggregate merges. Every kind ignores nulls.
 *
 * @param input the number of the expression that it aggregates
 * @param nullIfEmpty whether it is null, and not zero, for a group without values
 */
public record AggregateBuffer(Kind kind, int input, DataType type, boolean nullIfEmpty)
    implements Serializable {
  /** {@code EXACT_SUM} raises Spark's error where {@code WRAPPING_SUM} wraps round. */
  public enum Kind {
    COUNT,
    IS_EMPTY,
    WRAPPING_SUM,
    EXACT_SUM,
    DOUBLE_SUM,
    DECIMAL_SUM,
    MIN,
    MAX
  }
}

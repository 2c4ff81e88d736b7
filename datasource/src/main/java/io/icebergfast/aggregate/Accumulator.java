package io.icebergfast.aggregate;

import io.icebergfast.expression.SparkValues;
import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.jspecify.annotations.Nullable;

/** One function's state for every group. */
interface Accumulator {
  /** Returns null for the kinds that need only the number of values. */
  static @Nullable Accumulator of(AggregateBuffer buffer) {
    DataType type = buffer.type();
    boolean isMax = buffer.kind() == AggregateBuffer.Kind.MAX;
    return switch (buffer.kind()) {
      case COUNT, IS_EMPTY -> null;
      case WRAPPING_SUM -> new LongSum(false);
      case EXACT_SUM -> new LongSum(true);
      case DOUBLE_SUM -> new DoubleSum();
      case DECIMAL_SUM -> new DecimalSum((DecimalType) type);
      case MIN, MAX ->
          SparkValues.newVector(type) instanceof BytesVector
              ? new BytesExtreme(isMax)
              : new LongExtreme(isMax, SparkValues.isFloating(type));
    };
  }

  /** Makes room for this many groups. */
  void resize(int capacity);

  /** Adds values, none of them null, each to its group. Without groups, all go to the first. */
  void add(FlatVector values, int @Nullable [] groups);

  /** A new vector with the state of the first groups. */
  FlatVector result(int groups);

  long weight();
}

package io.icebergfast.expression;

import io.icebergfast.vector.FlatVector;
import org.jspecify.annotations.Nullable;

/** One value for every row. */
public final class Constant extends VectorExpression {
  private final FlatVector vector;
  private final @Nullable Object value;
  private int filled;

  /**
   * The value is a {@code Long} or a {@code byte[]}; {@code ofBytes} says which a null would be.
   */
  public Constant(@Nullable Object value, boolean ofBytes) {
    this.vector = emptyVector(ofBytes);
    this.value = value;
  }

  public static Constant of(long value) {
    return new Constant(value, false);
  }

  @Override
  FlatVector compute(Batch batch) {
    if (value instanceof Long && batch.size() <= filled) {
      // The array still holds the value.
      return newLongs(batch.size());
    } else if (vector.size() != batch.size()) {
      vector.clear();
      vector.appendCopies(value, batch.size());
      filled = batch.size();
    }
    return vector;
  }
}

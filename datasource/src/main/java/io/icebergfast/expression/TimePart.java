package io.icebergfast.expression;

import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.OrderedValues;

/** A part of a {@link LocalTimestamp}. */
public final class TimePart extends VectorExpression {
  /** {@code DATE} counts days since 1970. */
  public enum Part {
    DATE,
    HOUR,
    MINUTE,
    SECOND
  }

  private final Part part;
  private final VectorExpression input;

  public TimePart(Part part, VectorExpression input) {
    this.part = part;
    this.input = input;
  }

  @Override
  FlatVector compute(Batch batch) {
    LongVector inputs = input.evaluateLongs(batch);
    long[] in = inputs.values();
    LongVector result = longsLike(inputs);
    long[] out = result.values();
    for (int i = 0; i < batch.size(); i++) {
      long day = Math.floorDiv(in[i], OrderedValues.MICROS_PER_DAY);
      long micros = in[i] - day * OrderedValues.MICROS_PER_DAY;
      out[i] =
          switch (part) {
            case DATE -> day;
            case HOUR -> micros / 3_600_000_000L;
            case MINUTE -> micros / 60_000_000 % 60;
            case SECOND -> micros / 1_000_000 % 60;
          };
    }
    return result;
  }
}

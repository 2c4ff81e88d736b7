package io.icebergfast.expression;

import static io.icebergfast.vector.OrderedValues.ofDouble;
import static io.icebergfast.vector.OrderedValues.toDouble;

import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.OrderedValues;

/** Casts to and from floating-point numbers. */
public final class FloatingCast extends VectorExpression {
  // Below this, a double tells decimals of one more digit apart.
  private static final double MAX_ROUNDED = 1e14;
  // Below this, an unscaled decimal is a double, and one division rounds it as BigDecimal does.
  private static final long MAX_EXACT = 1L << 52;

  /** What is cast to what. {@code POSITIVE_ZERO} only replaces -0.0. */
  public enum Kind {
    INTEGER_TO_DOUBLE,
    DECIMAL_TO_DOUBLE,
    DOUBLE_TO_FLOAT,
    DOUBLE_TO_INTEGER,
    DOUBLE_TO_DECIMAL,
    POSITIVE_ZERO
  }

  private final Kind kind;
  private final VectorExpression input;
  private final double unit;

  /** {@code unit} is ten to the power of the decimal's scale, and otherwise unused. */
  public FloatingCast(Kind kind, VectorExpression input, long unit) {
    this.kind = kind;
    this.input = input;
    this.unit = (double) unit;
  }

  @Override
  FlatVector compute(Batch batch) {
    LongVector inputs = input.evaluateLongs(batch);
    LongVector result = longsLike(inputs);
    long[] in = inputs.values();
    long[] out = result.values();
    int count = batch.size();
    switch (kind) {
      case INTEGER_TO_DOUBLE -> {
        for (int i = 0; i < count; i++) {
          out[i] = ofDouble((double) in[i]);
        }
      }
      case DECIMAL_TO_DOUBLE -> {
        for (int i = 0; i < count; i++) {
          if (in[i] <= -MAX_EXACT || in[i] >= MAX_EXACT) {
            throw leftToSpark();
          }
          out[i] = ofDouble((double) in[i] / unit);
        }
      }
      case DOUBLE_TO_FLOAT -> {
        for (int i = 0; i < count; i++) {
          out[i] = ofDouble((float) toDouble(in[i]));
        }
      }
      case DOUBLE_TO_INTEGER -> {
        for (int i = 0; i < count; i++) {
          out[i] = (long) within(toDouble(in[i]), 0x1p63);
        }
      }
      case DOUBLE_TO_DECIMAL -> {
        for (int i = 0; i < count; i++) {
          out[i] = roundHalfUp(toDouble(in[i]));
        }
      }
      case POSITIVE_ZERO -> {
        for (int i = 0; i < count; i++) {
          out[i] = in[i] == OrderedValues.NEGATIVE_ZERO ? OrderedValues.POSITIVE_ZERO : in[i];
        }
      }
    }
    return result;
  }

  /**
   * Spark rounds the double's shortest text. That is the tie itself if the double is the one
   * nearest to the tie, and otherwise lies on the same side of it.
   */
  private long roundHalfUp(double value) {
    double magnitude = Math.abs(value);
    long below = (long) within(magnitude * unit, MAX_ROUNDED);
    long rounded = below + (magnitude >= ((double) below + 0.5) / unit ? 1 : 0);
    return value < 0 ? -rounded : rounded;
  }

  private static double within(double value, double limit) {
    if (Math.abs(value) < limit) {
      return value;
    }
    throw leftToSpark();
  }
}

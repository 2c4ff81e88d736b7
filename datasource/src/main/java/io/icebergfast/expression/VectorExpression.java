package io.icebergfast.expression;

import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.Vector;
import org.jspecify.annotations.Nullable;

/**
 * An expression that is evaluated a batch at a time, into vectors that it reuses. One task owns it.
 *
 * <p>Results are {@link OrderedValues}, with booleans as 0 and 1. The exception is a decimal of
 * over 18 digits, which stays in a {@link LongVector} while a batch's values fit.
 *
 * <p>An expression handles only the ordinary case. Where a value overflows, or Spark might raise an
 * error or give null for it, the expression throws, and {@link Guarded} lets Spark decide.
 */
public abstract class VectorExpression {
  private final LongVector longs = new LongVector();
  private final BytesVector bytes = new BytesVector();
  private final LongVector narrowed = new LongVector();
  private @Nullable Batch lastBatch;
  private FlatVector lastResult = longs;

  /** Computes one value for each row of a batch, which is never empty. */
  abstract FlatVector compute(Batch batch);

  /** The result, which the caller must not change. It is valid until the next batch. */
  @SuppressWarnings("ReferenceEquality")
  public final FlatVector evaluate(Batch batch) {
    if (batch != lastBatch) {
      lastBatch = null;
      lastResult = compute(batch);
      lastBatch = batch;
    }
    return lastResult;
  }

  /** As {@link #evaluate}, but throws for a decimal that does not fit a long. */
  public final LongVector evaluateLongs(Batch batch) {
    FlatVector result = evaluate(batch);
    return result instanceof LongVector same
        ? same
        : WideDecimals.narrow((BytesVector) result, narrowed);
  }

  /** This expression's own vector, with a slot for each of the input's and with the same nulls. */
  final LongVector longsLike(Vector input) {
    LongVector result = newLongs(input.size());
    result.addNullsOf(input);
    return result;
  }

  final LongVector newLongs(int size) {
    longs.clear();
    var unused = longs.extend(size);
    return longs;
  }

  /** One of this expression's own vectors, emptied. */
  final FlatVector emptyVector(boolean ofBytes) {
    FlatVector result = ofBytes ? bytes : longs;
    result.clear();
    return result;
  }

  static ArithmeticException leftToSpark() {
    return new ArithmeticException("A value is outside the range of the vectorized expression");
  }
}

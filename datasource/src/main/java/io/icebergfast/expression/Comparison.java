package io.icebergfast.expression;

import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;

/** Compares ordered values of one type. */
public final class Comparison extends VectorExpression {
  /** The others follow by swapping sides. */
  public enum Operator {
    EQUAL,
    LESS,
    LESS_OR_EQUAL
  }

  private final Operator operator;
  private final VectorExpression left;
  private final VectorExpression right;

  public Comparison(Operator operator, VectorExpression left, VectorExpression right) {
    this.operator = operator;
    this.left = left;
    this.right = right;
  }

  @Override
  FlatVector compute(Batch batch) {
    FlatVector lefts = left.evaluate(batch);
    FlatVector rights = right.evaluate(batch);
    LongVector result = longsLike(lefts);
    result.addNullsOf(rights);
    long[] out = result.values();
    if (lefts instanceof BytesVector a && rights instanceof BytesVector b) {
      compare(a, b, out);
      return result;
    }
    long[] a = left.evaluateLongs(batch).values();
    long[] b = right.evaluateLongs(batch).values();
    switch (operator) {
      case EQUAL -> equal(a, b, out, batch.size());
      case LESS -> less(a, b, 0, out, batch.size());
      case LESS_OR_EQUAL -> less(b, a, 1, out, batch.size());
    }
    return result;
  }

  // Without branches, which a test that half the rows pass would mispredict.
  private static void equal(long[] a, long[] b, long[] out, int count) {
    for (int i = 0; i < count; i++) {
      long bits = a[i] ^ b[i];
      out[i] = ((bits | -bits) >>> 63) ^ 1;
    }
  }

  private static void less(long[] a, long[] b, long negate, long[] out, int count) {
    for (int i = 0; i < count; i++) {
      long difference = a[i] - b[i];
      long overflow = (a[i] ^ b[i]) & (a[i] ^ difference);
      out[i] = ((difference ^ overflow) >>> 63) ^ negate;
    }
  }

  private void compare(BytesVector a, BytesVector b, long[] out) {
    int least = operator == Operator.EQUAL ? 0 : -1;
    int most = operator == Operator.LESS ? -1 : 0;
    for (int i = 0; i < a.size(); i++) {
      int sign = Integer.signum(a.compare(i, b, i));
      out[i] = ((long) ((sign - least) | (most - sign)) >>> 63) ^ 1;
    }
  }
}

package io.icebergfast.expression;

import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;

/** Arithmetic on integers and unscaled decimals, whose result must lie within a range. */
public final class IntegerArithmetic extends VectorExpression {
  /** {@code DIVIDE} rounds towards zero, and {@code DIVIDE_HALF_UP} to the nearest. */
  public enum Operator {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    DIVIDE_HALF_UP,
    REMAINDER,
    POSITIVE_REMAINDER
  }

  private final Operator operator;
  private final VectorExpression left;
  private final VectorExpression right;
  private final long limit;

  /** No result may be further from zero than {@code limit}. */
  public IntegerArithmetic(
      Operator operator, VectorExpression left, VectorExpression right, long limit) {
    this.operator = operator;
    this.left = left;
    this.right = right;
    this.limit = limit;
  }

  @Override
  FlatVector compute(Batch batch) {
    LongVector lefts = left.evaluateLongs(batch);
    LongVector rights = right.evaluateLongs(batch);
    LongVector result = longsLike(lefts);
    result.addNullsOf(rights);
    long[] out = result.values();
    int count = batch.size();
    switch (operator) {
      case ADD -> add(lefts.values(), rights.values(), out, count);
      case SUBTRACT -> subtract(lefts.values(), rights.values(), out, count);
      case MULTIPLY -> multiply(lefts.values(), rights.values(), out, count);
      default -> divide(lefts.values(), rights.values(), result);
    }
    if (limit != Long.MAX_VALUE) {
      checkRange(out, count, limit);
    }
    return result;
  }

  // Overflow is gathered in a sign bit, because the JIT cannot vectorize a loop with a branch.
  private static void add(long[] a, long[] b, long[] out, int count) {
    long signs = 0;
    for (int i = 0; i < count; i++) {
      long sum = a[i] + b[i];
      signs |= (a[i] ^ sum) & (b[i] ^ sum);
      out[i] = sum;
    }
    check(signs);
  }

  private static void subtract(long[] a, long[] b, long[] out, int count) {
    long signs = 0;
    for (int i = 0; i < count; i++) {
      long difference = a[i] - b[i];
      signs |= (a[i] ^ b[i]) & (a[i] ^ difference);
      out[i] = difference;
    }
    check(signs);
  }

  private static void multiply(long[] a, long[] b, long[] out, int count) {
    for (int i = 0; i < count; i++) {
      out[i] = Math.multiplyExact(a[i], b[i]);
    }
  }

  private void divide(long[] a, long[] b, LongVector result) {
    long[] out = result.values();
    for (int i = 0, count = result.size(); i < count; i++) {
      out[i] = result.isNullAt(i) ? 0 : divide(a[i], b[i]);
    }
  }

  private long divide(long a, long b) {
    if (a == Long.MIN_VALUE
        || (b < 0 && (operator == Operator.POSITIVE_REMAINDER || b == Long.MIN_VALUE))) {
      throw leftToSpark();
    }
    long quotient = a / b;
    long rest = a - quotient * b;
    return switch (operator) {
      case REMAINDER -> rest;
      case POSITIVE_REMAINDER -> rest + (b & (rest >> 63));
      case DIVIDE_HALF_UP ->
          quotient + (Math.abs(rest) >= Math.abs(b) - Math.abs(rest) ? ((a ^ b) >> 63) | 1 : 0);
      default -> quotient;
    };
  }

  private static void checkRange(long[] values, int count, long limit) {
    long signs = 0;
    for (int i = 0; i < count; i++) {
      signs |= (limit + values[i]) | (limit - values[i]);
    }
    check(signs);
  }

  private static void check(long signs) {
    if (signs < 0) {
      throw leftToSpark();
    }
  }
}

package io.icebergfast.expression;

import static io.icebergfast.vector.OrderedValues.ofDouble;
import static io.icebergfast.vector.OrderedValues.toDouble;

import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;

/** Arithmetic on doubles. */
public final class DoubleArithmetic extends VectorExpression {
  /** The operators that need no rounding of their own. */
  public enum Operator {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE
  }

  private final Operator operator;
  private final VectorExpression left;
  private final VectorExpression right;

  public DoubleArithmetic(Operator operator, VectorExpression left, VectorExpression right) {
    this.operator = operator;
    this.left = left;
    this.right = right;
  }

  @Override
  FlatVector compute(Batch batch) {
    LongVector lefts = left.evaluateLongs(batch);
    LongVector rights = right.evaluateLongs(batch);
    LongVector result = longsLike(lefts);
    result.addNullsOf(rights);
    long[] a = lefts.values();
    long[] b = rights.values();
    long[] out = result.values();
    int count = batch.size();
    switch (operator) {
      case ADD -> {
        for (int i = 0; i < count; i++) {
          out[i] = ofDouble(toDouble(a[i]) + toDouble(b[i]));
        }
      }
      case SUBTRACT -> {
        for (int i = 0; i < count; i++) {
          out[i] = ofDouble(toDouble(a[i]) - toDouble(b[i]));
        }
      }
      case MULTIPLY -> {
        for (int i = 0; i < count; i++) {
          out[i] = ofDouble(toDouble(a[i]) * toDouble(b[i]));
        }
      }
      case DIVIDE -> {
        for (int i = 0; i < count; i++) {
          if (toDouble(b[i]) == 0 && !result.isNullAt(i)) {
            throw leftToSpark();
          }
          out[i] = ofDouble(toDouble(a[i]) / toDouble(b[i]));
        }
      }
    }
    return result;
  }
}

package io.icebergfast.expression;

import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;

/** IF for values that are longs, and cheaper to compute for every row than to pick rows for. */
public final class Choice extends VectorExpression {
  private final VectorExpression condition;
  private final VectorExpression ifTrue;
  private final VectorExpression otherwise;

  public Choice(VectorExpression condition, VectorExpression ifTrue, VectorExpression otherwise) {
    this.condition = condition;
    this.ifTrue = ifTrue;
    this.otherwise = otherwise;
  }

  @Override
  FlatVector compute(Batch batch) {
    LongVector verdicts = condition.evaluateLongs(batch);
    LongVector firsts = ifTrue.evaluateLongs(batch);
    LongVector seconds = otherwise.evaluateLongs(batch);
    long[] flags = verdicts.values();
    long[] a = firsts.values();
    long[] b = seconds.values();
    int count = batch.size();
    LongVector result = newLongs(count);
    long[] out = result.values();
    for (int i = 0; i < count; i++) {
      out[i] = b[i] ^ ((a[i] ^ b[i]) & -flags[i]);
    }
    for (int i = verdicts.hasNull() ? 0 : count; i < count; i++) {
      out[i] = verdicts.isNullAt(i) ? b[i] : out[i];
    }
    if (firsts.hasNull() || seconds.hasNull()) {
      boolean[] nulls = result.nullsToWrite();
      for (int i = 0; i < count; i++) {
        int taken = verdicts.isNullAt(i) ? 0 : (int) flags[i];
        nulls[i] =
            (((firsts.isNullAt(i) ? 1 : 0) & taken) | ((seconds.isNullAt(i) ? 1 : 0) & ~taken))
                != 0;
      }
      result.nullsWritten();
    }
    return result;
  }
}

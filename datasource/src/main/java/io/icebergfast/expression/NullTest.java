package io.icebergfast.expression;

import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import java.util.Arrays;

/** IS NULL and IS NOT NULL. */
public final class NullTest extends VectorExpression {
  private final VectorExpression input;
  private final long ifNull;

  public NullTest(VectorExpression input, boolean ifNull) {
    this.input = input;
    this.ifNull = ifNull ? 1 : 0;
  }

  @Override
  FlatVector compute(Batch batch) {
    FlatVector in = input.evaluate(batch);
    LongVector result = newLongs(batch.size());
    long[] out = result.values();
    Arrays.fill(out, 0, batch.size(), ifNull ^ 1);
    for (int row = in.hasNull() ? 0 : batch.size(); row < batch.size(); row++) {
      out[row] ^= in.isNullAt(row) ? 1 : 0;
    }
    return result;
  }
}

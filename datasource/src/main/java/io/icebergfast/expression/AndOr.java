package io.icebergfast.expression;

import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import java.util.Arrays;

/** AND and OR. The right side sees only the rows that the left has not decided. */
public final class AndOr extends VectorExpression {
  private final long deciding;
  private final VectorExpression left;
  private final VectorExpression right;
  private final Selection undecided = new Selection();

  public AndOr(boolean isAnd, VectorExpression left, VectorExpression right) {
    this.deciding = isAnd ? 0 : 1;
    this.left = left;
    this.right = right;
  }

  @Override
  FlatVector compute(Batch batch) {
    LongVector lefts = left.evaluateLongs(batch);
    long[] a = lefts.values();
    int[] rows = undecided.positions(batch.size());
    int count = 0;
    for (int row = 0; row < batch.size(); row++) {
      rows[count] = row;
      count += lefts.isNullAt(row) ? 1 : (int) (a[row] ^ deciding);
    }
    if (count == 0) {
      return lefts;
    }
    LongVector rights = right.evaluateLongs(undecided.of(batch, count));
    long[] b = rights.values();
    LongVector result = newLongs(batch.size());
    long[] out = result.values();
    Arrays.fill(out, 0, batch.size(), deciding);
    for (int i = 0; i < count; i++) {
      out[rows[i]] = b[i];
      if (rights.isNullAt(i) || (lefts.isNullAt(rows[i]) && b[i] != deciding)) {
        result.setNull(rows[i]);
      }
    }
    return result;
  }
}

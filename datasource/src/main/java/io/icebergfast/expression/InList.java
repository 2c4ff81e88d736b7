package io.icebergfast.expression;

import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.GroupHashTable;
import io.icebergfast.vector.LongVector;

/** Whether a value is in a list of constants, none of which is null. */
public final class InList extends VectorExpression {
  private final VectorExpression input;
  private final GroupHashTable list;

  public InList(VectorExpression input, FlatVector constants) {
    this.input = input;
    this.list = new GroupHashTable(new FlatVector[] {constants.newVector()}, constants.size());
    list.addAll(new FlatVector[] {constants}, new int[constants.size()]);
  }

  @Override
  FlatVector compute(Batch batch) {
    FlatVector[] values = {input.evaluate(batch)};
    LongVector result = longsLike(values[0]);
    long[] out = result.values();
    for (int row = 0; row < batch.size(); row++) {
      out[row] = list.find(values, row) >= 0 ? 1 : 0;
    }
    return result;
  }
}

package io.icebergfast.expression;

import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import org.apache.spark.unsafe.types.UTF8String;

/** SQL's {@code substring} with a constant position and length. */
public final class StringSlice extends VectorExpression {
  private final VectorExpression input;
  private final int position;
  private final int length;

  public StringSlice(VectorExpression input, int position, int length) {
    this.input = input;
    this.position = position;
    this.length = length;
  }

  @Override
  FlatVector compute(Batch batch) {
    BytesVector in = (BytesVector) input.evaluate(batch);
    byte[] data = in.data();
    int[] starts = in.starts();
    int[] lengths = in.lengths();
    BytesVector result = (BytesVector) emptyVector(true);
    boolean allAscii = Words.isAscii(in);
    for (int i = 0; i < batch.size(); i++) {
      if (allAscii || Words.isAscii(data, starts[i], lengths[i])) {
        long first = position < 0 ? (long) lengths[i] + position : Math.max(0, position - 1);
        int from = (int) Math.max(0, Math.min(lengths[i], first));
        int to = (int) Math.max(from, Math.min(lengths[i], first + length));
        result.appendBytes(data, starts[i] + from, to - from);
      } else {
        result.append(
            UTF8String.fromBytes(data, starts[i], lengths[i])
                .substringSQL(position, length)
                .getBytes());
      }
    }
    result.addNullsOf(in);
    return result;
  }
}

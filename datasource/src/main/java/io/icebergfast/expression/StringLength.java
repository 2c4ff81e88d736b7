package io.icebergfast.expression;

import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import org.apache.spark.unsafe.types.UTF8String;

/** The characters of a string, or its bytes. */
public final class StringLength extends VectorExpression {
  private final VectorExpression input;
  private final boolean inBytes;

  public StringLength(VectorExpression input, boolean inBytes) {
    this.input = input;
    this.inBytes = inBytes;
  }

  @Override
  FlatVector compute(Batch batch) {
    BytesVector in = (BytesVector) input.evaluate(batch);
    byte[] data = in.data();
    int[] starts = in.starts();
    int[] lengths = in.lengths();
    LongVector result = longsLike(in);
    long[] out = result.values();
    boolean byteEach = inBytes || Words.isAscii(in);
    for (int i = 0; i < batch.size(); i++) {
      out[i] =
          byteEach || Words.isAscii(data, starts[i], lengths[i])
              ? lengths[i]
              : UTF8String.fromBytes(data, starts[i], lengths[i]).numChars();
    }
    return result;
  }
}

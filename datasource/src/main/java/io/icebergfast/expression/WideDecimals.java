package io.icebergfast.expression;

import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.OrderedValues;

/** Converts decimals of over 18 digits between longs and their 16 ordered bytes. */
public final class WideDecimals {
  private WideDecimals() {}

  public static long high(BytesVector decimals, int row) {
    return word(decimals.data(), decimals.starts()[row]) ^ Long.MIN_VALUE;
  }

  public static long low(BytesVector decimals, int row) {
    return word(decimals.data(), decimals.starts()[row] + Long.BYTES);
  }

  private static long word(byte[] data, int start) {
    return (long) Words.BIG_ENDIAN.get(data, start);
  }

  static LongVector narrow(BytesVector decimals, LongVector result) {
    result.clear();
    long[] out = result.extend(decimals.size());
    for (int row = 0; row < decimals.size(); row++) {
      boolean isNull = decimals.isNullAt(row);
      out[row] = isNull ? 0 : low(decimals, row);
      if (!isNull && high(decimals, row) != out[row] >> 63) {
        throw VectorExpression.leftToSpark();
      }
    }
    result.addNullsOf(decimals);
    return result;
  }

  /** Appends a two's-complement number of 128 bits. {@code scratch} has room for one. */
  public static void append(BytesVector decimals, long high, long low, byte[] scratch) {
    Words.BIG_ENDIAN.set(scratch, 0, high ^ Long.MIN_VALUE);
    Words.BIG_ENDIAN.set(scratch, Long.BYTES, low);
    decimals.appendBytes(scratch, 0, OrderedValues.WIDE_DECIMAL_BYTES);
  }

  /** Always as bytes, so that values of different batches can be compared. */
  public static VectorExpression asBytes(VectorExpression decimal) {
    byte[] scratch = new byte[OrderedValues.WIDE_DECIMAL_BYTES];
    return new VectorExpression() {
      @Override
      FlatVector compute(Batch batch) {
        FlatVector in = decimal.evaluate(batch);
        if (in instanceof BytesVector) {
          return in;
        }
        BytesVector result = (BytesVector) emptyVector(true);
        for (int row = 0; row < in.size(); row++) {
          append(result, in.getLong(row) >> 63, in.getLong(row), scratch);
        }
        result.addNullsOf(in);
        return result;
      }
    };
  }
}

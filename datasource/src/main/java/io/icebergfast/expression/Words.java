package io.icebergfast.expression;

import io.icebergfast.vector.BytesVector;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Reads bytes eight at a time. */
final class Words {
  static final VarHandle BIG_ENDIAN =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
  static final long LOW_BITS = 0x0101_0101_0101_0101L;
  static final long HIGH_BITS = 0x8080_8080_8080_8080L;
  private static final VarHandle LITTLE_ENDIAN =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private Words() {}

  static long at(byte[] data, int index) {
    return (long) LITTLE_ENDIAN.get(data, index);
  }

  /** True only if all are. It tests them in one go where they lie close together, as in a page. */
  static boolean isAscii(BytesVector strings) {
    int[] starts = strings.starts();
    int[] lengths = strings.lengths();
    int from = Integer.MAX_VALUE;
    int to = 0;
    long bytes = 0;
    for (int i = 0, size = strings.size(); i < size; i++) {
      from = Math.min(from, starts[i]);
      to = Math.max(to, starts[i] + lengths[i]);
      bytes += lengths[i] + Integer.BYTES;
    }
    return to - from <= 2 * bytes && isAscii(strings.data(), from, to - from);
  }

  static boolean isAscii(byte[] data, int start, int length) {
    long bits = 0;
    if (length < Long.BYTES) {
      for (int i = 0; i < length; i++) {
        bits |= data[start + i];
      }
    } else {
      int last = start + length - Long.BYTES;
      for (int i = start; i < last; i += Long.BYTES) {
        bits |= at(data, i);
      }
      bits |= at(data, last);
    }
    return (bits & HIGH_BITS) == 0;
  }
}

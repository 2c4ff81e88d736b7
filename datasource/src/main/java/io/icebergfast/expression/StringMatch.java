package io.icebergfast.expression;

import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import java.util.Arrays;
import java.util.List;

/** Whether a string is some constant parts in order, with anything between them. */
public final class StringMatch extends VectorExpression {
  private final VectorExpression input;
  private final byte[] prefix;
  private final byte[][] middles;
  private final byte[] suffix;

  /**
   * The first of the two or more parts starts the string, and the last ends it. Any may be empty.
   */
  public StringMatch(VectorExpression input, List<byte[]> parts) {
    this.input = input;
    this.prefix = parts.get(0);
    this.middles =
        parts.subList(1, parts.size() - 1).stream()
            .filter(part -> part.length > 0)
            .toArray(byte[][]::new);
    this.suffix = parts.get(parts.size() - 1);
  }

  @Override
  FlatVector compute(Batch batch) {
    BytesVector in = (BytesVector) input.evaluate(batch);
    byte[] data = in.data();
    int[] starts = in.starts();
    int[] lengths = in.lengths();
    LongVector result = longsLike(in);
    long[] out = result.values();
    for (int i = 0; i < batch.size(); i++) {
      out[i] = matches(data, starts[i], lengths[i]) ? 1 : 0;
    }
    return result;
  }

  private boolean matches(byte[] data, int start, int length) {
    int from = start + prefix.length;
    int to = start + length - suffix.length;
    if (from > to || !isAt(prefix, data, start) || !isAt(suffix, data, to)) {
      return false;
    }
    for (int i = 0; i < middles.length && from >= 0; i++) {
      from = endOf(middles[i], data, from, to);
    }
    return from >= 0;
  }

  /** Where the first occurrence of a part ends, or -1. */
  private static int endOf(byte[] part, byte[] data, int from, int to) {
    int last = part.length - 1;
    long firsts = (part[0] & 0xFFL) * Words.LOW_BITS;
    long lasts = (part[last] & 0xFFL) * Words.LOW_BITS;
    int at = from;
    // Tries eight places at once by their first and last bytes. It may look past the string's end.
    for (; at + last < to && at + last <= data.length - Long.BYTES; at += Long.BYTES) {
      long bits = (Words.at(data, at) ^ firsts) | (Words.at(data, at + last) ^ lasts);
      for (long zeros = (bits - Words.LOW_BITS) & ~bits & Words.HIGH_BITS;
          zeros != 0;
          zeros &= zeros - 1) {
        int place = at + Long.numberOfTrailingZeros(zeros) / Byte.SIZE;
        if (place + last < to && isAt(part, data, place)) {
          return place + part.length;
        }
      }
    }
    for (; at + last < to; at++) {
      if (isAt(part, data, at)) {
        return at + part.length;
      }
    }
    return -1;
  }

  private static boolean isAt(byte[] part, byte[] data, int at) {
    return part.length == 0 || Arrays.equals(part, 0, part.length, data, at, at + part.length);
  }
}

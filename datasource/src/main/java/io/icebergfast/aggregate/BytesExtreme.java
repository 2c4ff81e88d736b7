package io.icebergfast.aggregate;

import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** MIN or MAX of values that are bytes. */
final class BytesExtreme implements Accumulator {
  private static final int ARRAY_OVERHEAD = 24;

  private final int sign;
  private byte[] @Nullable [] best = {};
  private long valueBytes;

  BytesExtreme(boolean isMax) {
    this.sign = isMax ? 1 : -1;
  }

  @Override
  public void resize(int capacity) {
    best = Arrays.copyOf(best, capacity);
  }

  @Override
  public void add(FlatVector values, int @Nullable [] groups) {
    byte[] data = ((BytesVector) values).data();
    int[] starts = ((BytesVector) values).starts();
    int[] lengths = ((BytesVector) values).lengths();
    for (int i = 0, count = values.size(); i < count; i++) {
      int group = groups == null ? 0 : groups[i];
      byte[] known = best[group];
      if (known == null || sign * compare(data, starts[i], lengths[i], known) > 0) {
        if (known == null || known.length != lengths[i]) {
          valueBytes += lengths[i] + (known == null ? ARRAY_OVERHEAD : -known.length);
          known = new byte[lengths[i]];
          best[group] = known;
        }
        System.arraycopy(data, starts[i], known, 0, known.length);
      }
    }
  }

  private static int compare(byte[] data, int start, int length, byte[] known) {
    int first = length == 0 || known.length == 0 ? 0 : Byte.compareUnsigned(data[start], known[0]);
    return first != 0
        ? first
        : Arrays.compareUnsigned(data, start, start + length, known, 0, known.length);
  }

  @Override
  public FlatVector result(int groups) {
    BytesVector result = new BytesVector();
    for (int group = 0; group < groups; group++) {
      result.append(best[group]);
    }
    return result;
  }

  /** With the copy that {@link #result} makes. */
  @Override
  public long weight() {
    return 8L * best.length + 2 * valueBytes;
  }
}

package io.icebergfast.aggregate;

import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import java.util.Arrays;
import org.apache.spark.sql.catalyst.util.MathUtils;
import org.jspecify.annotations.Nullable;

/** SUM of integers. */
final class LongSum implements Accumulator {
  private static final long SAFE = 1L << 61;

  private final boolean exact;
  private long[] sums = {};

  LongSum(boolean exact) {
    this.exact = exact;
  }

  @Override
  public void resize(int capacity) {
    sums = Arrays.copyOf(sums, capacity);
  }

  @Override
  public void add(FlatVector values, int @Nullable [] groups) {
    long[] in = ((LongVector) values).values();
    int count = values.size();
    long overflows = 0;
    if (groups == null && addSmall(in, count)) {
      return;
    } else if (groups == null) {
      long sum = sums[0];
      for (int i = 0; i < count; i++) {
        long next = sum + in[i];
        overflows |= (sum ^ next) & (in[i] ^ next);
        sum = next;
      }
      sums[0] = sum;
    } else {
      for (int i = 0; i < count; i++) {
        long sum = sums[groups[i]];
        long next = sum + in[i];
        overflows |= (sum ^ next) & (in[i] ^ next);
        sums[groups[i]] = next;
      }
    }
    if (exact && overflows < 0) {
      // Raises the error that Spark's own SUM does.
      var unused = MathUtils.addExact(Long.MAX_VALUE, 1L, null);
    }
  }

  /** A loop that the JIT can vectorize, for when no sum on the way can have overflowed. */
  private boolean addSmall(long[] in, int count) {
    long sum = 0;
    long magnitudes = 0;
    for (int i = 0; i < count; i++) {
      sum += in[i];
      magnitudes |= in[i] ^ (in[i] >> 63);
    }
    boolean safe =
        !exact || (magnitudes < SAFE / Math.max(1, count) && sums[0] > -SAFE && sums[0] < SAFE);
    sums[0] += safe ? sum : 0;
    return safe;
  }

  @Override
  public FlatVector result(int groups) {
    return LongVector.owning(sums);
  }

  @Override
  public long weight() {
    return 8L * sums.length;
  }
}

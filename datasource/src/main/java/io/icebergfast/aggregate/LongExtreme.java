package io.icebergfast.aggregate;

import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.OrderedValues;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** MIN or MAX of values that are longs. Of 0.0 and -0.0 it keeps the first, as Spark does. */
final class LongExtreme implements Accumulator {
  // MIN is the MAX of the values with their bits flipped, which swaps the two zeros.
  private final long flip;
  private final boolean floating;
  private long[] greatest = {};

  LongExtreme(boolean isMax, boolean floating) {
    this.flip = isMax ? 0 : -1;
    this.floating = floating;
  }

  @Override
  public void resize(int capacity) {
    int known = greatest.length;
    greatest = Arrays.copyOf(greatest, capacity);
    Arrays.fill(greatest, known, capacity, Long.MIN_VALUE);
  }

  @Override
  public void add(FlatVector values, int @Nullable [] groups) {
    long[] in = ((LongVector) values).values();
    long[] best = greatest;
    for (int i = 0, count = values.size(); i < count; i++) {
      int group = groups == null ? 0 : groups[i];
      long value = in[i] ^ flip;
      if (value > best[group]
          && !(floating
              && value == OrderedValues.POSITIVE_ZERO
              && best[group] == OrderedValues.NEGATIVE_ZERO)) {
        best[group] = value;
      }
    }
  }

  @Override
  public FlatVector result(int groups) {
    return LongVector.owning(
        Arrays.stream(greatest, 0, groups).map(value -> value ^ flip).toArray());
  }

  @Override
  public long weight() {
    return 8L * greatest.length;
  }
}

package io.icebergfast.aggregate;

import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.OrderedValues;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** SUM of doubles, in the order of their rows, so that it rounds as Spark's does. */
final class DoubleSum implements Accumulator {
  private double[] sums = {};

  @Override
  public void resize(int capacity) {
    sums = Arrays.copyOf(sums, capacity);
  }

  @Override
  public void add(FlatVector values, int @Nullable [] groups) {
    long[] in = ((LongVector) values).values();
    int count = values.size();
    if (groups == null) {
      double sum = sums[0];
      for (int i = 0; i < count; i++) {
        sum += OrderedValues.toDouble(in[i]);
      }
      sums[0] = sum;
    } else {
      for (int i = 0; i < count; i++) {
        sums[groups[i]] += OrderedValues.toDouble(in[i]);
      }
    }
  }

  @Override
  public FlatVector result(int groups) {
    return LongVector.owning(
        Arrays.stream(sums, 0, groups).mapToLong(OrderedValues::ofDouble).toArray());
  }

  @Override
  public long weight() {
    return 8L * sums.length;
  }
}

package io.icebergfast.aggregate;

import io.icebergfast.expression.SparkValues;
import io.icebergfast.expression.WideDecimals;
import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.OrderedValues;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.types.DecimalType;
import org.jspecify.annotations.Nullable;

/**
 * SUM of decimals. A sum is three signed words, {@code low + middle * 2^64 + high * 2^128}, so it
 * is exact, and a row touches only the first unless that overflows. A sum with too many digits
 * comes out as null, which is how Spark's final aggregate learns of an overflow.
 */
final class DecimalSum implements Accumulator {
  private final DecimalType type;
  private long[] lows = {};
  // Empty until the first carry.
  private long[] middles = {};
  private long[] highs = {};

  DecimalSum(DecimalType type) {
    this.type = type;
  }

  @Override
  public void resize(int capacity) {
    lows = Arrays.copyOf(lows, capacity);
  }

  @Override
  public void add(FlatVector values, int @Nullable [] groups) {
    if (values instanceof BytesVector wide) {
      for (int i = 0; i < values.size(); i++) {
        int group = groups == null ? 0 : groups[i];
        long low = WideDecimals.low(wide, i);
        add(group, low);
        // The low word was added as a signed number, which is 2^64 less where it is negative.
        carry(group, WideDecimals.high(wide, i) - (low >> 63));
      }
      return;
    }
    long[] in = ((LongVector) values).values();
    for (int i = 0, count = values.size(); i < count; i++) {
      add(groups == null ? 0 : groups[i], in[i]);
    }
  }

  private void add(int group, long value) {
    long sum = lows[group];
    long next = sum + value;
    lows[group] = next;
    if (((sum ^ next) & (value ^ next)) < 0) {
      carry(group, Long.signum(value));
    }
  }

  private void carry(int group, long value) {
    if (value == 0) {
      return;
    } else if (group >= middles.length) {
      middles = Arrays.copyOf(middles, lows.length);
      highs = Arrays.copyOf(highs, lows.length);
    }
    long sum = middles[group];
    long next = sum + value;
    middles[group] = next;
    highs[group] += ((sum ^ next) & (value ^ next)) < 0 ? Long.signum(value) : 0;
  }

  @Override
  public FlatVector result(int groups) {
    if (middles.length == 0 && SparkValues.isWideDecimal(type)) {
      return LongVector.owning(lows);
    }
    FlatVector result = SparkValues.newVector(type);
    Types.DecimalType ordered = Types.DecimalType.of(type.precision(), type.scale());
    for (int group = 0; group < groups; group++) {
      BigInteger sum = BigInteger.valueOf(lows[group]);
      if (group < middles.length) {
        BigInteger upper =
            BigInteger.valueOf(highs[group])
                .shiftLeft(Long.SIZE)
                .add(BigInteger.valueOf(middles[group]));
        sum = sum.add(upper.shiftLeft(Long.SIZE));
      }
      BigDecimal value = new BigDecimal(sum, type.scale());
      result.append(value.precision() > type.precision() ? null : OrderedValues.of(ordered, value));
    }
    return result;
  }

  @Override
  public long weight() {
    return 8L * lows.length + 16L * middles.length;
  }
}

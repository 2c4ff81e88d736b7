package io.icebergfast.expression;

import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import java.util.Arrays;
import java.util.function.LongUnaryOperator;

/**
 * A function that is constant within each local day, hour or minute, such as {@code year} or {@code
 * date_trunc}. Spark computes it once for each, so its calendar needs no second copy.
 */
public final class CalendarFunction extends VectorExpression {
  // Eleven years of days.
  private static final int CACHE_SIZE = 4096;

  private final VectorExpression input;
  private final VectorExpression local;
  private final long period;
  private final LongUnaryOperator function;
  private final long[] periods = new long[CACHE_SIZE];
  private final long[] offsets = new long[CACHE_SIZE];
  private final long[] results = new long[CACHE_SIZE];

  /** {@code local} is the input in local time, and {@code period} is in the input's unit. */
  public CalendarFunction(
      VectorExpression input, VectorExpression local, long period, LongUnaryOperator function) {
    this.input = input;
    this.local = local;
    this.period = period;
    this.function = function;
    Arrays.fill(offsets, Long.MIN_VALUE);
  }

  @Override
  FlatVector compute(Batch batch) {
    LongVector inputs = input.evaluateLongs(batch);
    long[] in = inputs.values();
    long[] locals = local.evaluateLongs(batch).values();
    LongVector result = longsLike(inputs);
    long[] out = result.values();
    for (int i = 0; i < batch.size(); i++) {
      long number = period == 1 ? locals[i] : Math.floorDiv(locals[i], period);
      // An hour that the clock shows twice has two offsets.
      long offset = locals[i] - in[i];
      int slot = (int) number & (CACHE_SIZE - 1);
      if (periods[slot] != number || offsets[slot] != offset) {
        results[slot] = function.applyAsLong(in[i]);
        periods[slot] = number;
        offsets[slot] = offset;
      }
      out[i] = results[slot];
    }
    return result;
  }
}

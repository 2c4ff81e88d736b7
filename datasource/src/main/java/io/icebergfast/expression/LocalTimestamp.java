package io.icebergfast.expression;

import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import java.time.Instant;
import java.time.ZoneId;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;

/** A timestamp as the clock of a time zone shows it, in microseconds. */
public final class LocalTimestamp extends VectorExpression {
  private static final long MICROS_PER_SECOND = 1_000_000;

  private final VectorExpression input;
  private final ZoneRules rules;

  public LocalTimestamp(VectorExpression input, ZoneId zone) {
    this.input = input;
    this.rules = zone.getRules();
  }

  @Override
  FlatVector compute(Batch batch) {
    LongVector inputs = input.evaluateLongs(batch);
    long[] in = inputs.values();
    long least = Long.MAX_VALUE;
    long greatest = Long.MIN_VALUE;
    for (int i = 0; i < batch.size(); i++) {
      least = Math.min(least, in[i]);
      greatest = Math.max(greatest, in[i]);
    }
    ZoneOffsetTransition next = rules.nextTransition(second(least));
    boolean changes = next != null && !next.getInstant().isAfter(second(greatest));
    long offset = offsetAt(least);
    LongVector result = longsLike(inputs);
    long[] out = result.values();
    for (int i = 0; i < batch.size(); i++) {
      out[i] = Math.addExact(in[i], changes ? offsetAt(in[i]) : offset);
    }
    return result;
  }

  private long offsetAt(long micros) {
    return rules.getOffset(second(micros)).getTotalSeconds() * MICROS_PER_SECOND;
  }

  private static Instant second(long micros) {
    return Instant.ofEpochSecond(Math.floorDiv(micros, MICROS_PER_SECOND));
  }
}

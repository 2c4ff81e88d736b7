package io.icebergfast.report;

import io.icebergfast.metrics.Counters;
import org.apache.spark.util.AccumulatorV2;

/** Brings the tasks' counters to the driver before their job returns, which listeners do not. */
public final class CountersAccumulator extends AccumulatorV2<Counters, Counters> {
  private static final long serialVersionUID = 1;

  private Counters sum = new Counters();

  @Override
  public boolean isZero() {
    return sum.isZero();
  }

  @Override
  public CountersAccumulator copy() {
    CountersAccumulator copy = new CountersAccumulator();
    copy.add(sum);
    return copy;
  }

  @Override
  public void reset() {
    sum = new Counters();
  }

  @Override
  public void add(Counters more) {
    sum.addAll(more);
  }

  @Override
  public void merge(AccumulatorV2<Counters, Counters> other) {
    add(other.value());
  }

  @Override
  public Counters value() {
    return sum;
  }
}

package io.icebergfast.report;

import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import java.util.Arrays;
import java.util.stream.LongStream;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;

/** One of our metrics as Spark's. */
public abstract class MetricDeclaration implements CustomMetric {
  private record Value(String name, long value) implements CustomTaskMetric {}

  private Metric metric;

  /** Any metric of the unit will do for an instance that only combines values. */
  protected MetricDeclaration(Metric example) {
    this.metric = example;
  }

  public final CustomMetric of(Metric declared) {
    metric = declared;
    return this;
  }

  public static CustomTaskMetric[] values(Counters counters, Metric.Side side) {
    return Arrays.stream(Metric.values())
        .filter(metric -> metric.side() == side)
        .map(metric -> new Value(metric.key(), counters.get(metric)))
        .toArray(CustomTaskMetric[]::new);
  }

  @Override
  public String name() {
    return metric.key();
  }

  @Override
  public String description() {
    return metric.description();
  }

  @Override
  public String aggregateTaskMetrics(long[] values) {
    LongStream known = Arrays.stream(values).filter(value -> value > 0);
    return metric
        .unit()
        .format(metric.unit() == Metric.Unit.PEAK ? known.max().orElse(0) : known.sum());
  }
}

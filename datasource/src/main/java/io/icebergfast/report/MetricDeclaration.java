package io.icebergfast.report;

import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import java.util.Arrays;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;

/** One of our metrics as Spark's. */
public abstract class MetricDeclaration implements CustomMetric {
  private record Value(String name, long value) implements CustomTaskMetric {}

  private final Metric.Unit unit;
  private String name = "";
  private String description = "";

  /** An instance that only combines values needs no name. */
  protected MetricDeclaration(Metric.Unit unit) {
    this.unit = unit;
  }

  public final CustomMetric named(String key, String text) {
    name = key;
    description = text;
    return this;
  }

  public static CustomTaskMetric[] values(Counters counters, Metric.Side side) {
    return Stream.concat(
            Stream.of(Metric.values())
                .filter(metric -> metric.side() == side)
                .map(metric -> new Value(metric.key(), counters.get(metric))),
            Stream.of(Headline.values())
                .filter(headline -> headline.metric().side() == side)
                .map(headline -> new Value(headline.key(), counters.get(headline.metric()))))
        .toArray(CustomTaskMetric[]::new);
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public String description() {
    return description;
  }

  @Override
  public String aggregateTaskMetrics(long[] values) {
    LongStream known = Arrays.stream(values).filter(value -> value > 0);
    return unit.format(unit == Metric.Unit.PEAK ? known.max().orElse(0) : known.sum());
  }
}

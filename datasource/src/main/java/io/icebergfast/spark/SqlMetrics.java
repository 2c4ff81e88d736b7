package io.icebergfast.spark;

import io.icebergfast.config.Internal;
import io.icebergfast.metrics.Metric;
import io.icebergfast.report.Headline;
import io.icebergfast.report.MetricDeclaration;
import java.util.stream.Stream;
import org.apache.spark.sql.connector.metric.CustomMetric;

/**
 * Our metrics as Spark's. To combine a metric's values the UI makes an instance of its class with
 * no arguments, so there is a class for each unit, and not for each metric. Event logs hold their
 * names.
 */
@Internal
public final class SqlMetrics {

  private SqlMetrics() {}

  public static CustomMetric[] declarations() {
    return Stream.concat(
            Stream.of(Metric.values())
                .map(metric -> ofUnit(metric.unit()).named(metric.key(), metric.description())),
            Stream.of(Headline.values())
                .map(
                    headline ->
                        ofUnit(headline.metric().unit())
                            .named(headline.key(), headline.description())))
        .toArray(CustomMetric[]::new);
  }

  private static MetricDeclaration ofUnit(Metric.Unit unit) {
    return switch (unit) {
      case COUNT -> new Count();
      case PEAK -> new Peak();
      case BYTES -> new Bytes();
      case NANOS -> new Nanos();
    };
  }

  /** A sum. */
  public static final class Count extends MetricDeclaration {
    public Count() {
      super(Metric.Unit.COUNT);
    }
  }

  /** A maximum. */
  public static final class Peak extends MetricDeclaration {
    public Peak() {
      super(Metric.Unit.PEAK);
    }
  }

  /** A sum of bytes. */
  public static final class Bytes extends MetricDeclaration {
    public Bytes() {
      super(Metric.Unit.BYTES);
    }
  }

  /** A sum of times. */
  public static final class Nanos extends MetricDeclaration {
    public Nanos() {
      super(Metric.Unit.NANOS);
    }
  }
}

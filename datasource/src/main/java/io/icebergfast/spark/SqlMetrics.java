package io.icebergfast.spark;

import io.icebergfast.config.Internal;
import io.icebergfast.metrics.Metric;
import io.icebergfast.report.MetricDeclaration;
import java.util.Arrays;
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
    return Arrays.stream(Metric.values())
        .map(metric -> ofUnit(metric.unit()).of(metric))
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
      super(Metric.SPLITS);
    }
  }

  /** A maximum. */
  public static final class Peak extends MetricDeclaration {
    public Peak() {
      super(Metric.MOST_IN_FLIGHT);
    }
  }

  /** A sum of bytes. */
  public static final class Bytes extends MetricDeclaration {
    public Bytes() {
      super(Metric.FILE_BYTES);
    }
  }

  /** A sum of times. */
  public static final class Nanos extends MetricDeclaration {
    public Nanos() {
      super(Metric.DECODE_TIME);
    }
  }
}

package io.icebergfast.spark;

import io.icebergfast.config.Internal;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import java.util.Arrays;
import java.util.stream.LongStream;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;

/**
 * Our metrics as Spark's. To combine a metric's values the UI makes an instance of its class with
 * no arguments, so there is a class for each unit, and not for each metric.
 */
@Internal
public final class SqlMetrics {
  private record Value(String name, long value) implements CustomTaskMetric {}

  private SqlMetrics() {}

  public static CustomMetric[] declarations() {
    return Arrays.stream(Metric.values())
        .map(
            metric -> {
              Declaration declaration =
                  switch (metric.unit()) {
                    case COUNT -> new Count();
                    case PEAK -> new Peak();
                    case BYTES -> new Bytes();
                    case NANOS -> new Nanos();
                  };
              declaration.metric = metric;
              return declaration;
            })
        .toArray(CustomMetric[]::new);
  }

  public static CustomTaskMetric[] values(Counters counters, Metric.Side side) {
    return Arrays.stream(Metric.values())
        .filter(metric -> metric.side() == side)
        .map(metric -> new Value(metric.key(), counters.get(metric)))
        .toArray(CustomTaskMetric[]::new);
  }

  private abstract static class Declaration implements CustomMetric {
    private Metric metric;

    /** Any metric of the unit will do for an instance that only combines values. */
    Declaration(Metric example) {
      this.metric = example;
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

  /** A sum. */
  public static final class Count extends Declaration {
    public Count() {
      super(Metric.SPLITS);
    }
  }

  /** A maximum. */
  public static final class Peak extends Declaration {
    public Peak() {
      super(Metric.MOST_IN_FLIGHT);
    }
  }

  /** A sum of bytes. */
  public static final class Bytes extends Declaration {
    public Bytes() {
      super(Metric.FILE_BYTES);
    }
  }

  /** A sum of times. */
  public static final class Nanos extends Declaration {
    public Nanos() {
      super(Metric.DECODE_TIME);
    }
  }
}

package io.icebergfast.report;

import io.icebergfast.metrics.Metric;
import org.apache.commons.lang3.StringUtils;

/**
 * The few metrics that matter most. The Spark UI lists a node's metrics in no order, so it gets
 * these a second time, in capitals.
 */
public enum Headline {
  FILES(Metric.FILES_READ, "FILES READ"),
  SIZE(Metric.FILE_BYTES, "SIZE OF THOSE FILES"),
  BYTES(Metric.BYTES_FETCHED, "BYTES FETCHED"),
  ROWS(Metric.ROWS_DECODED, "ROWS DECODED");

  private final Metric metric;
  private final String description;

  Headline(Metric metric, String description) {
    this.metric = metric;
    this.description = description;
  }

  public Metric metric() {
    return metric;
  }

  public String key() {
    return "headline" + StringUtils.capitalize(metric.key());
  }

  public String description() {
    return description;
  }
}

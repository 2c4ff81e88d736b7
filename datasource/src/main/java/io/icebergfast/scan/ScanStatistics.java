package io.icebergfast.scan;

import java.util.Map;
import java.util.OptionalLong;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.read.Statistics;
import org.apache.spark.sql.connector.read.colstats.ColumnStatistics;

/** A scan's size by stock's formula, so that Spark picks the same joins. */
record ScanStatistics(
    OptionalLong sizeInBytes,
    OptionalLong numRows,
    Map<NamedReference, ColumnStatistics> columnStats)
    implements Statistics {
  // What Spark adds to the width of any row when it scales an estimate through a projection.
  private static final int ROW_OVERHEAD = 8;

  /**
   * {@code droppedWidth} is that of the claimed filters' columns, which stock reads and Spark then
   * projects away.
   */
  static ScanStatistics of(
      long rows, int width, int droppedWidth, Map<NamedReference, ColumnStatistics> columns) {
    double size =
        (double) rows
            * (width + droppedWidth)
            * (ROW_OVERHEAD + width)
            / (ROW_OVERHEAD + width + droppedWidth);
    return new ScanStatistics(OptionalLong.of((long) size), OptionalLong.of(rows), columns);
  }
}

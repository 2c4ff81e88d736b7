package io.icebergfast.scan;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import org.apache.iceberg.BlobMetadata;
import org.apache.iceberg.StatisticsFile;
import org.apache.iceberg.puffin.StandardBlobTypes;
import org.apache.spark.sql.connector.expressions.FieldReference;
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

  private record Distinct(OptionalLong distinctCount) implements ColumnStatistics {}

  /**
   * {@code droppedWidth} is that of the claimed filters' columns, which stock reads and Spark then
   * projects away.
   */
  static ScanStatistics of(ScanSource source, long rows, int width, int droppedWidth) {
    double size =
        (double) rows
            * (width + droppedWidth)
            * (ROW_OVERHEAD + width)
            / (ROW_OVERHEAD + width + droppedWidth);
    return new ScanStatistics(
        OptionalLong.of((long) size), OptionalLong.of(rows), distinctCounts(source));
  }

  private static Map<NamedReference, ColumnStatistics> distinctCounts(ScanSource source) {
    Map<NamedReference, ColumnStatistics> counts = new HashMap<>();
    if (!source.spark().sessionState().conf().cboEnabled()
        || !source.readConf().reportColumnStats()) {
      return counts;
    }
    for (StatisticsFile file : source.table().metadata().statisticsFiles()) {
      for (BlobMetadata blob : file.blobMetadata()) {
        String distinct = blob.properties().getOrDefault("ndv", "");
        if (Objects.equals(file.snapshotId(), source.version().snapshotId())
            && blob.type().equals(StandardBlobTypes.APACHE_DATASKETCHES_THETA_V1)
            && distinct.matches("\\d{1,18}")) {
          String column = source.table().schema().findColumnName(blob.fields().get(0));
          if (column != null) {
            counts.put(
                FieldReference.column(column),
                new Distinct(OptionalLong.of(Long.parseLong(distinct))));
          }
        }
      }
    }
    return counts;
  }
}

package io.icebergfast.plan;

import io.icebergfast.table.PinnedTable;
import java.util.List;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.spark.SparkReadConf;
import org.apache.iceberg.util.TableScanUtil;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;

/**
 * Estimates the tasks that stock Iceberg would make. What runs above a scan may cost far more for
 * each row than reading it does, and jobs have been tuned to those tasks.
 *
 * @param parallelism the number of tasks that stock shrinks its splits for; 1 if it does not
 * @param rowGroupBytes for Parquet files whose manifest has no split offsets
 * @param maxSlots the most tasks that could ever run at once
 */
public record StockTasks(
    long splitSize, long openCost, int parallelism, long rowGroupBytes, int maxSlots) {
  // Smaller row groups fill a split just as well, and would only take longer to count.
  private static final int MAX_PIECES_PER_SPLIT = 16;
  private static final long SMALLEST_SPLIT = 16 << 20;

  record Estimate(long tasks, double largestRows) {}

  public static StockTasks of(SparkSession spark, SparkReadConf conf, PinnedTable table) {
    long rowGroupBytes =
        NumberUtils.toLong(
            table.metadata().properties().get(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES),
            TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES_DEFAULT);
    SparkContext context = spark.sparkContext();
    // A parallelism that the user has set hides the number of cores.
    boolean knowsSlots =
        !SplitPolicy.grows(context.conf()) && !context.conf().contains("spark.default.parallelism");
    return new StockTasks(
        conf.splitSize(),
        conf.splitOpenFileCost(),
        SplitPolicy.isAdaptive(conf)
            ? SplitPolicy.chosenParallelism(spark).orElseGet(conf::parallelism)
            : 1,
        rowGroupBytes,
        knowsSlots ? context.defaultParallelism() : Integer.MAX_VALUE);
  }

  /** Packs in order. Stock also goes back to fill recent splits, which can only save tasks. */
  Estimate estimate(List<PlannedFile> files) {
    long scanBytes =
        files.stream().mapToLong(data -> data.file().length() + deleteBytes(data)).sum();
    long size = TableScanUtil.adjustSplitSize(scanBytes, parallelism, splitSize);
    long tasks = 0;
    double room = -1;
    double rows = 0;
    double largestRows = 0;
    for (PlannedFile data : files) {
      long length = Math.max(1, data.file().length());
      long piece = Math.max(pieceBytes(data, size), size / MAX_PIECES_PER_SPLIT + 1);
      long deleteBytes = deleteBytes(data);
      double leastWeight = (1.0 + data.deletes().size()) * openCost;
      for (long left = length; left > 0; left -= piece) {
        long bytes = Math.min(left, piece);
        double weight = Math.max((double) (bytes + deleteBytes), leastWeight);
        if (weight > room) {
          tasks++;
          room = (double) size;
          rows = 0;
        }
        room -= weight;
        rows += (double) bytes / length * Math.max(0, data.recordCount());
        largestRows = Math.max(largestRows, rows);
      }
    }
    return new Estimate(tasks, largestRows);
  }

  /** The most tasks among which stock could divide a file's rows. */
  double mostPieces(PlannedFile data) {
    long piece = Math.max(1, pieceBytes(data, Math.min(splitSize, SMALLEST_SPLIT)));
    return Math.ceil((double) data.file().length() / piece);
  }

  private long pieceBytes(PlannedFile data, long size) {
    if (data.rowGroupSize() > 0) {
      return data.rowGroupSize();
    }
    return data.format() == FileFormat.PARQUET ? rowGroupBytes : size;
  }

  private static long deleteBytes(PlannedFile data) {
    long bytes = 0;
    for (PlannedDelete delete : data.deletes()) {
      bytes +=
          delete instanceof PlannedDelete.DeletionVector vector
              ? vector.length()
              : delete.file().length();
    }
    return bytes;
  }
}

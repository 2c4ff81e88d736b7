package io.icebergfast.report;

import static java.util.Objects.requireNonNull;

import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.pushdown.ScanFilter;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.pushdown.TopN;
import io.icebergfast.table.PinnedTable;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.iceberg.Schema;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * What is remembered of a scan. It holds no plan, so the history keeps no file list alive.
 *
 * @param pushdown null if stock ran the whole scan
 * @param fallback why stock read the table or some of its files
 * @param tasks the sum over the tasks that have finished
 */
public record ScanRecord(
    String table,
    @Nullable Long snapshotId,
    @Nullable Pushdown pushdown,
    @Nullable String fallback,
    TableLayout layout,
    Counters driver,
    Supplier<Counters> tasks) {
  /**
   * What a fast scan was asked for.
   *
   * @param limit {@code ScanRequest.NO_LIMIT} for none
   * @param topN empty for none
   * @param residuals the filters left to Spark that the scan may run too
   */
  public record Pushdown(
      List<String> columns,
      List<String> pushed,
      List<String> leftToSpark,
      long limit,
      String topN,
      List<String> residuals) {
    public static Pushdown of(PinnedTable table, ScanRequest request) {
      List<String> columns = request.columns().stream().map(NestedField::name).toList();
      ScanFilter filter = request.filter();
      return new Pushdown(
          columns,
          filter.pushed(),
          filter.leftToSpark(),
          request.limit(),
          request.topN() == null ? "" : describe(request.topN(), table.schema()),
          filter.residuals().stream().map(Object::toString).toList());
    }

    private static String describe(TopN topN, Schema schema) {
      return topN.columns().stream()
          .map(by -> schema.findColumnName(by.fieldId()) + (by.descending() ? " DESC" : ""))
          .collect(
              Collectors.joining(", ", topN.rows() + " by ", topN.complete() ? "" : " and more"));
    }
  }

  /** A scan left to stock Iceberg to keep a sample's rows. That is no fallback. */
  static ScanRecord sampled(SparkTable stock) {
    return ofStock(stock, null, null);
  }

  static ScanRecord ofStock(
      SparkTable stock, @Nullable Long snapshotId, @Nullable String fallback) {
    return new ScanRecord(
        stock.name(),
        snapshotId,
        null,
        fallback,
        TableLayout.sizeOf(stock.table()),
        new Counters(),
        Counters::new);
  }

  /**
   * The work of the scan, in bytes. A row costs about as much as 8, and a request among many as 256
   * KiB.
   */
  public long cost() {
    return get(Metric.BYTES_FETCHED) + 8 * get(Metric.ROWS_DECODED) + (get(Metric.REQUESTS) << 18);
  }

  public boolean isSampled() {
    return pushdown == null && fallback == null;
  }

  public long get(Metric metric) {
    return (metric.side() == Metric.Side.DRIVER ? driver : tasks.get()).get(metric);
  }

  /** The scan as a plan shows it. */
  public String describe() {
    Pushdown asked = requireNonNull(pushdown);
    return "IcebergFastScan(table=%s, snapshot=%s, columns=%s, pushed=%s, leftToSpark=%s%s)"
        .formatted(
            table,
            snapshotId == null ? "none" : snapshotId,
            asked.columns,
            asked.pushed,
            asked.leftToSpark,
            !asked.topN.isEmpty()
                ? ", top=" + asked.topN
                : asked.limit == ScanRequest.NO_LIMIT ? "" : ", limit=" + asked.limit);
  }
}

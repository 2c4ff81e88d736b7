package io.icebergfast.report;

import static java.util.Objects.requireNonNull;

import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.predicate.ValueSet;
import io.icebergfast.pushdown.ScanFilter;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.pushdown.TopN;
import io.icebergfast.table.PinnedTable;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.iceberg.Schema;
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
    Counters driver,
    Supplier<Counters> tasks) {
  /**
   * What a fast scan was asked for.
   *
   * @param filterColumns the columns that pushed filters test, other than partition columns and
   *     those only tested for null
   * @param limit {@code ScanRequest.NO_LIMIT} for none
   * @param topN empty for none
   * @param residuals how many of the filters left to Spark the scan may run too
   */
  public record Pushdown(
      List<String> columns,
      List<String> pushed,
      List<String> leftToSpark,
      List<String> filterColumns,
      long limit,
      String topN,
      int residuals) {
    public static Pushdown of(PinnedTable table, ScanRequest request) {
      List<String> columns = request.columns().stream().map(NestedField::name).toList();
      ScanFilter filter = request.filter();
      Set<Integer> partitionColumns = table.metadata().spec().identitySourceIds();
      List<String> filterColumns =
          filter.condition().leaves().stream()
              .filter(leaf -> !leaf.values().equals(ValueSet.ALL))
              .filter(leaf -> !partitionColumns.contains(leaf.fieldId()))
              .map(leaf -> table.schema().findColumnName(leaf.fieldId()))
              .distinct()
              .toList();
      return new Pushdown(
          columns,
          filter.pushed(),
          filter.leftToSpark(),
          filterColumns,
          request.limit(),
          request.topN() == null ? "" : describe(request.topN(), table.schema()),
          filter.residuals().size());
    }

    private static String describe(TopN topN, Schema schema) {
      return topN.columns().stream()
          .map(by -> schema.findColumnName(by.fieldId()) + (by.descending() ? " DESC" : ""))
          .collect(
              Collectors.joining(", ", topN.rows() + " by ", topN.complete() ? "" : " and more"));
    }
  }

  /** A scan left to stock Iceberg to keep a sample's rows. That is no fallback. */
  static ScanRecord sampled(String table) {
    return new ScanRecord(table, null, null, null, new Counters(), Counters::new);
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

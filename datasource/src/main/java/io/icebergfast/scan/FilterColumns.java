package io.icebergfast.scan;

import static java.util.Objects.requireNonNull;

import io.icebergfast.predicate.Condition;
import io.icebergfast.pushdown.ScanFilter;
import io.icebergfast.report.TableLayout;
import io.icebergfast.table.PinnedTable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.MetricsModes;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.jspecify.annotations.Nullable;

/** Finds the column to blame if a scan decodes many rows in vain. */
final class FilterColumns {
  // A filter that bounds cannot judge may be the one that rejects the rows, unless a column is
  // surely narrower.
  private static final double SURELY_NARROW = 0.1;

  /** Of two strings that bounds cannot tell apart, the longer is probably the rarer. */
  private record Candidate(int fieldId, double share, int length, long ranges, boolean isLookup) {}

  private FilterColumns() {}

  /** {@code joinKeys} has the number of keys that came for each column. */
  static TableLayout.@Nullable FilterColumn narrowest(
      FastScan scan, Map<Integer, Integer> joinKeys) {
    ScanFilter filter = scan.request.filter();
    // Under an OR, no order of one column skips anything.
    List<Condition> parts =
        filter.condition() instanceof Condition.Junction and && and.all()
            ? and.parts()
            : List.of(filter.condition());
    List<Candidate> candidates = new ArrayList<>();
    for (Condition part : parts) {
      if (part instanceof Condition.Leaf leaf
          && leaf.function() == null
          && leaf.transform().equals(Condition.IDENTITY)
          && leaf.values().boundaryCount() > 0) {
        int ranges = (leaf.values().boundaryCount() + 1) / 2;
        candidates.add(
            new Candidate(
                leaf.fieldId(),
                scan.estimates().selectivity(leaf),
                leaf.values().boundaries().get(0) instanceof byte[] text ? text.length : 0,
                ranges,
                leaf.values().members(ranges) != null));
      }
    }
    joinKeys.forEach(
        (id, keys) ->
            candidates.add(
                new Candidate(
                    id,
                    (double) keys / (double) Math.max(1, scan.estimates().mostDistinctValues(id)),
                    0,
                    keys,
                    false)));
    return candidates.stream()
        .filter(candidate -> candidate.share < (filter.residuals().isEmpty() ? 1 : SURELY_NARROW))
        .min(
            Comparator.comparingDouble(Candidate::share)
                .thenComparingInt(candidate -> -candidate.length))
        .map(candidate -> describe(scan.source.table(), candidate))
        .orElse(null);
  }

  private static TableLayout.FilterColumn describe(PinnedTable table, Candidate candidate) {
    String name = table.schema().findColumnName(candidate.fieldId);
    MetricsModes.MetricsMode mode = MetricsConfig.forTable(table.table()).columnMode(name);
    return new TableLayout.FilterColumn(
        name,
        requireNonNull(SparkSchemaUtil.indexQuotedNameById(table.schema()).get(candidate.fieldId)),
        candidate.ranges,
        candidate.isLookup,
        mode instanceof MetricsModes.Full || mode instanceof MetricsModes.Truncate);
  }
}

package io.icebergfast.report;

import io.icebergfast.metrics.Metric;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What the scans or checks on one line of an application's report have in common.
 *
 * @param directory where the line goes, or empty
 * @param keys the fields that tell it from other lines
 */
record ReportLine(String directory, Map<String, @Nullable Object> keys) {
  static final String SCANS = "scans";
  static final String QUERIES = "queries";
  static final String FILE_BYTES = "file_bytes";
  static final String BYTES_FETCHED = "bytes_fetched";

  static ReportLine of(String directory, ScanRecord scan, @Nullable Advice advice) {
    Map<String, @Nullable Object> keys = new LinkedHashMap<>();
    keys.put("kind", "scans");
    keys.put("table", scan.table());
    keys.put("reader", scan.pushdown() == null ? "stock" : "fast");
    keys.put(
        "reason",
        scan.isSampled()
            ? "it lies under a sample or a seed"
            : scan.pushdown() != null && scan.fallback() != null
                ? "some files are ORC or Avro"
                : scan.fallback());
    keys.put("advice", advice == null ? null : word(advice.kind()));
    keys.put("advice_column", advice == null ? null : advice.column());
    keys.put("advice_sql", advice == null ? null : advice.statements());
    return new ReportLine(directory, keys);
  }

  /** The figures that a scan adds to its line. */
  static Map<String, Long> sums(ScanRecord scan, @Nullable Advice advice) {
    long millis =
        TimeUnit.NANOSECONDS.toMillis(
            scan.get(Metric.PLANNING_TIME)
                + scan.get(Metric.NETWORK_WAIT_TIME)
                + scan.get(Metric.DECODE_TIME));
    Map<String, Long> sums = new LinkedHashMap<>();
    sums.put(SCANS, 1L);
    sums.put("table_bytes", scan.layout().bytes());
    for (Metric metric :
        List.of(
            Metric.FILES_READ,
            Metric.FILE_BYTES,
            Metric.BYTES_FETCHED,
            Metric.REQUESTS,
            Metric.ROWS_DECODED,
            Metric.ROWS_RETURNED)) {
      sums.put(word(metric), scan.get(metric));
    }
    sums.put("scan_ms", millis);
    sums.put("avoidable_ms", advice == null ? 0 : Math.round((double) millis * advice.share()));
    return sums;
  }

  /** Each difference has a line of its own. */
  static ReportLine of(String directory, Check check) {
    Map<String, @Nullable Object> keys = new LinkedHashMap<>();
    keys.put("kind", "checks");
    keys.put("tables", check.tables());
    keys.put("verdict", word(check.verdict()));
    keys.put("reason", check.reason());
    keys.put("query_id", check.verdict() == Check.Outcome.DIFFERENT ? check.queryId() : null);
    return new ReportLine(directory, keys);
  }

  static Map<String, Long> sums(Check check) {
    return new TreeMap<>(
        Map.of(
            QUERIES,
            1L,
            "rows_only_fast",
            check.rowsOnlyFast(),
            "rows_only_stock",
            check.rowsOnlyStock()));
  }

  /** This line without what can take any number of values. */
  ReportLine anonymous() {
    Map<String, @Nullable Object> fewer = new LinkedHashMap<>(keys);
    fewer.replaceAll(
        (field, value) ->
            Set.of("kind", "reader", "advice", "verdict").contains(field) ? value : null);
    return new ReportLine(directory, fewer);
  }

  boolean has(String field, String value) {
    return value.equals(keys.get(field));
  }

  static String word(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }
}

package io.icebergfast.extensions.explain;

import static io.icebergfast.metrics.Metric.BYTES_FETCHED;
import static io.icebergfast.metrics.Metric.CACHE_HITS;
import static io.icebergfast.metrics.Metric.CACHE_MISSES;
import static io.icebergfast.metrics.Metric.CATALOG_TIME;
import static io.icebergfast.metrics.Metric.DECODE_TIME;
import static io.icebergfast.metrics.Metric.FILES_ANSWERED_FROM_METADATA;
import static io.icebergfast.metrics.Metric.FILES_READ;
import static io.icebergfast.metrics.Metric.FILES_SKIPPED_BY_BOUNDS;
import static io.icebergfast.metrics.Metric.FILES_SKIPPED_BY_LIMIT;
import static io.icebergfast.metrics.Metric.FILES_SKIPPED_BY_PARTITION;
import static io.icebergfast.metrics.Metric.FILE_BYTES;
import static io.icebergfast.metrics.Metric.FILE_ROWS;
import static io.icebergfast.metrics.Metric.MANIFESTS_READ;
import static io.icebergfast.metrics.Metric.MANIFESTS_SKIPPED_BY_LIMIT;
import static io.icebergfast.metrics.Metric.MANIFESTS_SKIPPED_BY_PARTITION;
import static io.icebergfast.metrics.Metric.METADATA_BYTES_FETCHED;
import static io.icebergfast.metrics.Metric.METADATA_CACHE_HITS;
import static io.icebergfast.metrics.Metric.METADATA_CACHE_MISSES;
import static io.icebergfast.metrics.Metric.METADATA_REQUESTS;
import static io.icebergfast.metrics.Metric.MOST_IN_FLIGHT;
import static io.icebergfast.metrics.Metric.NETWORK_WAIT_TIME;
import static io.icebergfast.metrics.Metric.PAGES_READ;
import static io.icebergfast.metrics.Metric.PAGES_SKIPPED_BY_BOUNDS;
import static io.icebergfast.metrics.Metric.PAGES_SKIPPED_BY_FILTER;
import static io.icebergfast.metrics.Metric.PAGES_SKIPPED_BY_LIMIT;
import static io.icebergfast.metrics.Metric.PARTITIONS_READ;
import static io.icebergfast.metrics.Metric.PARTITIONS_SKIPPED;
import static io.icebergfast.metrics.Metric.PLANNING_TIME;
import static io.icebergfast.metrics.Metric.REQUESTS;
import static io.icebergfast.metrics.Metric.RETRIES;
import static io.icebergfast.metrics.Metric.ROWS_DECODED;
import static io.icebergfast.metrics.Metric.ROWS_DELETED;
import static io.icebergfast.metrics.Metric.ROWS_FILTERED;
import static io.icebergfast.metrics.Metric.ROWS_RETURNED;
import static io.icebergfast.metrics.Metric.ROW_GROUPS_READ;
import static io.icebergfast.metrics.Metric.ROW_GROUPS_SKIPPED_BY_BLOOM;
import static io.icebergfast.metrics.Metric.ROW_GROUPS_SKIPPED_BY_BOUNDS;
import static io.icebergfast.metrics.Metric.ROW_GROUPS_SKIPPED_BY_DICTIONARY;
import static io.icebergfast.metrics.Metric.ROW_GROUPS_SKIPPED_BY_LIMIT;
import static io.icebergfast.metrics.Metric.SPLITS;

import io.icebergfast.extensions.rules.MarkSampledScans;
import io.icebergfast.metrics.Metric;
import io.icebergfast.report.Advice;
import io.icebergfast.report.ScanRecord;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** One scan as text: at each level, what it read and what it skipped. */
final class ScanReportText {
  private final ScanRecord scan;
  private final StringBuilder text = new StringBuilder();

  private ScanReportText(ScanRecord scan) {
    this.scan = scan;
  }

  /** {@code unpushed} are the filters directly above the scan that it could not use. */
  static String of(
      ScanRecord scan,
      List<String> unpushed,
      String aggregate,
      String comet,
      List<String> joinKeys) {
    ScanReportText funnel = new ScanReportText(scan);
    ScanRecord.Pushdown pushdown = scan.pushdown();
    funnel
        .text
        .append(pushdown == null ? "Stock Iceberg scan of " : "IcebergFastScan ")
        .append(scan.table())
        .append(
            scan.snapshotId() != null
                ? ", snapshot " + scan.snapshotId()
                : pushdown == null ? "" : ", no snapshot")
        .append('\n');
    funnel.line("fallback", scan.fallback() == null ? "" : scan.fallback());
    funnel.line("reason", scan.isSampled() ? MarkSampledScans.REASON : "");
    if (pushdown != null) {
      funnel.request(pushdown, unpushed);
      joinKeys.forEach(join -> funnel.line("join keys", join));
      funnel.levels();
      funnel.line("aggregate", aggregate);
      funnel.line("Comet", comet);
      funnel.costs();
    }
    return funnel.text.toString();
  }

  private void request(ScanRecord.Pushdown pushdown, List<String> unpushed) {
    line("columns", String.join(", ", pushdown.columns()));
    line("pushed", String.join(", ", pushdown.pushed()));
    line("row tests", String.join(", ", pushdown.residuals()));
    line(
        "not pushed",
        unpushed.stream()
            .filter(filter -> !pushdown.residuals().contains(filter))
            .collect(Collectors.joining(", ")));
    line(
        "top-N",
        pushdown.topN()
            + (scan.get(Metric.FILES_LEFT_UNOPENED) == 0
                ? ""
                : "; "
                    + value(Metric.FILES_LEFT_UNOPENED)
                    + " of the files read were never opened"));

    line("limit", pushdown.limit() == Long.MAX_VALUE ? "" : String.valueOf(pushdown.limit()));
  }

  private void levels() {
    text.append(String.format(Locale.ROOT, "  %-11s %13s %13s\n", "", "read", "skipped"));
    level(
        "manifests",
        MANIFESTS_READ,
        List.of(MANIFESTS_SKIPPED_BY_PARTITION, MANIFESTS_SKIPPED_BY_LIMIT));
    if (scan.get(PARTITIONS_READ) + scan.get(PARTITIONS_SKIPPED) > 0) {
      level("partitions", scan.get(PARTITIONS_READ), scan.get(PARTITIONS_SKIPPED), "");
    }
    level(
        "files",
        FILES_READ,
        List.of(
            FILES_SKIPPED_BY_PARTITION,
            FILES_SKIPPED_BY_BOUNDS,
            FILES_SKIPPED_BY_LIMIT,
            Metric.FILES_SKIPPED_BY_TOP_N,
            FILES_ANSWERED_FROM_METADATA));
    level(
        "row groups",
        ROW_GROUPS_READ,
        List.of(
            ROW_GROUPS_SKIPPED_BY_BOUNDS,
            ROW_GROUPS_SKIPPED_BY_BLOOM,
            ROW_GROUPS_SKIPPED_BY_DICTIONARY,
            ROW_GROUPS_SKIPPED_BY_LIMIT,
            Metric.ROW_GROUPS_SKIPPED_BY_TOP_N,
            Metric.ROW_GROUPS_ANSWERED_FROM_METADATA));
    level(
        "pages",
        PAGES_READ,
        List.of(
            PAGES_SKIPPED_BY_BOUNDS,
            PAGES_SKIPPED_BY_FILTER,
            PAGES_SKIPPED_BY_LIMIT,
            Metric.PAGES_SKIPPED_BY_TOP_N));
    level(
        "rows",
        scan.get(ROWS_DECODED),
        Math.max(0, scan.get(FILE_ROWS) - scan.get(ROWS_DECODED)),
        "then %s filtered, %s deleted, %s returned"
            .formatted(value(ROWS_FILTERED), value(ROWS_DELETED), value(ROWS_RETURNED)));
  }

  private void level(String name, Metric read, List<Metric> skipped) {
    String reasons =
        skipped.stream()
            .filter(metric -> scan.get(metric) > 0)
            .map(
                metric ->
                    value(metric)
                        + metric.description().substring(name.length()).replace(" skipped", ""))
            .collect(Collectors.joining(", "));
    level(name, scan.get(read), skipped.stream().mapToLong(scan::get).sum(), reasons);
  }

  private void level(String name, long read, long skipped, String note) {
    text.append(
            String.format(Locale.ROOT, "  %-11s %,13d %,13d   %s", name, read, skipped, note)
                .stripTrailing())
        .append('\n');
  }

  private void costs() {
    line(
        "deletes",
        scan.get(Metric.DELETE_FILES) == 0
            ? ""
            : value(Metric.DELETE_FILES)
                + (scan.get(Metric.DELETE_FILES) == 1 ? " delete file" : " delete files"));
    line(
        "data",
        "%s fetched of %s; requests %s, retries %s, most in flight %s; splits %s"
            .formatted(
                value(BYTES_FETCHED),
                value(FILE_BYTES),
                value(REQUESTS),
                value(RETRIES),
                value(MOST_IN_FLIGHT),
                value(SPLITS)));
    line(
        "metadata",
        "%s fetched; requests %s; cache hits %d, misses %d (%s served from disk)"
            .formatted(
                value(METADATA_BYTES_FETCHED),
                value(METADATA_REQUESTS),
                scan.get(METADATA_CACHE_HITS) + scan.get(CACHE_HITS),
                scan.get(METADATA_CACHE_MISSES) + scan.get(CACHE_MISSES),
                value(Metric.METADATA_DISK_HITS)));
    line(
        "prefetch",
        scan.get(Metric.TABLES_ASKED_FOR) < 2
            ? ""
            : "%s of the query's %s tables"
                .formatted(value(Metric.TABLES_WARMED), value(Metric.TABLES_ASKED_FOR)));
    line(
        "time",
        "catalog %s, planning %s; summed over tasks: network %s, decoding %s"
            .formatted(
                value(CATALOG_TIME),
                value(PLANNING_TIME),
                value(NETWORK_WAIT_TIME),
                value(DECODE_TIME)));
  }

  /** What would make a scan cheaper, or nothing. */
  static String advice(ScanRecord scan) {
    Advice advice = Advice.of(scan);
    return advice == null
        ? ""
        : "\nAdvice for %s, the costliest scan:\n  %s\n".formatted(scan.table(), advice.text())
            + advice.statements().stream()
                .map(statement -> "  " + statement + "\n")
                .collect(Collectors.joining());
  }

  private String value(Metric metric) {
    return metric.unit().format(scan.get(metric));
  }

  private void line(String label, String content) {
    if (!content.isEmpty()) {
      text.append(String.format(Locale.ROOT, "  %-11s %s\n", label, content));
    }
  }
}

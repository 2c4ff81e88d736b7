package io.icebergfast.report;

import io.icebergfast.config.Sizes;
import io.icebergfast.metrics.Metric;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.iceberg.TableProperties;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.jspecify.annotations.Nullable;

/**
 * The one change to a table that would save a scan most. It holds no value from the query.
 *
 * @param statements make the change; empty for a table without a name in a catalog
 * @param share a guess of how much of the scan's time that would save
 */
public record Advice(
    Kind kind, @Nullable String column, String text, List<String> statements, double share) {
  private static final long TINY_FILE = 1 << 20;
  private static final long MANY_FILES = 20;
  private static final long MANY_DELETE_FILES = 10;
  private static final String REWRITE_ALL = "options => map('rewrite-all', 'true')";

  /** What to change. */
  public enum Kind {
    COMPACT_DELETES,
    COLLECT_METRICS,
    BLOOM_FILTER,
    SORT,
    COMPACT_FILES,
    FEWER_PARTITIONS
  }

  public static @Nullable Advice of(ScanRecord scan) {
    return scan.pushdown() == null
        ? null
        : Stream.of(onDeletes(scan), onColumn(scan), onFiles(scan))
            .filter(Objects::nonNull)
            .max(Comparator.comparingDouble(Advice::share))
            .orElse(null);
  }

  private static @Nullable Advice onDeletes(ScanRecord scan) {
    long deletes = scan.get(Metric.DELETE_FILES);
    long files = scan.get(Metric.FILES_READ);
    // One for each data file is what deletion vectors leave, and costs little.
    if (deletes < MANY_DELETE_FILES || (deletes <= files && !scan.layout().hasEqualityDeletes())) {
      return null;
    }
    return new Advice(
        Kind.COMPACT_DELETES,
        null,
        String.format(
            Locale.ROOT,
            "The scan applies %,d delete files to %,d data %s. Compact them.",
            deletes,
            files,
            files == 1 ? "file" : "files"),
        rewrite(
            scan,
            null,
            "options => map('delete-file-threshold', '1', 'remove-dangling-deletes', 'true')"),
        (double) deletes / (double) (deletes + files));
  }

  private static @Nullable Advice onColumn(ScanRecord scan) {
    TableLayout.FilterColumn column = scan.layout().column();
    if (column == null) {
      return null;
    }
    long decoded = scan.get(Metric.ROWS_DECODED);
    long kept = decoded - scan.get(Metric.ROWS_FILTERED);
    long rowGroups = scan.get(Metric.ROW_GROUPS_READ);
    long withoutBounds = scan.get(Metric.FILES_WITHOUT_BOUNDS);
    String metrics =
        column.hasMetrics()
            ? null
            : property(
                TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX + column.name(), "truncate(16)");
    if (2 * withoutBounds > scan.get(Metric.FILES_READ)
        && scan.get(Metric.FILES_READ) > 2 * Math.max(1, rowGroups)
        && scan.get(Metric.ROW_GROUPS_SKIPPED_BY_BOUNDS) > rowGroups) {
      return new Advice(
          Kind.COLLECT_METRICS,
          column.name(),
          String.format(
              Locale.ROOT,
              "The manifests have no bounds for %s, so %,d files were opened, most of them only to be skipped. Collect the bounds.",
              column.name(),
              withoutBounds),
          rewrite(scan, metrics, sortBy(column)),
          1 - (double) rowGroups / (double) scan.get(Metric.FILES_READ));
    } else if (10 * kept >= decoded || 4 * decoded <= scan.get(Metric.FILE_ROWS)) {
      return null;
    }
    String waste =
        String.format(
            Locale.ROOT,
            "The values of %s are scattered, so %,d rows were decoded to keep %,d.",
            column.name(),
            decoded,
            kept);
    // Unlike a sort, a bloom filter costs other queries nothing.
    if (column.isLookup() && 2 * Math.max(1, kept) < rowGroups) {
      return new Advice(
          Kind.BLOOM_FILTER,
          column.name(),
          waste + " Add a bloom filter.",
          rewrite(
              scan,
              property(
                  TableProperties.PARQUET_BLOOM_FILTER_COLUMN_ENABLED_PREFIX + column.name(),
                  "true"),
              scan.layout().isSorted() ? "strategy => 'sort', " + REWRITE_ALL : REWRITE_ALL),
          1 - (double) Math.max(1, kept) / (double) rowGroups);
    }
    // Sorted, each range still takes a page of every partition.
    long whenSorted =
        kept
            + column.ranges()
                * scan.layout().pageRows()
                * Math.max(1, scan.get(Metric.PARTITIONS_READ));
    return 2 * whenSorted > decoded
        ? null
        : new Advice(
            Kind.SORT,
            column.name(),
            waste
                + " Sort the files by it"
                + (scan.layout().isSorted()
                    ? ", unless other queries need the table's own order more."
                    : "."),
            rewrite(scan, metrics, sortBy(column)),
            1 - (double) whenSorted / (double) decoded);
  }

  private static @Nullable Advice onFiles(ScanRecord scan) {
    long files = scan.get(Metric.FILES_READ);
    if (files < MANY_FILES || scan.get(Metric.FILE_BYTES) / files >= TINY_FILE) {
      return null;
    }
    long partitions = Math.max(1, scan.get(Metric.PARTITIONS_READ));
    List<String> fields = scan.layout().partitionFields();
    String tiny =
        String.format(
            Locale.ROOT,
            "The %,d files average %s, and each costs a request.",
            files,
            Sizes.format(scan.get(Metric.FILE_BYTES) / files));
    if (files >= 2 * partitions || fields.isEmpty()) {
      return new Advice(
          Kind.COMPACT_FILES,
          null,
          tiny + " Compact them.",
          rewrite(scan, null, "options => map('min-input-files', '2')"),
          fields.isEmpty() ? 1 - 1.0 / (double) files : 1 - (double) partitions / (double) files);
    }
    // If partitions were skipped, they earn their keep.
    if (scan.get(Metric.PARTITIONS_SKIPPED) + scan.get(Metric.MANIFESTS_SKIPPED_BY_PARTITION) > 0) {
      return null;
    }
    String field = fields.get(fields.size() - 1);
    return new Advice(
        Kind.FEWER_PARTITIONS,
        field,
        tiny
            + " Most have a partition to themselves. Drop the partition field "
            + field
            + ", or make it coarser if other queries filter by it.",
        rewrite(scan, "DROP PARTITION FIELD " + QuotingUtils.quoteIdentifier(field), REWRITE_ALL),
        0.5);
  }

  private static String sortBy(TableLayout.FilterColumn column) {
    return "strategy => 'sort', sort_order => " + literal(column.quotedName()) + ", " + REWRITE_ALL;
  }

  private static String property(String key, String value) {
    return "SET TBLPROPERTIES (" + literal(key) + " = " + literal(value) + ")";
  }

  private static List<String> rewrite(
      ScanRecord scan, @Nullable String alteration, String arguments) {
    List<String> name = scan.layout().name().stream().map(QuotingUtils::quoteIfNeeded).toList();
    if (name.isEmpty()) {
      return List.of();
    }
    String table = String.join(".", name);
    String call =
        "CALL %s.system.rewrite_data_files(table => %s, %s)"
            .formatted(name.get(0), literal(table), arguments);
    return alteration == null
        ? List.of(call)
        : List.of("ALTER TABLE " + table + " " + alteration, call);
  }

  private static String literal(String text) {
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'";
  }
}

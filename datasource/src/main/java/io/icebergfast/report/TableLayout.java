package io.icebergfast.report;

import io.icebergfast.table.PinnedTable;
import java.util.List;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.jspecify.annotations.Nullable;

/**
 * What {@link Advice} needs to know of a scan's table. It holds no value from the query.
 *
 * @param bytes the size of the whole table, or 0 if its snapshot does not say
 * @param name the catalog, the namespace and the table; empty for a table that was loaded by its
 *     path
 * @param partitionFields the names of the current ones
 * @param column the filter column that probably rejects most rows
 */
public record TableLayout(
    long bytes,
    List<String> name,
    List<String> partitionFields,
    boolean isSorted,
    boolean hasEqualityDeletes,
    int pageRows,
    @Nullable FilterColumn column) {
  /**
   * A column that a filter or a join's keys test.
   *
   * @param ranges how many separate values or ranges are wanted
   * @param isLookup whether those are single values, which a bloom filter can find
   * @param hasMetrics whether the table's settings give it bounds in manifests
   */
  public record FilterColumn(
      String name, String quotedName, long ranges, boolean isLookup, boolean hasMetrics) {}

  public static TableLayout of(PinnedTable table, @Nullable FilterColumn column) {
    TableMetadata metadata = table.metadata();
    String catalog = table.scope().catalog();
    return new TableLayout(
        total(table.snapshot(), SnapshotSummary.TOTAL_FILE_SIZE_PROP),
        table.name().startsWith(catalog + ".") ? List.of(table.name().split("\\.", -1)) : List.of(),
        metadata.spec().fields().stream()
            .filter(field -> !field.transform().isVoid())
            .map(PartitionField::name)
            .toList(),
        metadata.sortOrder().isSorted(),
        total(table.snapshot(), SnapshotSummary.TOTAL_EQ_DELETES_PROP) > 0,
        NumberUtils.toInt(
            metadata.properties().get(TableProperties.PARQUET_PAGE_ROW_LIMIT),
            TableProperties.PARQUET_PAGE_ROW_LIMIT_DEFAULT),
        column);
  }

  /** For a scan of which nothing else is known. */
  static TableLayout sizeOf(Table table) {
    return new TableLayout(
        table instanceof BaseTable
            ? total(table.currentSnapshot(), SnapshotSummary.TOTAL_FILE_SIZE_PROP)
            : 0,
        List.of(),
        List.of(),
        false,
        false,
        0,
        null);
  }

  private static long total(@Nullable Snapshot snapshot, String key) {
    return snapshot == null || snapshot.summary() == null
        ? 0
        : NumberUtils.toLong(snapshot.summary().get(key));
  }
}

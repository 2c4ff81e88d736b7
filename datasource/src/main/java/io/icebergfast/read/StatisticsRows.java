package io.icebergfast.read;

import io.icebergfast.parquet.LeafReader;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.pushdown.AggregateSpec;
import io.icebergfast.vector.FlatVector;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * Rows made of a row group's statistics that have the same COUNT, MIN and MAX, in the same group,
 * as its real ones. Every value lies within its column's bounds, so they pass any filter that all
 * the real ones do.
 */
final class StatisticsRows {
  /** The upper bound once, then the lower until there are {@code values}, then nulls. */
  private record Column(
      FlatVector vector, @Nullable Object lower, @Nullable Object upper, long values) {}

  private final List<Column> columns;
  private final int batchSize;
  private final long rows;
  private long done;

  private StatisticsRows(List<Column> columns, int batchSize, long rows) {
    this.columns = columns;
    this.batchSize = batchSize;
    this.rows = rows;
  }

  /** Returns null where the statistics do not suffice. */
  static @Nullable StatisticsRows of(
      ReadSpec spec, AggregateSpec aggregates, ParquetColumns file, int rowCount) {
    List<Column> columns = new ArrayList<>();
    for (NestedField field : spec.request().columns()) {
      if (!field.type().isPrimitiveType() || MetadataColumns.isMetadataColumn(field.fieldId())) {
        return null;
      }
      Bounds bounds = file.bounds(field);
      LeafReader stored = file.stored(field);
      long nulls =
          bounds.has(0, Bounds.NO_NULLS)
              ? 0
              : bounds.has(0, Bounds.ONLY_NULLS)
                  ? rowCount
                  : stored == null ? -1 : stored.chunk().nullCount();
      if (nulls < 0
          || nulls > rowCount
          || (nulls < rowCount && !bounds.has(0, Bounds.BOUNDED))
          || !suffice(aggregates, field, bounds, stored == null)) {
        return null;
      }
      columns.add(
          new Column(
              FlatVector.of(field.type()),
              bounds.lower().valueAt(0),
              bounds.upper().valueAt(0),
              rowCount - nulls));
    }
    boolean counts = aggregates.aggregates().stream().anyMatch(AggregateSpec.Aggregate::counts);
    return new StatisticsRows(columns, spec.batchSize(), counts ? rowCount : Math.min(2, rowCount));
  }

  private static boolean suffice(
      AggregateSpec aggregates, NestedField field, Bounds bounds, boolean constant) {
    return aggregates.groups().stream()
            .filter(group -> group.fieldId() == field.fieldId())
            .allMatch(group -> bounds.constant(0, group.function()) != null)
        && aggregates.aggregates().stream()
            .filter(aggregate -> aggregate.fieldId() == field.fieldId() && !aggregate.counts())
            .allMatch(
                aggregate ->
                    constant
                        || bounds.has(0, Bounds.ONLY_NULLS)
                        || (aggregate.hasValuesAsBounds() && bounds.has(0, Bounds.NO_NANS)));
  }

  @Nullable ColumnarBatch next() {
    int count = (int) Math.min(batchSize, rows - done);
    for (Column column : columns) {
      int values = (int) Math.max(0, Math.min(count, column.values - done));
      int uppers = done == 0 ? Math.min(1, values) : 0;
      column.vector.clear();
      column.vector.appendCopies(column.upper, uppers);
      column.vector.appendCopies(column.lower, values - uppers);
      column.vector.appendCopies(null, count - values);
    }
    done += count;
    return count == 0
        ? null
        : new ColumnarBatch(
            columns.stream().map(Column::vector).toArray(ColumnVector[]::new), count);
  }
}

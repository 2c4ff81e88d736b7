package io.icebergfast.read;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.icebergfast.plan.PlannedFile;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.OrderedValues;
import io.icebergfast.vector.Rows;
import io.icebergfast.vector.Vector;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongUnaryOperator;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** Puts a batch together from a file's columns and Iceberg's metadata columns. */
final class Projection {
  private static final int ROW_ID = MetadataColumns.ROW_ID.fieldId();
  private static final int LAST_UPDATED = MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER.fieldId();

  private final PlannedFile data;
  private final long firstRow;
  private final List<ColumnReader> readers = new ArrayList<>();
  private final Vector[] vectors;
  private final ColumnarBatch batch;

  /** {@code live} holds those rows of the batch being read that are not deleted. */
  Projection(
      List<NestedField> output, Columns columns, PlannedFile data, long firstRow, Rows live) {
    this.data = data;
    this.firstRow = firstRow;
    this.vectors = new Vector[output.size()];
    this.batch = new ColumnarBatch(vectors);
    for (NestedField field : output) {
      readers.add(
          isStored(field, data) && !isLineage(field)
              ? columns.reader(field)
              : metadata(field, columns, live));
    }
  }

  /** Whether a file may hold this column. */
  static boolean isStored(NestedField field, PlannedFile data) {
    return isLineage(field)
        ? data.firstRowId() >= 0
        : !MetadataColumns.isMetadataColumn(field.fieldId());
  }

  private static boolean isLineage(NestedField field) {
    return field.fieldId() == ROW_ID || field.fieldId() == LAST_UPDATED;
  }

  private ColumnReader metadata(NestedField field, Columns columns, Rows live) {
    int id = field.fieldId();
    if (id == MetadataColumns.FILE_PATH.fieldId()) {
      return ColumnReader.constant(field.type(), data.file().path().getBytes(UTF_8));
    } else if (id == MetadataColumns.SPEC_ID.fieldId()) {
      return ColumnReader.constant(field.type(), (long) data.layout().specId());
    } else if (id == MetadataColumns.PARTITION_COLUMN_ID) {
      return ColumnReader.constant(field.type(), partition(field.type().asStructType()));
    } else if (id == MetadataColumns.ROW_POSITION.fieldId()) {
      return inherited(field, ColumnReader.constant(field.type(), null), row -> firstRow + row);
    } else if (id == MetadataColumns.IS_DELETED.fieldId()) {
      return inherited(
          field,
          ColumnReader.constant(field.type(), null),
          row -> Arrays.binarySearch(live.numbers(), 0, live.count(), (int) row) < 0 ? 1 : 0);
    } else if (data.firstRowId() < 0) {
      return ColumnReader.constant(field.type(), null);
    }
    return inherited(
        field,
        columns.reader(field),
        row -> id == ROW_ID ? data.firstRowId() + firstRow + row : data.sequenceNumber());
  }

  /** The tuple in the union of all specs' fields. */
  private @Nullable List<@Nullable Object> partition(Types.StructType union) {
    List<@Nullable Object> values = new ArrayList<>();
    for (NestedField field : union.fields()) {
      int index = data.layout().indexOf(own -> own.id() == field.fieldId());
      Object value = index < 0 ? null : data.partition()[index];
      // The union is typed by today's schema, which may be wider than the one being read.
      values.add(
          value == null
              ? null
              : OrderedValues.of(
                  field.type(),
                  requireNonNull(OrderedValues.toSpark(data.layout().types().get(index), value))));
    }
    return values.isEmpty() ? null : values;
  }

  /** The stored value, or where that is null a function of the row number. */
  private static ColumnReader inherited(
      NestedField field, ColumnReader stored, LongUnaryOperator ofRow) {
    LongVector vector = (LongVector) FlatVector.of(field.type());
    return (rows, slots) -> {
      Vector own = stored.read(rows, slots);
      vector.clear();
      long[] values = vector.extend(slots);
      for (int i = 0; i < slots; i++) {
        values[i] = own.isNullAt(i) ? ofRow.applyAsLong(rows.numbers()[i]) : own.getLong(i);
      }
      return vector;
    };
  }

  ColumnarBatch read(Rows rows) {
    for (int i = 0; i < vectors.length; i++) {
      vectors[i] = readers.get(i).read(rows, rows.count());
    }
    batch.setNumRows(rows.count());
    return batch;
  }
}

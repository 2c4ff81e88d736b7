package io.icebergfast.read;

import io.icebergfast.io.CorruptFileException;
import io.icebergfast.io.FetchedFile;
import io.icebergfast.manifest.PartitionLayout;
import io.icebergfast.plan.FileSlice;
import io.icebergfast.plan.PlannedFile;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.RowFilter;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.OrderedValues;
import io.icebergfast.vector.RepeatedVector;
import io.icebergfast.vector.StructVector;
import io.icebergfast.vector.Vector;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** Filters and batches the rows that Iceberg's own reader decodes from an ORC or Avro file. */
final class OrcAvroRead implements ReadUnit, Columns {
  // A batch is held as stock's objects and as vectors.
  private static final long WINDOW_BYTES = 4 << 20;
  private static final int VALUE_BYTES = 24;

  private final ReadContext context;
  private final FileSlice slice;
  private final Deletes deletes;
  private final byte @Nullable [] contents;
  private final Schema schema;
  private final int positionOrdinal;
  private final List<InternalRow> window = new ArrayList<>();
  private @Nullable CloseableIterable<InternalRow> file;
  private @Nullable Iterator<InternalRow> rows;
  private final Map<NestedField, ColumnReader> readers = new HashMap<>();
  // The row after a gap, which starts the next window.
  private @Nullable InternalRow pending;
  private boolean maySkipRows;
  private long rowsSeen;

  OrcAvroRead(ReadContext context, FileSlice slice, Deletes deletes, byte @Nullable [] contents) {
    this.context = context;
    this.slice = slice;
    this.deletes = deletes;
    this.contents = contents;
    List<NestedField> fields =
        new ArrayList<>(
            context.spec().request().columns().stream()
                .filter(field -> Projection.isStored(field, slice.data()))
                .toList());
    fields.addAll(context.spec().filterColumns().values());
    fields.addAll(deletes.keyColumns());
    fields.add(MetadataColumns.ROW_POSITION);
    this.schema = new Schema(FieldPaths.union(fields));
    this.positionOrdinal = ordinalOf(MetadataColumns.ROW_POSITION, schema.asStruct());
  }

  @Override
  public boolean advance(long allowance, Turn turn) {
    return true;
  }

  @Override
  public @Nullable ColumnarBatch next() {
    if (file == null) {
      context.fetcher().await(deletes.loaded());
      file = open();
    }
    fillWindow(file);
    rowsSeen += window.size();
    if (window.isEmpty()) {
      // Avro takes some damage for the end of the file.
      if (!maySkipRows
          && slice.fromRow() == 0
          && slice.toRow() == Long.MAX_VALUE
          && rowsSeen < slice.data().recordCount()) {
        throw new CorruptFileException(
            String.format(
                Locale.ROOT,
                "it ends after %,d rows but its manifest says %,d",
                rowsSeen,
                slice.data().recordCount()));
      }
      return null;
    }
    BatchBuilder batches =
        new BatchBuilder(context, this, this, slice.data(), deletes, positionOf(window.get(0)));

    BitSet all = new BitSet();
    all.set(0, window.size());
    BatchCursor cursor =
        new BatchCursor(batches.start(all, true), window.size(), Set.of(), Set.of());
    ColumnarBatch batch =
        batches.next(
            cursor,
            RowFilter.of(
                context
                    .spec()
                    .filter()
                    .replace(leaf -> leaf.function() == null ? leaf : Condition.TRUE),
                id -> values(context.spec().filterColumn(id))),
            true);
    return batch == null ? new ColumnarBatch(new ColumnVector[0], 0) : batch;
  }

  private long positionOf(InternalRow row) {
    return row.getLong(positionOrdinal);
  }

  /** Takes the next consecutive rows, up to a batch's number and size. */
  private void fillWindow(Iterable<InternalRow> source) {
    int size = context.spec().batchSize();
    window.clear();
    long nextPosition = 0;
    for (long bytes = 0; window.size() < size && bytes < WINDOW_BYTES; ) {
      InternalRow row = pending != null ? pending : decode(source);
      pending = null;
      if (row == null) {
        return;
      } else if (!window.isEmpty() && positionOf(row) != nextPosition) {
        pending = row;
        return;
      }
      // Avro's rows are fresh, but ORC's strings point into the buffers of its own batch.
      window.add(slice.data().format() == FileFormat.ORC ? row.copy() : row);
      nextPosition = positionOf(row) + 1;
      bytes += sizeOf(row, schema.asStruct());
    }
  }

  private static long sizeOf(InternalRow row, Types.StructType type) {
    List<NestedField> fields = type.fields();
    long bytes = 0;
    for (int i = 0; i < fields.size(); i++) {
      bytes += sizeOf(row, i, fields.get(i).type());
    }
    return bytes;
  }

  private static long sizeOf(ArrayData elements, Type type) {
    long bytes = 0;
    for (int i = 0; i < elements.numElements(); i++) {
      bytes += sizeOf(elements, i, type);
    }
    return bytes;
  }

  private static long sizeOf(SpecializedGetters from, int ordinal, Type type) {
    if (from.isNullAt(ordinal)) {
      return Long.BYTES;
    }
    return VALUE_BYTES
        + switch (type.typeId()) {
          case STRING -> from.getUTF8String(ordinal).numBytes();
          case BINARY, FIXED -> from.getBinary(ordinal).length;
          case STRUCT ->
              sizeOf(
                  from.getStruct(ordinal, type.asStructType().fields().size()),
                  type.asStructType());
          case LIST -> sizeOf(from.getArray(ordinal), type.asListType().elementType());
          case MAP ->
              sizeOf(from.getMap(ordinal).keyArray(), type.asMapType().keyType())
                  + sizeOf(from.getMap(ordinal).valueArray(), type.asMapType().valueType());
          default -> 0L;
        };
  }

  /** Stock's next row, or null at the end. Only a failure in here can be the file's. */
  private @Nullable InternalRow decode(Iterable<InternalRow> source) {
    try {
      rows = rows == null ? source.iterator() : rows;
      return rows.hasNext() ? rows.next() : null;
    } catch (RuntimeException e) {
      throw StockRows.explain(context.spec().table(), slice.data().file().path(), e);
    }
  }

  private CloseableIterable<InternalRow> open() {
    PlannedFile data = slice.data();
    Map<Integer, @Nullable Object> constants = new HashMap<>();
    for (int i = 0; i < data.partition().length; i++) {
      PartitionLayout.Field field = data.layout().fields().get(i);
      if (field.isIdentity()) {
        constants.put(field.sourceId(), OrderedValues.toSpark(field.type(), data.partition()[i]));
      }
    }
    if (data.firstRowId() >= 0) {
      constants.put(MetadataColumns.ROW_ID.fieldId(), data.firstRowId());
      constants.put(MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER.fieldId(), data.sequenceNumber());
    }
    InputFile input =
        contents == null
            ? new FetchedFile(data.file(), context.fetcher(), data.format() == FileFormat.AVRO)
            : new InMemoryInputFile(data.file().path(), contents);
    Expression filter =
        data.format() == FileFormat.ORC && !data.matchesAll()
            ? OrcFilter.of(context.spec().filter(), schema, constants.keySet())
            : Expressions.alwaysTrue();
    maySkipRows = filter.op() != Expression.Operation.TRUE;
    return StockRows.open(slice, input, schema, constants, filter, context.nameMapping());
  }

  @Override
  public ColumnReader reader(NestedField field) {
    return readers.computeIfAbsent(field, this::newReader);
  }

  private ColumnReader newReader(NestedField field) {
    Vector vector = Vector.of(field.type());
    int ordinal = ordinalOf(field, schema.asStruct());
    Type read = schema.columns().get(ordinal).type();
    return (chosen, slots) -> {
      clear(vector, field.type());
      for (int i = 0; i < slots; i++) {
        append(vector, field.type(), read, window.get(chosen.numbers()[i]), ordinal);
      }
      return vector;
    };
  }

  private static int ordinalOf(NestedField field, Types.StructType struct) {
    return struct.fields().indexOf(struct.field(field.fieldId()));
  }

  private static void clear(Vector vector, Type type) {
    vector.clear();
    for (int i = 0; type.isNestedType() && i < type.asNestedType().fields().size(); i++) {
      clear(vector.getChild(i), type.asNestedType().fields().get(i).type());
    }
  }

  /** Appends a value that was {@code read} with at least the fields that are {@code wanted}. */
  private static void append(
      Vector vector, Type wanted, Type read, @Nullable SpecializedGetters from, int ordinal) {
    SpecializedGetters source = from == null || from.isNullAt(ordinal) ? null : from;
    if (vector instanceof FlatVector flat) {
      flat.append(
          source == null ? null : OrderedValues.of(wanted, source.get(ordinal, flat.dataType())));
      return;
    }
    int slot = vector.size();
    if (source == null) {
      vector.setNull(slot);
    }
    List<NestedField> children = wanted.asNestedType().fields();
    if (vector instanceof StructVector struct) {
      struct.extend(1);
      Types.StructType whole = read.asStructType();
      InternalRow row = source == null ? null : source.getStruct(ordinal, whole.fields().size());
      for (int i = 0; i < children.size(); i++) {
        append(
            struct.getChild(i),
            children.get(i).type(),
            whole.field(children.get(i).fieldId()).type(),
            row,
            ordinalOf(children.get(i), whole));
      }
      return;
    }
    for (int i = 0; source != null && i < children.size(); i++) {
      MapData map = wanted.isMapType() ? source.getMap(ordinal) : null;
      ArrayData elements =
          map == null ? source.getArray(ordinal) : i == 0 ? map.keyArray() : map.valueArray();
      for (int element = 0; element < elements.numElements(); element++) {
        append(
            vector.getChild(i), children.get(i).type(), children.get(i).type(), elements, element);
      }
    }
    ((RepeatedVector) vector).extend(1)[slot + 1] = vector.getChild(0).size();
  }

  @Override
  public long held() {
    return 0;
  }

  @Override
  public void close() {
    try {
      if (file != null) {
        file.close();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

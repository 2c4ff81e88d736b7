package io.icebergfast.read;

import io.icebergfast.io.CorruptFileException;
import io.icebergfast.io.FetchedFile;
import io.icebergfast.io.UnsupportedFileException;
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
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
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
  private final ReadContext context;
  private final FileSlice slice;
  private final Deletes deletes;
  private final byte @Nullable [] contents;
  private final Schema schema;
  private final List<InternalRow> window = new ArrayList<>();
  private @Nullable CloseableIterable<InternalRow> file;
  private @Nullable Iterator<InternalRow> rows;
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
      if (slice.fromRow() == 0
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
        new BatchBuilder(
            context,
            this,
            this,
            slice.data(),
            deletes,
            window.get(0).getLong(schema.columns().size() - 1));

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

  private void fillWindow(Iterable<InternalRow> source) {
    int size = context.spec().batchSize();
    window.clear();
    try {
      rows = rows == null ? source.iterator() : rows;
      while (window.size() < size && rows.hasNext()) {
        window.add(rows.next().copy());
      }
    } catch (UnsupportedOperationException e) {
      throw new UnsupportedFileException("Iceberg's reader does not support it (" + e + ")", e);
    } catch (RuntimeException e) {
      // These readers have no one type for bad input.
      throw new CorruptFileException("Iceberg's reader fails with " + e, e);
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
            ? new FetchedFile(data.file(), context.fetcher())
            : new InMemoryInputFile(data.file().path(), contents);
    return StockRows.open(slice, input, schema, constants, context.nameMapping());
  }

  @Override
  public ColumnReader reader(NestedField field) {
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

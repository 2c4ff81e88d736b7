package io.icebergfast.manifest;

import io.icebergfast.io.ByteReader;
import io.icebergfast.io.CorruptFileException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Decodes the counts and bounds of a manifest's entries into a few arrays for each column. */
final class StatisticsDecoder {
  static final int COLUMN_SIZES = 108;
  static final int VALUE_COUNTS = 109;
  static final int NULL_COUNTS = 110;
  static final int LOWER_BOUNDS = 125;
  static final int UPPER_BOUNDS = 128;
  static final int NAN_COUNTS = 137;
  private static final int INDEXED_IDS = 1 << 12;

  private final TableTypes types;
  private final int capacity;
  private final Map<Integer, Optional<ColumnStatsBuilder>> columns = new HashMap<>();
  // Looked up five times for each column of each entry, which is too often to box an id.
  private final @Nullable ColumnStatsBuilder[] columnsById = new ColumnStatsBuilder[INDEXED_IDS];
  private int entry;

  StatisticsDecoder(TableTypes types, int capacity) {
    this.types = types;
    this.capacity = capacity;
  }

  /** Reads a map by column id, which Avro holds as an array of pairs. */
  void read(int file, int kind, AvroType array, ByteReader in) {
    entry = file;
    if (array.kind() != AvroType.Kind.ARRAY) {
      array.skip(in);
      return;
    }
    AvroType[] plain = array.parts()[0].parts();
    boolean bounds = kind == LOWER_BOUNDS || kind == UPPER_BOUNDS;
    if (array.parts()[0].kind() == AvroType.Kind.RECORD
        && plain.length == 2
        && plain[0].kind() == AvroType.Kind.LONG
        && plain[1].kind() == (bounds ? AvroType.Kind.BYTES : AvroType.Kind.LONG)
        && plain[1].size() == 0) {
      // The spec's own shape. These loops are most of a cold query, and small ones compile sooner.
      for (long count = AvroType.items(in); count > 0; count = AvroType.items(in)) {
        if (bounds) {
          readBounds(kind == UPPER_BOUNDS, (int) count, in);
        } else {
          readCounts(kind, (int) count, in);
        }
      }
      return;
    }
    for (long left = AvroType.items(in);
        left > 0;
        left = left == 1 ? AvroType.items(in) : left - 1) {
      AvroType[] pair = array.parts()[0].next(in).parts();
      if (pair.length == 0) {
        continue;
      } else if (pair.length == 1) {
        throw new CorruptFileException("a statistic has a column and no value");
      }
      ColumnStatsBuilder column =
          pair[0].next(in).kind() == AvroType.Kind.NULL ? null : column((int) in.zigzagVarint());
      AvroType value = pair[1].next(in);
      if (column == null || value.kind() == AvroType.Kind.NULL) {
        value.skip(in);
        continue;
      }
      if (bounds) {
        int length = value.length(in);
        column.bounds.bound(entry, kind == UPPER_BOUNDS, in.array(), in.skip(length), length);
      } else {
        count(column, kind, in.zigzagVarint());
      }
    }
  }

  private void readCounts(int kind, int pairs, ByteReader in) {
    for (int i = 0; i < pairs; i++) {
      ColumnStatsBuilder column = column((int) in.zigzagVarint());
      long value = in.zigzagVarint();
      if (column != null) {
        count(column, kind, value);
      }
    }
  }

  private void readBounds(boolean upper, int pairs, ByteReader in) {
    for (int i = 0; i < pairs; i++) {
      ColumnStatsBuilder column = column((int) in.zigzagVarint());
      long length = in.zigzagVarint();
      int start = in.skip(length);
      if (column != null) {
        column.bounds.bound(entry, upper, in.array(), start, (int) length);
      }
    }
  }

  private void count(ColumnStatsBuilder column, int kind, long value) {
    switch (kind) {
      case COLUMN_SIZES -> column.bytes += value;
      case VALUE_COUNTS -> column.valueCounts[entry] = value;
      case NULL_COUNTS -> column.nullCounts[entry] = value;
      default -> column.nanCounts[entry] = value;
    }
  }

  private @Nullable ColumnStatsBuilder column(int fieldId) {
    ColumnStatsBuilder known = fieldId >= 0 && fieldId < INDEXED_IDS ? columnsById[fieldId] : null;
    return known != null ? known : lookUp(fieldId);
  }

  private @Nullable ColumnStatsBuilder lookUp(int fieldId) {
    ColumnStatsBuilder column = columns.computeIfAbsent(fieldId, this::newColumn).orElse(null);
    if (fieldId >= 0 && fieldId < INDEXED_IDS) {
      columnsById[fieldId] = column;
    }
    return column;
  }

  private Optional<ColumnStatsBuilder> newColumn(int fieldId) {
    NestedField path = MetadataColumns.DELETE_FILE_PATH;
    NestedField field = fieldId == path.fieldId() ? path : types.schema().findField(fieldId);
    if (field == null || !field.type().isPrimitiveType()) {
      return Optional.empty();
    }
    boolean nested = types.schema().asStruct().field(fieldId) == null;
    return Optional.of(new ColumnStatsBuilder(field.type(), nested, capacity, types.hasImports()));
  }

  Map<Integer, ColumnStats> build(int files, long[] recordCounts, FileFormat[] formats) {
    Map<Integer, ColumnStats> stats = new HashMap<>();
    columns.forEach(
        (id, column) ->
            column.ifPresent(
                builder -> stats.put(id, builder.build(files, recordCounts, formats))));
    return stats;
  }
}

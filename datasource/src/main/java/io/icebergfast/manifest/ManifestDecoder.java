package io.icebergfast.manifest;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.icebergfast.config.Limits;
import io.icebergfast.io.ByteReader;
import io.icebergfast.io.CorruptFileException;
import io.icebergfast.io.Slice;
import io.icebergfast.io.UnsupportedFileException;
import io.icebergfast.parquet.LittleEndian;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.OrderedValues;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.types.Type;

/** Decodes a manifest's Avro straight into arrays, by the field ids of Iceberg's spec. */
final class ManifestDecoder {
  private static final int STATUS = 0;
  private static final int DATA_FILE = 2;
  private static final int SEQUENCE_NUMBER = 3;
  private static final int FILE_PATH = 100;
  private static final int FILE_FORMAT = 101;
  private static final int PARTITION = 102;
  private static final int RECORD_COUNT = 103;
  private static final int FILE_SIZE = 104;
  private static final int SPLIT_OFFSETS = 132;
  private static final int CONTENT = 134;
  private static final int EQUALITY_IDS = 135;
  private static final int FIRST_ROW_ID = 142;
  private static final int REFERENCED_FILE = 143;
  private static final int CONTENT_OFFSET = 144;
  private static final int CONTENT_SIZE = 145;

  private static final int ADDED = 1;
  private static final int DELETED = 2;
  private static final int EQUALITY_DELETES = 2;

  private final ManifestRef ref;
  private final PartitionLayout layout;
  private final BytesVector paths = new BytesVector();
  private final FileFormat[] formats;
  private final long[] recordCounts;
  private final long[] fileSizes;
  private final long[] rowGroupSizes;
  private final long[] sequenceNumbers;
  private final long[] firstRowIds;
  private final BitSet added = new BitSet();
  private final FlatVector[] partitions;
  private final StatisticsDecoder statistics;
  private final List<List<Integer>> equalityIds = new ArrayList<>();
  private final BytesVector referencedFiles = new BytesVector();
  private final long[] contentOffsets;
  private final long[] contentSizes;
  private final byte[] wideDecimal = new byte[OrderedValues.WIDE_DECIMAL_BYTES];
  private int entry;
  private long nextRowId;

  private ManifestDecoder(ManifestRef ref, TableTypes types, int capacity) {
    this.ref = ref;
    this.layout = types.layout(ref.specId());
    this.statistics = new StatisticsDecoder(types, capacity);
    this.formats = new FileFormat[capacity];
    this.recordCounts = new long[capacity];
    this.fileSizes = new long[capacity];
    this.rowGroupSizes = new long[capacity];
    this.sequenceNumbers = new long[capacity];
    this.firstRowIds = new long[capacity];
    this.contentOffsets = new long[capacity];
    this.contentSizes = new long[capacity];
    this.partitions =
        layout.types().stream().map(FlatVector::forValuesOf).toArray(FlatVector[]::new);
    this.nextRowId = ref.firstRowId();
  }

  static Manifest decode(byte[] bytes, ManifestRef ref, TableTypes types, Limits limits) {
    AvroFile file = new AvroFile(bytes, limits);
    ManifestDecoder decoder;
    try {
      decoder = read(file, file.schema(file.mayPrefixFixed(), types), ref, types);
    } catch (CorruptFileException | UnsupportedFileException notPrefixed) {
      // Nothing records which release wrote the file. A damaged one fails again.
      decoder = read(file, file.schema(false, types), ref, types);
    }
    // A file cut exactly between two blocks looks whole, but for its length and its count.
    // Writers have recorded either wrongly, so the file is accepted if one agrees.
    if (bytes.length < ref.length()
        && (decoder.entry < ref.liveFiles() || (ref.liveFiles() < 0 && file.mayBeCut()))) {
      throw new CorruptFileException(
          "it ends after %d files, at %d of the %d bytes that its manifest list records"
              .formatted(decoder.entry, bytes.length, ref.length()));
    }
    return decoder.build();
  }

  private static ManifestDecoder read(
      AvroFile file, AvroType schema, ManifestRef ref, TableTypes types) {
    ManifestDecoder decoder = new ManifestDecoder(ref, types, file.recordCount());
    file.forEach(in -> decoder.readEntry(schema, in));
    return decoder;
  }

  private void readEntry(AvroType schema, ByteReader in) {
    long status = -1;
    long sequenceNumber = ref.sequenceNumber();
    ByteReader postponed = null;
    AvroType postponedType = schema;
    for (AvroType field : schema.parts()) {
      AvroType value = field.next(in);
      if (field.fieldId() == STATUS) {
        status = in.zigzagVarint();
      } else if (field.fieldId() == SEQUENCE_NUMBER && value.kind() == AvroType.Kind.LONG) {
        sequenceNumber = in.zigzagVarint();
      } else if (field.fieldId() == DATA_FILE && status >= 0 && status != DELETED) {
        readFile(value, in);
      } else {
        if (field.fieldId() == DATA_FILE && status < 0) {
          postponed = new ByteReader(new Slice(in.array(), in.skip(0), in.remaining()));
          postponedType = value;
        }
        value.skip(in);
      }
    }
    if (status == DELETED) {
      return;
    }
    if (postponed != null) {
      readFile(postponedType, postponed);
    }
    if (status < 0 || status > DELETED || paths.size() != entry + 1 || formats[entry] == null) {
      throw new CorruptFileException("an entry lacks its status or its file");
    }
    sequenceNumbers[entry] = sequenceNumber;
    added.set(entry, status == ADDED);
    entry++;
  }

  private void readFile(AvroType file, ByteReader in) {
    firstRowIds[entry] = -1;
    contentOffsets[entry] = -1;
    long content = 0;
    List<Integer> keyIds = List.of();
    for (AvroType field : file.parts()) {
      AvroType value = field.next(in);
      switch (value.kind() == AvroType.Kind.NULL ? -1 : field.fieldId()) {
        case FILE_PATH -> appendBytes(paths, value, in);
        case FILE_FORMAT -> formats[entry] = readFormat(value, in);
        case PARTITION -> readPartition(value, in);
        case RECORD_COUNT -> recordCounts[entry] = in.zigzagVarint();
        case FILE_SIZE -> fileSizes[entry] = in.zigzagVarint();
        case StatisticsDecoder.COLUMN_SIZES,
            StatisticsDecoder.VALUE_COUNTS,
            StatisticsDecoder.NULL_COUNTS,
            StatisticsDecoder.NAN_COUNTS,
            StatisticsDecoder.LOWER_BOUNDS,
            StatisticsDecoder.UPPER_BOUNDS ->
            statistics.read(entry, field.fieldId(), value, in);
        case SPLIT_OFFSETS -> rowGroupSizes[entry] = readRowGroupSize(value, in);
        case CONTENT -> content = in.zigzagVarint();
        case EQUALITY_IDS -> keyIds = readKeyIds(value, in);
        case FIRST_ROW_ID -> firstRowIds[entry] = in.zigzagVarint();
        case REFERENCED_FILE -> appendBytes(referencedFiles, value, in);
        case CONTENT_OFFSET -> contentOffsets[entry] = in.zigzagVarint();
        case CONTENT_SIZE -> contentSizes[entry] = in.zigzagVarint();
        default -> value.skip(in);
      }
    }
    for (FlatVector values : partitions) {
      endEntry(values);
    }
    if (ref.deletes()) {
      if (content == EQUALITY_DELETES && keyIds.isEmpty()) {
        throw new CorruptFileException("an equality delete file names no key column");
      }
      endEntry(referencedFiles);
      equalityIds.add(content == EQUALITY_DELETES ? keyIds : List.of());
    } else if (nextRowId >= 0 && firstRowIds[entry] < 0) {
      firstRowIds[entry] = nextRowId;
      nextRowId += recordCounts[entry];
    }
  }

  /** Adds a null where the entry had no value. */
  private void endEntry(FlatVector values) {
    if (values.size() > entry + 1) {
      throw new CorruptFileException("an entry has a field twice");
    }
    values.appendCopies(null, entry + 1 - values.size());
  }

  private static void appendBytes(BytesVector into, AvroType type, ByteReader in) {
    int length = type.length(in);
    into.appendBytes(in.array(), in.skip(length), length);
  }

  private static FileFormat readFormat(AvroType type, ByteReader in) {
    int length = type.length(in);
    int start = in.skip(length);
    boolean parquet = length == "parquet".length() && (in.array()[start] | 0x20) == 'p';
    if (parquet) {
      return FileFormat.PARQUET;
    }
    String name = new String(in.array(), start, length, UTF_8);
    try {
      return FileFormat.fromString(name);
    } catch (IllegalArgumentException e) {
      throw new UnsupportedFileException("it lists a file of the format " + name, e);
    }
  }

  /** A file's last row group is only a remainder, and its only one has no limit. */
  private static long readRowGroupSize(AvroType offsets, ByteReader in) {
    if (offsets.kind() != AvroType.Kind.ARRAY || offsets.parts()[0].kind() != AvroType.Kind.LONG) {
      offsets.skip(in);
      return 0;
    }
    long count = 0;
    long last = 0;
    for (long left = AvroType.items(in);
        left > 0;
        left = left == 1 ? AvroType.items(in) : left - 1) {
      last = in.zigzagVarint();
      count++;
    }
    return count == 0 ? 0 : count == 1 ? Long.MAX_VALUE : Math.max(0, last / (count - 1));
  }

  private List<Integer> readKeyIds(AvroType type, ByteReader in) {
    if (!(type.read(in) instanceof List<?> stored)
        || !stored.stream().allMatch(Long.class::isInstance)) {
      throw new CorruptFileException("the key columns of an entry are not a list of ids");
    }
    List<Integer> ids =
        stored.stream().map(id -> ((Long) id).intValue()).sorted().distinct().toList();
    List<Integer> previous = equalityIds.isEmpty() ? ids : equalityIds.get(equalityIds.size() - 1);
    return ids.equals(previous) ? previous : ids;
  }

  private void readPartition(AvroType tuple, ByteReader in) {
    for (int position = 0; position < tuple.parts().length; position++) {
      AvroType field = tuple.parts()[position];
      AvroType value = field.next(in);
      boolean inPlace =
          position < partitions.length && layout.fields().get(position).id() == field.fieldId();
      int byId = inPlace ? position : layout.indexOf(known -> known.id() == field.fieldId());
      // The first version 1 tables had no partition field ids.
      int index = byId < 0 && tuple.parts().length == partitions.length ? position : byId;
      if (index < 0 || value.kind() == AvroType.Kind.NULL || layout.fields().get(index).isVoid()) {
        value.skip(in);
      } else if (partitions[index] instanceof LongVector longs) {
        longs.appendLong(readLong(value, in));
      } else {
        readBytes(layout.fields().get(index).type(), value, in, (BytesVector) partitions[index]);
      }
    }
  }

  private static long readLong(AvroType value, ByteReader in) {
    return switch (value.kind()) {
      case LONG -> in.zigzagVarint();
      case BOOLEAN -> in.unsignedByte();
      case FLOAT ->
          OrderedValues.ofDouble(
              Float.intBitsToFloat(LittleEndian.intAt(in.array(), in.skip(Float.BYTES))));
      case DOUBLE ->
          OrderedValues.ofDouble(
              Double.longBitsToDouble(LittleEndian.longAt(in.array(), in.skip(Double.BYTES))));
      case BYTES, FIXED -> {
        int length = value.length(in);
        yield OrderedValues.unscaled(in.array(), in.skip(length), length);
      }
      default -> throw new CorruptFileException("a partition value is a " + value.kind());
    };
  }

  private void readBytes(Type type, AvroType value, ByteReader in, BytesVector into) {
    if (value.kind() != AvroType.Kind.BYTES && value.kind() != AvroType.Kind.FIXED) {
      into.append(ByteBuffer.allocate(Long.BYTES).putLong(readLong(value, in)).array());
    } else if (type.typeId() == Type.TypeID.DECIMAL) {
      int length = value.length(in);
      OrderedValues.widen(in.array(), in.skip(length), length, wideDecimal);
      into.appendBytes(wideDecimal, 0, wideDecimal.length);
    } else if (type.typeId() == Type.TypeID.UUID && value.kind() == AvroType.Kind.FIXED) {
      if (value.size() != 2 * Long.BYTES) {
        throw new CorruptFileException("a UUID has " + value.size() + " bytes");
      }
      byte[] text = new byte[OrderedValues.UUID_TEXT_BYTES];
      OrderedValues.formatUuid(in.array(), in.skip(value.size()), text);
      into.append(text);
    } else {
      appendBytes(into, value, in);
    }
  }

  private Manifest build() {
    Stream.concat(Stream.of(paths, referencedFiles), Arrays.stream(partitions))
        .forEach(FlatVector::trim);
    return new Manifest(
        ref.specId(),
        entry,
        paths,
        Arrays.copyOf(formats, entry),
        Arrays.copyOf(recordCounts, entry),
        Arrays.copyOf(fileSizes, entry),
        Arrays.copyOf(rowGroupSizes, entry),
        Arrays.copyOf(sequenceNumbers, entry),
        // A manifest from before row lineage gives its files no ids, whatever they record.
        Arrays.copyOf(firstRowIds, ref.firstRowId() < 0 ? 0 : entry),
        added,
        Arrays.stream(partitions).map(Bounds::ofConstants).toList(),
        statistics.build(entry, recordCounts, formats),
        ref.deletes()
            ? new Manifest.Deletes(
                List.copyOf(equalityIds),
                referencedFiles,
                Arrays.copyOf(contentOffsets, entry),
                Arrays.copyOf(contentSizes, entry))
            : null);
  }
}

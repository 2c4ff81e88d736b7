package io.icebergfast.parquet;

import static java.util.Objects.requireNonNull;

import io.icebergfast.config.Limits;
import io.icebergfast.io.ByteReader;
import io.icebergfast.io.CorruptFileException;
import io.icebergfast.io.Slice;
import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.OrderedValues;
import io.icebergfast.vector.Vector;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.jspecify.annotations.Nullable;

/**
 * One data page, and the piece of it that is decoded: all of it, or some consecutive whole rows.
 * The arrays hold that piece and are reused for the next, so any entry of it can be reached
 * directly. Pieces only move forward.
 */
final class Page {
  // Writers aim at pages of 1 MiB, so a buffer of twice that was made for an outlier.
  private static final int LARGE_BUFFER = 2 << 20;

  /** A page's levels of one kind, as they are stored. */
  private record StoredLevels(Slice bytes, Encoding encoding, int highest) {
    RunLength decoder() {
      int width = RunLength.bitWidth(highest);
      return encoding == Encoding.BIT_PACKED && width > 0
          ? RunLength.ofBitPacked(bytes, width)
          : new RunLength(bytes, width);
    }
  }

  /** The sections of a page. Its values are still to be decompressed, with {@code codec}. */
  private record Sections(
      SchemaNode column,
      @Nullable TypeAdapter adapter,
      int entryCount,
      StoredLevels repetitions,
      StoredLevels definitions,
      Encoding encoding,
      Slice values,
      CompressionCodec codec,
      int valueBytes) {}

  private final ValueDecoder decoder;
  private final TypeAdapter.Scratch scratch = new TypeAdapter.Scratch();
  private final Decompressor decompressor;
  private final BytesVector decimalRange = new BytesVector();
  private byte[] buffer = {};

  // The open page, and how far it has been decoded.
  private @Nullable Sections sections;
  private @Nullable RunLength repetitionRuns;
  private @Nullable RunLength definitionRuns;
  private @Nullable RunLength idRuns;
  private @Nullable RowScanner scanner;
  private @Nullable Slice valueBytes;
  private int rowsPassed;

  final Limits limits;

  // From here on, the fields describe the piece.
  int entryCount;
  int valueCount;
  int rowCount;

  /**
   * Whether every entry has a value; {@link #definitions} and {@link #valueIndexes} are then not
   * filled.
   */
  boolean allPresent;

  int[] definitions = {};
  int[] repetitions = {};

  /** For each entry its value, or for a null any valid one. */
  int[] valueIndexes = {};

  /** For a repeated column, the entry at which each row starts, and then the number of entries. */
  int[] rowStarts = {};

  boolean dictionaryEncoded;
  boolean hasUncheckedIds;
  int[] ids = {};
  FlatVector values = new LongVector();

  Page(Decompressor decompressor, Type type) {
    if (type instanceof Types.DecimalType decimal && OrderedValues.isBytes(type)) {
      BigDecimal most =
          new BigDecimal(
              BigInteger.TEN.pow(decimal.precision()).subtract(BigInteger.ONE), decimal.scale());
      decimalRange.append(OrderedValues.of(type, most.negate()));
      decimalRange.append(OrderedValues.of(type, most));
    }
    this.decompressor = decompressor;
    this.limits = decompressor.limits;
    this.decoder = new ValueDecoder(limits);
  }

  static int[] reserve(int[] array, int length) {
    return array.length >= length ? array : new int[Vector.grown(array.length, length)];
  }

  static int entryCount(PageHeader header) {
    if (!header.isSetData_page_header() && !header.isSetData_page_header_v2()) {
      throw new CorruptFileException("a page does not say how many values it has");
    }
    return header.isSetData_page_header()
        ? header.data_page_header.num_values
        : header.data_page_header_v2.num_values;
  }

  static Encoding encoding(PageHeader header) {
    return header.isSetData_page_header()
        ? header.data_page_header.encoding
        : header.data_page_header_v2.encoding;
  }

  FlatVector decodeDictionary(
      PageHeader header,
      Slice body,
      CompressionCodec codec,
      SchemaNode column,
      TypeAdapter adapter) {
    if (!header.isSetDictionary_page_header() || header.dictionary_page_header.num_values < 0) {
      throw new CorruptFileException("a dictionary does not say how many values it has");
    }
    limits.checkPage(
        "a decoded dictionary", (long) Long.BYTES * header.dictionary_page_header.num_values);
    byte[] bytes =
        codec == CompressionCodec.UNCOMPRESSED
            ? body.copy()
            : new byte[header.uncompressed_page_size];
    if (codec != CompressionCodec.UNCOMPRESSED && bytes.length > 0) {
      decompressor.decompress(codec, body, bytes, bytes.length);
    }
    FlatVector stored =
        new ValueDecoder(limits)
            .decode(
                column.element(),
                Encoding.PLAIN,
                Slice.of(bytes),
                header.dictionary_page_header.num_values);
    FlatVector dictionary = checked(adapter.apply(stored, new TypeAdapter.Scratch()));
    dictionary.trim();
    return dictionary;
  }

  /** Starts on a data page; without an adapter, on its levels only. */
  void open(
      PageHeader header,
      Slice body,
      CompressionCodec codec,
      SchemaNode column,
      @Nullable TypeAdapter adapter) {
    int entries = entryCount(header);
    // A few bytes of runs can stand for any number of entries.
    limits.checkPage("a decoded page", (long) Long.BYTES * entries);
    if (header.isSetData_page_header()) {
      DataPageHeader v1 = header.data_page_header;
      ByteReader in = new ByteReader(decompress(codec, body, header.uncompressed_page_size));
      sections =
          new Sections(
              column,
              adapter,
              entries,
              levelsOf(in, v1.repetition_level_encoding, column.repetition(), entries),
              levelsOf(in, v1.definition_level_encoding, column.definition(), entries),
              v1.encoding,
              in.slice(in.remaining()),
              CompressionCodec.UNCOMPRESSED,
              0);
    } else {
      DataPageHeaderV2 v2 = header.data_page_header_v2;
      ByteReader in = new ByteReader(body);
      Slice repeats = in.slice(v2.repetition_levels_byte_length);
      Slice defines = in.slice(v2.definition_levels_byte_length);
      sections =
          new Sections(
              column,
              adapter,
              entries,
              new StoredLevels(repeats, Encoding.RLE, column.repetition()),
              new StoredLevels(defines, Encoding.RLE, column.definition()),
              v2.encoding,
              in.slice(in.remaining()),
              v2.is_compressed ? codec : CompressionCodec.UNCOMPRESSED,
              header.uncompressed_page_size - repeats.length() - defines.length());
    }
    dictionaryEncoded = Chunk.usesDictionary(sections.encoding);
    repetitionRuns = sections.repetitions.decoder();
    definitionRuns = sections.definitions.decoder();
    idRuns = null;
    scanner = null;
    valueBytes = null;
    rowsPassed = 0;
  }

  /** The rows that start in the open page. */
  int countRows() {
    Sections page = requireNonNull(sections);
    return page.repetitions.decoder().skipAndCount(page.entryCount, 0);
  }

  /** Whether the open page starts with a row, and not with the rest of one. */
  boolean startsWithRow() {
    Sections page = requireNonNull(sections);
    return page.entryCount == 0 || page.repetitions.decoder().skipAndCount(1, 0) == 1;
  }

  /** Whether the values lie in the page's own bytes, which the next piece leaves as they are. */
  boolean valuesOutlastPiece() {
    return valueBytes != null
        && values instanceof BytesVector slices
        && slices.data() == valueBytes.array();
  }

  void decodeAll() {
    decodeEntries(requireNonNull(sections).entryCount);
  }

  /**
   * Decodes some rows, counted from the start of the page. The rest of a row that began in the page
   * before comes with row 0.
   */
  void decodeRows(int from, int to) {
    if (from > rowsPassed) {
      skipEntries(entriesUpTo(from));
    }
    decodeEntries(entriesUpTo(to));
  }

  private int entriesUpTo(int row) {
    Sections page = requireNonNull(sections);
    int rows = row - rowsPassed;
    rowsPassed = row;
    if (page.column.repetition() == 0) {
      return rows;
    }
    if (scanner == null) {
      scanner = new RowScanner(page.repetitions.decoder(), page.entryCount);
    }
    return scanner.advanceTo(row);
  }

  private void skipEntries(int count) {
    Sections page = requireNonNull(sections);
    requireNonNull(repetitionRuns).skip(count);
    int skipped = requireNonNull(definitionRuns).skipAndCount(count, page.column.definition());
    if (page.adapter == null || skipped == 0) {
      return;
    }
    startValues(page, false);
    if (idRuns != null) {
      idRuns.skip(skipped);
    } else {
      decoder.skip(skipped);
    }
  }

  private void decodeEntries(int count) {
    Sections page = requireNonNull(sections);
    entryCount = count;
    hasUncheckedIds = false;
    if (page.column.repetition() > 0) {
      decodeRepetitions();
    }
    decodeDefinitions(page.column.definition());
    if (page.adapter == null || valueCount == 0) {
      return;
    }
    startValues(page, count == page.entryCount);
    if (idRuns != null) {
      ids = reserve(ids, valueCount);
      idRuns.read(ids, valueCount);
      hasUncheckedIds = true;
    } else {
      values = checked(page.adapter.apply(decoder.read(valueCount), scratch));
    }
  }

  /** Vectors look ids up late, where a bad one could no longer be blamed on its file. */
  void checkIds(int dictionarySize) {
    int signs = 0;
    for (int i = 0; i < valueCount; i++) {
      signs |= ids[i] | (dictionarySize - 1 - ids[i]);
    }
    if (signs < 0) {
      throw new CorruptFileException(
          "column "
              + requireNonNull(sections).column.name()
              + " has an id that its dictionary lacks");
    }
    hasUncheckedIds = false;
  }

  /** Waits for the first value, because a page of nulls may have no bytes to start on. */
  private void startValues(Sections page, boolean decodedWhole) {
    if (valueBytes != null) {
      return;
    }
    Slice data = decompress(page.codec, page.values, page.valueBytes);
    valueBytes = data;
    if (dictionaryEncoded) {
      idRuns = new RunLength(data.from(1), data.array()[data.start()] & 0xFF);
      return;
    }
    int total =
        decodedWhole || page.encoding == Encoding.PLAIN
            ? valueCount
            : page.definitions.decoder().skipAndCount(page.entryCount, page.column.definition());
    decoder.start(page.column.element(), page.encoding, data, total);
  }

  /** Spark would refuse a wide decimal beyond its precision, but could not name the file. */
  private FlatVector checked(FlatVector decoded) {
    for (int i = 0; decimalRange.size() > 0 && i < decoded.size(); i++) {
      if (decimalRange.compare(0, decoded, i) > 0 || decimalRange.compare(1, decoded, i) < 0) {
        throw new CorruptFileException("a decimal has more digits than its column");
      }
    }
    return decoded;
  }

  private Slice decompress(CompressionCodec codec, Slice body, int length) {
    if (codec == CompressionCodec.UNCOMPRESSED || length == 0) {
      return body;
    }
    if (length < 0) {
      throw new CorruptFileException("a page is smaller than its levels");
    }
    limits.checkPage("a page", length);
    if (buffer.length < length || buffer.length > Math.max(LARGE_BUFFER, 4L * length)) {
      // A little room, because a column's next pages are of about the same size.
      buffer = new byte[Math.max(length, length + Math.min(length, LARGE_BUFFER) / 8)];
    }
    decompressor.decompress(codec, body, buffer, length);
    return new Slice(buffer, 0, length);
  }

  private static StoredLevels levelsOf(ByteReader in, Encoding encoding, int highest, int entries) {
    long length =
        highest == 0 || encoding == Encoding.BIT_PACKED
            ? ((long) entries * RunLength.bitWidth(highest) + 7) / 8
            : LittleEndian.intAt(in.array(), in.skip(Integer.BYTES));
    return new StoredLevels(in.slice(length), encoding, highest);
  }

  private void decodeRepetitions() {
    int[] levels = reserve(repetitions, entryCount);
    requireNonNull(repetitionRuns).read(levels, entryCount);
    int[] starts = reserve(rowStarts, entryCount + 1);
    int rows = 0;
    for (int entry = 0; entry < entryCount; entry++) {
      starts[rows] = entry;
      rows += levels[entry] == 0 ? 1 : 0;
    }
    starts[rows] = entryCount;
    repetitions = levels;
    rowStarts = starts;
    rowCount = rows;
  }

  private void decodeDefinitions(int present) {
    RunLength runs = requireNonNull(definitionRuns);
    if (runs.skipIfAll(entryCount, present)) {
      allPresent = true;
      valueCount = entryCount;
      return;
    }
    int[] levels = reserve(definitions, entryCount);
    runs.read(levels, entryCount);
    int[] indexes = reserve(valueIndexes, entryCount);
    int count = 0;
    for (int entry = 0; entry < entryCount; entry++) {
      int has = levels[entry] == present ? 1 : 0;
      indexes[entry] = count * has;
      count += has;
    }
    definitions = levels;
    valueIndexes = indexes;
    valueCount = count;
    allPresent = count == entryCount;
  }
}

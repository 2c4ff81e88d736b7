package io.icebergfast.parquet;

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
 * One data page, decoded whole into arrays that are reused for the next. Any entry can then be
 * reached directly, so skipping rows is free, and no decoder has to keep state between batches.
 */
final class Page {
  private final ValueDecoder decoder;
  private final TypeAdapter.Scratch scratch = new TypeAdapter.Scratch();
  private final Decompressor decompressor;
  private final BytesVector decimalRange = new BytesVector();
  private byte[] buffer = {};

  final Limits limits;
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

  /** Decodes a dictionary page into a vector of exactly its size, so that a bad id throws. */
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

  /** Decodes a data page; without an adapter, its levels only. */
  void decode(
      PageHeader header,
      Slice body,
      CompressionCodec codec,
      SchemaNode column,
      @Nullable TypeAdapter adapter) {
    entryCount = entryCount(header);
    // A few bytes of runs can stand for any number of entries.
    limits.checkPage("a decoded page", (long) Long.BYTES * entryCount);
    allPresent = true;
    valueCount = entryCount;
    Encoding encoding;
    Slice data;
    if (header.isSetData_page_header()) {
      DataPageHeader v1 = header.data_page_header;
      ByteReader in = new ByteReader(decompress(codec, body, header.uncompressed_page_size));
      if (column.repetition() > 0) {
        decodeRepetitions(
            levelsOf(in, v1.repetition_level_encoding, column.repetition()),
            v1.repetition_level_encoding,
            column);
      }
      if (column.definition() > 0) {
        decodeDefinitions(
            levelsOf(in, v1.definition_level_encoding, column.definition()),
            v1.definition_level_encoding,
            column);
      }
      encoding = v1.encoding;
      data = in.slice(in.remaining());
    } else {
      DataPageHeaderV2 v2 = header.data_page_header_v2;
      int levelBytes = v2.repetition_levels_byte_length + v2.definition_levels_byte_length;
      if (column.repetition() > 0) {
        decodeRepetitions(body.part(0, v2.repetition_levels_byte_length), Encoding.RLE, column);
      }
      if (column.definition() > 0) {
        decodeDefinitions(
            body.part(v2.repetition_levels_byte_length, v2.definition_levels_byte_length),
            Encoding.RLE,
            column);
      }
      encoding = v2.encoding;
      boolean compressed = v2.is_compressed && valueCount > 0 && adapter != null;
      data =
          compressed
              ? decompress(codec, body.from(levelBytes), header.uncompressed_page_size - levelBytes)
              : body.from(levelBytes);
    }
    dictionaryEncoded = Chunk.usesDictionary(encoding);
    if (adapter == null || valueCount == 0) {
      return;
    }
    if (dictionaryEncoded) {
      ids = reserve(ids, valueCount);
      RunLength.decode(data.from(1), data.array()[data.start()] & 0xFF, ids, valueCount);
    } else {
      values =
          checked(
              adapter.apply(decoder.decode(column.element(), encoding, data, valueCount), scratch));
    }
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
    if (buffer.length < length) {
      buffer = new byte[Vector.grown(buffer.length, length)];
    }
    decompressor.decompress(codec, body, buffer, length);
    return new Slice(buffer, 0, length);
  }

  private Slice levelsOf(ByteReader in, Encoding encoding, int highest) {
    return in.slice(
        encoding == Encoding.BIT_PACKED
            ? ((long) entryCount * RunLength.bitWidth(highest) + 7) / 8
            : LittleEndian.intAt(in.array(), in.skip(Integer.BYTES)));
  }

  private int[] decodeLevels(Slice encoded, Encoding encoding, int highest, int[] reused) {
    int[] levels = reserve(reused, entryCount);
    if (encoding == Encoding.BIT_PACKED) {
      RunLength.decodeBitPacked(encoded, RunLength.bitWidth(highest), levels, entryCount);
    } else {
      RunLength.decode(encoded, RunLength.bitWidth(highest), levels, entryCount);
    }
    return levels;
  }

  private void decodeRepetitions(Slice encoded, Encoding encoding, SchemaNode column) {
    int[] levels = decodeLevels(encoded, encoding, column.repetition(), repetitions);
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

  private void decodeDefinitions(Slice encoded, Encoding encoding, SchemaNode column) {
    int present = column.definition();
    if (encoding != Encoding.BIT_PACKED && RunLength.isOneRunOf(encoded, present, entryCount)) {
      return;
    }
    int[] levels = decodeLevels(encoded, encoding, present, definitions);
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

package io.icebergfast.parquet;

import static java.util.Objects.requireNonNull;

import io.icebergfast.config.Limits;
import io.icebergfast.io.ByteReader;
import io.icebergfast.io.CorruptFileException;
import io.icebergfast.io.Slice;
import io.icebergfast.io.UnsupportedFileException;
import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Type;
import org.jspecify.annotations.Nullable;

/**
 * Decodes a page's values as the file stores them: numbers as their bits in longs, the rest as
 * slices. Each call goes on where the last one stopped, and its result is valid until the next.
 */
final class ValueDecoder {
  private static final int INT96_BYTES = 12;
  private static final int SKIP_STEP = 256;

  private final LongVector longs = new LongVector();
  private final BytesVector slices = new BytesVector();
  private final DeltaStrings.Scratch deltaScratch = new DeltaStrings.Scratch();
  private final Limits limits;
  private byte[] interleaved = {};
  private int[] bits = {};

  // The current page.
  private SchemaElement column = new SchemaElement();
  private Encoding encoding = Encoding.PLAIN;
  private Slice data = Slice.of(interleaved);
  private ByteReader reader = new ByteReader(data);
  private int total;
  private int taken;
  private @Nullable RunLength runs;
  private @Nullable DeltaIntegers integers;
  private @Nullable DeltaStrings strings;

  ValueDecoder(Limits limits) {
    this.limits = limits;
  }

  /** The bytes of a plain value; -1 where they vary. */
  static int width(SchemaElement column) {
    return switch (column.type) {
      case BOOLEAN -> 1;
      case INT32, FLOAT -> Integer.BYTES;
      case INT64, DOUBLE -> Long.BYTES;
      case INT96 -> INT96_BYTES;
      case FIXED_LEN_BYTE_ARRAY -> column.type_length;
      case BYTE_ARRAY -> -1;
    };
  }

  static boolean storesBytes(SchemaElement column) {
    return switch (column.type) {
      case INT96, FIXED_LEN_BYTE_ARRAY, BYTE_ARRAY -> true;
      default -> false;
    };
  }

  /** Decodes all the values of a page. */
  FlatVector decode(SchemaElement column, Encoding encoding, Slice data, int count) {
    start(column, encoding, data, count);
    return read(count);
  }

  /** Starts on a page of {@code total} values. PLAIN does without that number. */
  void start(SchemaElement column, Encoding encoding, Slice data, int total) {
    this.column = column;
    this.encoding = encoding;
    this.data = data;
    this.total = total;
    reader = new ByteReader(data);
    taken = 0;
    runs = null;
    integers = null;
    strings = null;
    switch (encoding) {
      case PLAIN -> {}
      case BYTE_STREAM_SPLIT -> this.data = reader.slice((long) width(column) * total);
      case RLE -> runs = new RunLength(data.from(Integer.BYTES), 1);
      case DELTA_BINARY_PACKED -> integers = new DeltaIntegers(data, total);
      case DELTA_LENGTH_BYTE_ARRAY, DELTA_BYTE_ARRAY ->
          strings =
              new DeltaStrings(
                  data, total, encoding == Encoding.DELTA_BYTE_ARRAY, limits, deltaScratch);
      default ->
          throw new UnsupportedFileException(
              "column " + column.name + " has the encoding " + encoding);
    }
  }

  FlatVector read(int count) {
    longs.clear();
    slices.clear();
    FlatVector values = storesBytes(column) ? slices : longs;
    if (count == 0) {
      return values;
    }
    switch (encoding) {
      case PLAIN -> plain(reader, count);
      case BYTE_STREAM_SPLIT -> plain(new ByteReader(interleave(width(column), count)), count);
      case RLE -> runLengthBooleans(count);
      case DELTA_BINARY_PACKED -> {
        requireNonNull(integers).read(count, longs);
        long[] sums = longs.values();
        for (int i = width(column) == Integer.BYTES ? 0 : count; i < count; i++) {
          sums[i] = (int) sums[i];
        }
      }
      default -> requireNonNull(strings).read(count, slices);
    }
    if (values.size() != count) {
      throw new CorruptFileException("a " + column.type + " column has the encoding " + encoding);
    }
    taken += count;
    return values;
  }

  void skip(int count) {
    if (integers != null || strings != null) {
      // Each value builds on those before it.
      for (int left = count; left > 0; left -= SKIP_STEP) {
        read(Math.min(left, SKIP_STEP));
      }
      return;
    }
    if (runs != null) {
      runs.skip(count);
    } else if (encoding == Encoding.PLAIN && column.type == Type.BYTE_ARRAY) {
      for (int i = 0; i < count; i++) {
        reader.skip(LittleEndian.intAt(reader.array(), reader.skip(Integer.BYTES)));
      }
    } else if (encoding == Encoding.PLAIN && column.type != Type.BOOLEAN) {
      reader.skip((long) count * width(column));
    }
    taken += count;
  }

  private void plain(ByteReader in, int count) {
    byte[] array = in.array();
    switch (column.type) {
      case BOOLEAN -> {
        int start = data.part(0, (int) ((taken + 7L + count) / 8)).start();
        byte[] flags = data.array();
        long[] out = longs.extend(count);
        for (int i = 0, bit = taken; i < count; i++, bit++) {
          out[i] = (flags[start + (bit >>> 3)] >> (bit & 7)) & 1;
        }
      }
      case INT32, FLOAT ->
          widenInts(array, in.skip((long) count * Integer.BYTES), longs.extend(count), count);
      case INT64, DOUBLE ->
          ByteBuffer.wrap(array, in.skip((long) count * Long.BYTES), count * Long.BYTES)
              .order(ByteOrder.LITTLE_ENDIAN)
              .asLongBuffer()
              .get(longs.extend(count), 0, count);
      case BYTE_ARRAY -> lengthPrefixed(in, count);
      case INT96, FIXED_LEN_BYTE_ARRAY -> {
        int width = width(column);
        int start = in.skip((long) count * width);
        slices.borrow(array, count);
        Arrays.fill(slices.lengths(), 0, count, width);
        for (int i = 0; i < count; i++) {
          slices.starts()[i] = start + i * width;
        }
      }
    }
  }

  private static void widenInts(byte[] array, int start, long[] out, int count) {
    for (int i = 0; i < count; i++) {
      out[i] = LittleEndian.intAt(array, start + i * Integer.BYTES);
    }
  }

  private void lengthPrefixed(ByteReader in, int count) {
    if (count > in.remaining() / Integer.BYTES) {
      throw new CorruptFileException("a page is too short for its values");
    }
    byte[] array = in.array();
    slices.borrow(array, count);
    int[] starts = slices.starts();
    int[] lengths = slices.lengths();
    int first = in.skip(0);
    int end = first + in.remaining();
    int at = first;
    for (int i = 0; i < count; i++) {
      int length = end - at < Integer.BYTES ? -1 : LittleEndian.intAt(array, at);
      at += Integer.BYTES;
      if (length < 0 || length > end - at) {
        throw new CorruptFileException("a page is too short for its values");
      }
      starts[i] = at;
      lengths[i] = length;
      at += length;
    }
    var unused = in.skip(at - first);
  }

  private Slice interleave(int width, int count) {
    int start = data.start() + taken;
    if (interleaved.length < width * count) {
      interleaved = new byte[width * count];
    }
    byte[] array = data.array();
    for (int stream = 0; stream < width; stream++) {
      for (int i = 0; i < count; i++) {
        interleaved[i * width + stream] = array[start + stream * total + i];
      }
    }
    return new Slice(interleaved, 0, width * count);
  }

  private void runLengthBooleans(int count) {
    bits = Page.reserve(bits, count);
    requireNonNull(runs).read(bits, count);
    long[] out = longs.extend(count);
    for (int i = 0; i < count; i++) {
      out[i] = bits[i];
    }
  }
}

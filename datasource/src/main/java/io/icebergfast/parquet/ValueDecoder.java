package io.icebergfast.parquet;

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

/**
 * Decodes a page's values as the file stores them: numbers as their bits in longs, the rest as
 * slices. The result is valid until the next call.
 */
final class ValueDecoder {
  private static final int INT96_BYTES = 12;

  private final LongVector longs = new LongVector();
  private final BytesVector slices = new BytesVector();
  private final Deltas deltas;
  private byte[] interleaved = {};
  private int[] bits = {};

  ValueDecoder(Limits limits) {
    this.deltas = new Deltas(limits);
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

  FlatVector decode(SchemaElement column, Encoding encoding, Slice data, int count) {
    longs.clear();
    slices.clear();
    FlatVector values = storesBytes(column) ? slices : longs;
    if (count == 0) {
      return values;
    }
    ByteReader in = new ByteReader(data);
    switch (encoding) {
      case PLAIN -> plain(column, in, count);
      case BYTE_STREAM_SPLIT ->
          plain(column, new ByteReader(interleave(in, width(column), count)), count);
      case RLE -> runLengthBooleans(data.from(Integer.BYTES), count);
      case DELTA_LENGTH_BYTE_ARRAY -> deltas.lengthsThenBytes(in, count, slices);
      case DELTA_BYTE_ARRAY -> deltas.prefixesThenSuffixes(in, count, slices);
      case DELTA_BINARY_PACKED -> {
        Deltas.integers(in, count, longs);
        long[] sums = longs.values();
        for (int i = width(column) == Integer.BYTES ? 0 : count; i < count; i++) {
          sums[i] = (int) sums[i];
        }
      }
      default ->
          throw new UnsupportedFileException(
              "column " + column.name + " has the encoding " + encoding);
    }
    if (values.size() != count) {
      throw new CorruptFileException("a " + column.type + " column has the encoding " + encoding);
    }
    return values;
  }

  private void plain(SchemaElement column, ByteReader in, int count) {
    byte[] array = in.array();
    switch (column.type) {
      case BOOLEAN -> {
        int start = in.skip((count + 7L) / 8);
        long[] out = longs.extend(count);
        for (int i = 0; i < count; i++) {
          out[i] = (array[start + (i >>> 3)] >> (i & 7)) & 1;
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
    for (int i = 0; i < count; i++) {
      int length = LittleEndian.intAt(array, in.skip(Integer.BYTES));
      starts[i] = in.skip(length);
      lengths[i] = length;
    }
  }

  private Slice interleave(ByteReader in, int width, int count) {
    int start = in.skip((long) width * count);
    if (interleaved.length < width * count) {
      interleaved = new byte[width * count];
    }
    byte[] array = in.array();
    for (int stream = 0; stream < width; stream++) {
      for (int i = 0; i < count; i++) {
        interleaved[i * width + stream] = array[start + stream * count + i];
      }
    }
    return new Slice(interleaved, 0, width * count);
  }

  private void runLengthBooleans(Slice runs, int count) {
    bits = Page.reserve(bits, count);
    RunLength.decode(runs, 1, bits, count);
    long[] out = longs.extend(count);
    for (int i = 0; i < count; i++) {
      out[i] = bits[i];
    }
  }
}

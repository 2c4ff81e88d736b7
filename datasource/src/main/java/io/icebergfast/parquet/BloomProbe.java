package io.icebergfast.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.icebergfast.io.Slice;
import io.icebergfast.predicate.ValueSet;
import io.icebergfast.vector.OrderedValues;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.parquet.column.values.bloomfilter.BlockSplitBloomFilter;
import org.apache.parquet.column.values.bloomfilter.XxHash;
import org.apache.parquet.format.BloomFilterHeader;
import org.apache.parquet.format.SchemaElement;
import org.jspecify.annotations.Nullable;

/** The values of an equality or IN predicate, hashed in the file's physical type. */
public record BloomProbe(long[] hashes) {
  // At the usual 1% of false positives, a longer list all but surely hits.
  private static final int MAX_VALUES = 512;

  /** Returns null where a bloom filter cannot rule the values out. */
  public static @Nullable BloomProbe of(SchemaNode node, Type type, ValueSet values) {
    List<Object> members = values.members(MAX_VALUES);
    if (members == null) {
      return null;
    }
    XxHash hash = new XxHash();
    long[] hashes = new long[members.size()];
    for (int i = 0; i < hashes.length; i++) {
      byte[] stored = stored(node.element(), type, members.get(i));
      if (stored == null) {
        return null;
      }
      hashes[i] = hash.hashBytes(stored);
    }
    return new BloomProbe(hashes);
  }

  private static byte @Nullable [] stored(SchemaElement column, Type type, Object value) {
    int width = ValueDecoder.width(column);
    return switch (TypeAdapter.of(column, type)) {
      case SAME ->
          value instanceof byte[] bytes
              ? bytes
              : width == 1 ? null : littleEndian((long) value, width);
      // NaN has many bit patterns.
      case FLOAT ->
          (long) value == OrderedValues.NAN
              ? null
              : littleEndian(
                  Float.floatToRawIntBits((float) OrderedValues.toDouble((long) value)), width);
      case DOUBLE ->
          (long) value == OrderedValues.NAN
              ? null
              : littleEndian(
                  Double.doubleToRawLongBits(OrderedValues.toDouble((long) value)), width);
      case UUID_TEXT -> {
        String digits = new String((byte[]) value, UTF_8).replace("-", "");
        yield digits.matches("[0-9a-f]{32}") ? HexFormat.of().parseHex(digits) : null;
      }
      case SHORT_DECIMAL, WIDE_DECIMAL -> {
        BigInteger unscaled =
            OrderedValues.toDecimal((Types.DecimalType) type, value).unscaledValue();
        yield width < 0 || width > OrderedValues.WIDE_DECIMAL_BYTES
            ? null
            : ValueDecoder.storesBytes(column)
                ? bigEndian(unscaled, width)
                : littleEndian(unscaled.longValue(), width);
      }
      default -> null;
    };
  }

  private static byte[] littleEndian(long value, int width) {
    return Arrays.copyOf(
        ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN).putLong(value).array(),
        width);
  }

  private static byte[] bigEndian(BigInteger value, int width) {
    byte[] bytes = new byte[width];
    for (int i = 0; i < width; i++) {
      bytes[width - 1 - i] = value.shiftRight(8 * i).byteValue();
    }
    return bytes;
  }

  /** False only if the filter proves that none of the values is in the chunk. */
  public boolean mayBeIn(Slice bloomFilter) throws IOException {
    InputStream in = bloomFilter.stream();
    BloomFilterHeader header = Thrift.read(in, new BloomFilterHeader());
    boolean understood =
        header.algorithm.isSetBLOCK()
            && header.hash.isSetXXHASH()
            && header.compression.isSetUNCOMPRESSED();
    if (!understood
        || header.numBytes < BlockSplitBloomFilter.LOWER_BOUND_BYTES
        || header.numBytes > in.available()) {
      return true;
    }
    BlockSplitBloomFilter filter = new BlockSplitBloomFilter(in.readNBytes(header.numBytes));
    return Arrays.stream(hashes).anyMatch(filter::findHash);
  }
}

package io.icebergfast.predicate;

import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.GroupHashTable;
import io.icebergfast.vector.LongVector;
import java.io.Serializable;
import java.util.Arrays;
import java.util.LongSummaryStatistics;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The keys of a join, as {@link OrderedValues}: a bitmap if they are dense, else a hash table. */
public final class KeySet implements Serializable {
  private static final long serialVersionUID = 1;
  // A bitmap this small stays in the processor's cache, however few keys it has.
  private static final long SMALL_BITMAP_BITS = 1 << 23;
  // A key in a hash table takes about as many bits.
  private static final long BITS_PER_KEY = 128;

  private final long least;
  private final long[] bitmap;
  // Without a bitmap, at most one of the two has elements.
  private final long[] longs;
  private final byte[][] bytes;
  private transient @Nullable GroupHashTable table;

  private KeySet(long least, long[] bitmap, long[] longs, byte[][] bytes) {
    this.least = least;
    this.bitmap = bitmap;
    this.longs = longs;
    this.bytes = bytes;
  }

  /** The keys must be distinct, and there must be one. */
  public static KeySet of(FlatVector keys) {
    long[] none = {};
    if (keys instanceof BytesVector) {
      return new KeySet(
          0,
          none,
          none,
          IntStream.range(0, keys.size()).mapToObj(keys::getBinary).toArray(byte[][]::new));
    }
    long[] values = Arrays.copyOf(((LongVector) keys).values(), keys.size());
    LongSummaryStatistics range = LongStream.of(values).summaryStatistics();
    long span = range.getMax() - range.getMin();
    if (span < 0 || span >= Math.max(SMALL_BITMAP_BITS, BITS_PER_KEY * values.length)) {
      return new KeySet(0, none, values, new byte[0][]);
    }
    // With a last word of zeros, where every value outside the range is looked up.
    long[] bitmap = new long[(int) (span >>> 6) + 2];
    for (long value : values) {
      bitmap[(int) ((value - range.getMin()) >>> 6)] |= 1L << (value - range.getMin());
    }
    return new KeySet(range.getMin(), bitmap, none, new byte[0][]);
  }

  /** Whether a bitmap of these distinct keys would take at most four bytes for each. */
  public static boolean areDense(FlatVector keys) {
    if (!(keys instanceof LongVector numbers) || keys.size() == 0) {
      return false;
    }
    LongSummaryStatistics range =
        Arrays.stream(numbers.values(), 0, keys.size()).summaryStatistics();
    return Long.compareUnsigned(range.getMax() - range.getMin(), (long) Integer.SIZE * keys.size())
        < 0;
  }

  public long bitmapBytes() {
    return (long) Long.BYTES * bitmap.length;
  }

  /** Writes for each slot whether its value is a key. What is written for a null is arbitrary. */
  public void test(FlatVector column, boolean[] members) {
    if (bitmap.length > 0) {
      long[] values = ((LongVector) column).values();
      for (int i = 0, size = column.size(); i < size; i++) {
        long bit = values[i] - least;
        members[i] = ((bitmap[(int) Math.min(bit >>> 6, bitmap.length - 1)] >>> bit) & 1) != 0;
      }
      return;
    }
    GroupHashTable keys = table();
    FlatVector[] columns = {column};
    for (int i = 0; i < column.size(); i++) {
      members[i] = keys.find(columns, i) >= 0;
    }
  }

  private synchronized GroupHashTable table() {
    if (table == null) {
      FlatVector keys = bytes.length > 0 ? new BytesVector() : LongVector.owning(longs);
      Stream.of(bytes).forEach(keys::append);
      table = new GroupHashTable(new FlatVector[] {keys.newVector()}, keys.size());
      table.addAll(new FlatVector[] {keys}, new int[keys.size()]);
    }
    return table;
  }
}

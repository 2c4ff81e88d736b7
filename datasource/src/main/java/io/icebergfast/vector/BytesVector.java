package io.icebergfast.vector;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Objects;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.hash.Murmur3_x86_32;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * Values of varying length, as slices of one array. While all values come from one page or
 * dictionary, that array is borrowed and nothing is copied; a value from elsewhere moves them all
 * into the vector's own array.
 */
public final class BytesVector extends FlatVector {
  private static final byte[] NO_BYTES = {};
  private static final int[] NO_INTS = {};

  private byte[] own = NO_BYTES;
  private int ownLength;
  private byte[] data = own;
  private int[] starts = NO_INTS;
  private int[] lengths = NO_INTS;
  // Of a dictionary: each value as Spark takes it, made on first use.
  private @Nullable UTF8String @Nullable [] strings;

  public BytesVector() {
    this(DataTypes.BinaryType);
  }

  BytesVector(DataType type) {
    super(type);
  }

  public static BytesVector owning(byte[] data, int[] starts, int[] lengths) {
    BytesVector vector = new BytesVector();
    vector.own = data;
    vector.data = data;
    vector.ownLength = data.length;
    vector.starts = starts;
    vector.lengths = lengths;
    vector.size = Math.min(starts.length, lengths.length);
    return vector;
  }

  public byte[] data() {
    flatten();
    return data;
  }

  public int[] starts() {
    flatten();
    return starts;
  }

  public int[] lengths() {
    flatten();
    return lengths;
  }

  @Override
  public void clear() {
    super.clear();
    data = own;
    ownLength = 0;
  }

  /** Makes this a vector of slices of the array; the caller writes their starts and lengths. */
  public void borrow(byte[] array, int count) {
    clear();
    data = array;
    extend(count);
  }

  /** Stops borrowing from an array that is about to be overwritten. */
  public void release(BytesVector lender) {
    if (data == lender.data) {
      takeOwnership();
    }
  }

  private void takeOwnership() {
    if (data != own) {
      byte[] borrowed = data;
      data = own;
      for (int row = 0; row < size; row++) {
        starts[row] = store(borrowed, starts[row], lengths[row]);
      }
    }
  }

  private int store(byte[] array, int start, int length) {
    int at = ownLength;
    ownLength = Math.addExact(at, length);
    if (ownLength > own.length) {
      own = Arrays.copyOf(own, grown(own.length, ownLength));
      data = own;
    }
    System.arraycopy(array, start, own, at, length);
    return at;
  }

  /**
   * Makes vectors that have this one as their dictionary hand Spark the same object for a value
   * each time.
   */
  public void shareStrings() {
    strings = new UTF8String[size];
  }

  private void extend(int count) {
    size += count;
    if (size > starts.length) {
      reserve(grown(starts.length, size));
    }
  }

  @Override
  public void reserve(int capacity) {
    if (capacity > starts.length) {
      starts = Arrays.copyOf(starts, capacity);
      lengths = Arrays.copyOf(lengths, capacity);
    }
  }

  public void appendBytes(byte[] array, int start, int length) {
    dropIds();
    takeOwnership();
    int row = size;
    extend(1);
    starts[row] = store(array, start, length);
    lengths[row] = length;
  }

  /** Adds bytes to the end of the last value, which {@link #appendBytes} must have written. */
  public void appendToLast(byte[] array, int start, int length) {
    store(array, start, length);
    lengths[size - 1] += length;
  }

  private boolean canBorrow(BytesVector source) {
    dropIds();
    source.flatten();
    if (size == 0) {
      data = source.data;
    }
    return data == source.data;
  }

  @Override
  public void gather(FlatVector source, int[] indexes, int from, int to) {
    BytesVector in = (BytesVector) source;
    int[] inStarts = in.starts();
    int[] inLengths = in.lengths();
    if (!canBorrow(in)) {
      for (int i = from; i < to; i++) {
        appendBytes(in.data, inStarts[indexes[i]], inLengths[indexes[i]]);
      }
      return;
    }
    int shift = size - from;
    extend(to - from);
    int[] outStarts = starts;
    int[] outLengths = lengths;
    for (int i = from; i < to; i++) {
      int index = indexes[i];
      outStarts[i + shift] = inStarts[index];
      outLengths[i + shift] = inLengths[index];
    }
  }

  @Override
  public void appendRange(FlatVector source, int from, int to) {
    BytesVector in = (BytesVector) source;
    if (!canBorrow(in)) {
      for (int i = from; i < to; i++) {
        appendBytes(in.data, in.starts[i], in.lengths[i]);
      }
      return;
    }
    int at = size;
    extend(to - from);
    System.arraycopy(in.starts, from, starts, at, to - from);
    System.arraycopy(in.lengths, from, lengths, at, to - from);
  }

  @Override
  public void fill(@Nullable Object value, int count) {
    dropIds();
    byte[] bytes = value == null ? NO_BYTES : (byte[]) value;
    int start = 0;
    if (bytes.length > 0) {
      takeOwnership();
      start = store(bytes, 0, bytes.length);
    }
    extend(count);
    Arrays.fill(starts, size - count, size, start);
    Arrays.fill(lengths, size - count, size, bytes.length);
  }

  @Override
  public @Nullable Object valueAt(int row) {
    return getBinary(row);
  }

  public String string(int row) {
    flatten();
    return new String(data, starts[row], lengths[row], UTF_8);
  }

  @Override
  public int compare(int row, FlatVector other, int otherRow) {
    BytesVector that = (BytesVector) other;
    flatten();
    that.flatten();
    int thatStart = that.starts[otherRow];
    return Arrays.compareUnsigned(
        data,
        starts[row],
        starts[row] + lengths[row],
        that.data,
        thatStart,
        thatStart + that.lengths[otherRow]);
  }

  @Override
  public int hash(int row) {
    flatten();
    // The hash reads memory unchecked.
    Objects.checkFromIndexSize(starts[row], lengths[row], data.length);
    return Murmur3_x86_32.hashUnsafeBytes(
        data, (long) Platform.BYTE_ARRAY_OFFSET + starts[row], lengths[row], 0);
  }

  @Override
  public void trim() {
    dropIds();
    takeOwnership();
    own = Arrays.copyOf(own, ownLength);
    data = own;
    if (starts.length > size) {
      starts = Arrays.copyOf(starts, size);
      lengths = Arrays.copyOf(lengths, size);
    }
  }

  @Override
  public long weight() {
    return 128L + own.length + 8L * starts.length + nullsWeight();
  }

  @Override
  public @Nullable UTF8String getUTF8String(int row) {
    if (isNullAt(row)) {
      return null;
    }
    return dictionary == null ? slice(row) : ((BytesVector) dictionary).shared(ids[row]);
  }

  private UTF8String slice(int row) {
    return UTF8String.fromBytes(data, starts[row], lengths[row]);
  }

  /** In an array of its own, which Spark then hashes without a copy. */
  private UTF8String shared(int id) {
    @Nullable UTF8String[] known = strings;
    if (known == null) {
      return slice(id);
    }
    UTF8String value = known[id];
    if (value == null) {
      value = UTF8String.fromBytes(Arrays.copyOfRange(data, starts[id], starts[id] + lengths[id]));
      known[id] = value;
    }
    return value;
  }

  @Override
  public byte @Nullable [] getBinary(int row) {
    flatten();
    return isNullAt(row) ? null : Arrays.copyOfRange(data, starts[row], starts[row] + lengths[row]);
  }

  @Override
  public @Nullable Decimal getDecimal(int row, int precision, int scale) {
    flatten();
    return isNullAt(row)
        ? null
        : Decimal.apply(OrderedValues.wideDecimal(data, starts[row], scale), precision, scale);
  }
}

package io.icebergfast.vector;

import java.util.Arrays;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.jspecify.annotations.Nullable;

/** Values of any fixed-width type, all as longs so that each operation needs one loop. */
public final class LongVector extends FlatVector {
  private static final long[] EMPTY = {};

  private long[] values = EMPTY;

  public LongVector() {
    this(DataTypes.LongType);
  }

  LongVector(DataType type) {
    super(type);
  }

  public static LongVector owning(long[] values) {
    LongVector vector = new LongVector();
    vector.values = values;
    vector.size = values.length;
    return vector;
  }

  public long[] values() {
    flatten();
    return values;
  }

  /** Adds slots for the caller to write, and returns the array that holds them. */
  public long[] extend(int count) {
    dropIds();
    size += count;
    if (size > values.length) {
      values = Arrays.copyOf(values, grown(values.length, size));
    }
    return values;
  }

  @Override
  public void reserve(int capacity) {
    if (capacity > values.length) {
      values = Arrays.copyOf(values, capacity);
    }
  }

  public void appendLong(long value) {
    int at = size;
    extend(1)[at] = value;
  }

  @Override
  public void gather(FlatVector source, int[] indexes, int from, int to) {
    long[] in = ((LongVector) source).values();
    int shift = size - from;
    long[] out = extend(to - from);
    for (int i = from; i < to; i++) {
      out[i + shift] = in[indexes[i]];
    }
  }

  @Override
  public void appendRange(FlatVector source, int from, int to) {
    int at = size;
    System.arraycopy(((LongVector) source).values(), from, extend(to - from), at, to - from);
  }

  @Override
  public void fill(@Nullable Object value, int count) {
    int at = size;
    Arrays.fill(extend(count), at, size, value == null ? 0 : (long) value);
  }

  @Override
  public @Nullable Object valueAt(int row) {
    return isNullAt(row) ? null : getLong(row);
  }

  @Override
  public int compare(int row, FlatVector other, int otherRow) {
    return Long.compare(getLong(row), ((LongVector) other).getLong(otherRow));
  }

  @Override
  public int hash(int row) {
    return hashOf(getLong(row));
  }

  static int hashOf(long value) {
    // Folded first, because whole numbers as doubles differ only in their high bits.
    return (int) (((value ^ (value >>> 32)) * 0x9E3779B97F4A7C15L) >>> 32);
  }

  @Override
  public void trim() {
    dropIds();
    if (values.length > size) {
      values = Arrays.copyOf(values, size);
    }
  }

  @Override
  public long weight() {
    return 64 + 8L * values.length + nullsWeight();
  }

  @Override
  public boolean getBoolean(int row) {
    return getLong(row) != 0;
  }

  @Override
  public byte getByte(int row) {
    return (byte) getLong(row);
  }

  @Override
  public short getShort(int row) {
    return (short) getLong(row);
  }

  @Override
  public int getInt(int row) {
    return (int) getLong(row);
  }

  @Override
  public long getLong(int row) {
    return dictionary == null ? values[row] : ((LongVector) dictionary).values[ids[row]];
  }

  @Override
  public float getFloat(int row) {
    return (float) OrderedValues.toDouble(getLong(row));
  }

  @Override
  public double getDouble(int row) {
    return OrderedValues.toDouble(getLong(row));
  }

  @Override
  public @Nullable Decimal getDecimal(int row, int precision, int scale) {
    if (isNullAt(row)) {
      return null;
    }
    // An expression keeps a wide decimal in a long while it fits, but Spark only up to 18 digits.
    return precision > Decimal.MAX_LONG_DIGITS()
        ? Decimal.apply(getLong(row), precision, scale)
        : Decimal.createUnsafe(getLong(row), precision, scale);
  }
}

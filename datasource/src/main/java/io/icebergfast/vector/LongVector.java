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
    return values;
  }

  /** Adds slots for the caller to write, and returns the array that holds them. */
  public long[] extend(int count) {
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
    long[] in = ((LongVector) source).values;
    int shift = size - from;
    long[] out = extend(to - from);
    for (int i = from; i < to; i++) {
      out[i + shift] = in[indexes[i]];
    }
  }

  @Override
  public void appendRange(FlatVector source, int from, int to) {
    int at = size;
    System.arraycopy(((LongVector) source).values, from, extend(to - from), at, to - from);
  }

  @Override
  public void fill(@Nullable Object value, int count) {
    int at = size;
    Arrays.fill(extend(count), at, size, value == null ? 0 : (long) value);
  }

  @Override
  public @Nullable Object valueAt(int row) {
    return isNullAt(row) ? null : values[row];
  }

  @Override
  public int compare(int row, FlatVector other, int otherRow) {
    return Long.compare(values[row], ((LongVector) other).values[otherRow]);
  }

  @Override
  public int hash(int row) {
    return (int) ((values[row] * 0x9E3779B97F4A7C15L) >>> 32);
  }

  @Override
  public void trim() {
    if (values.length > size) {
      values = Arrays.copyOf(values, size);
    }
  }

  @Override
  public long weight() {
    return 48 + 8L * values.length + nullsWeight();
  }

  @Override
  public boolean getBoolean(int row) {
    return values[row] != 0;
  }

  @Override
  public int getInt(int row) {
    return (int) values[row];
  }

  @Override
  public long getLong(int row) {
    return values[row];
  }

  @Override
  public float getFloat(int row) {
    return (float) OrderedValues.toDouble(values[row]);
  }

  @Override
  public double getDouble(int row) {
    return OrderedValues.toDouble(values[row]);
  }

  @Override
  public @Nullable Decimal getDecimal(int row, int precision, int scale) {
    return isNullAt(row) ? null : Decimal.createUnsafe(values[row], precision, scale);
  }
}

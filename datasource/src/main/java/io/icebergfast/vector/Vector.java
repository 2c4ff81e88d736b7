package io.icebergfast.vector;

import java.util.Arrays;
import org.apache.iceberg.types.Type;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** A column of one batch. Its contents are valid until the next batch is read. */
public abstract sealed class Vector extends ColumnVector
    permits FlatVector, StructVector, RepeatedVector {
  private static final boolean[] NO_FLAGS = {};

  int size;
  private boolean[] nulls = NO_FLAGS;
  // Flags at and past this index are all false, so a column without nulls never touches them.
  private int nullsEnd;

  Vector(DataType type) {
    super(type);
  }

  public static Vector of(Type type) {
    if (!type.isNestedType()) {
      return FlatVector.of(type);
    }
    Vector[] children =
        type.asNestedType().fields().stream().map(field -> of(field.type())).toArray(Vector[]::new);
    return type.isStructType()
        ? new StructVector(type, children)
        : new RepeatedVector(type, children);
  }

  public final int size() {
    return size;
  }

  /** Empties this vector, but not its children. */
  public void clear() {
    Arrays.fill(nulls, 0, nullsEnd, false);
    nullsEnd = 0;
    size = 0;
  }

  public final void setNull(int row) {
    if (row >= nullsEnd) {
      if (row >= nulls.length) {
        nulls = Arrays.copyOf(nulls, grown(nulls.length, row + 1));
      }
      nullsEnd = row + 1;
    }
    nulls[row] = true;
  }

  /** A flag for each row, for the caller to write and then to call {@link #nullsWritten}. */
  public final boolean[] nullsToWrite() {
    setNull(size - 1);
    return nulls;
  }

  public final void nullsWritten() {
    while (nullsEnd > 0 && !nulls[nullsEnd - 1]) {
      nullsEnd--;
    }
  }

  /** Makes null every row that is null in another vector. */
  public final void addNullsOf(Vector other) {
    if (other.nullsEnd > 0) {
      setNull(other.nullsEnd - 1);
      for (int row = 0; row < other.nullsEnd; row++) {
        nulls[row] |= other.nulls[row];
      }
    }
  }

  @Override
  public final boolean isNullAt(int row) {
    return row < nullsEnd && nulls[row];
  }

  @Override
  public final boolean hasNull() {
    return nullsEnd > 0;
  }

  @Override
  public final int numNulls() {
    int count = 0;
    for (int row = 0; row < nullsEnd; row++) {
      count += nulls[row] ? 1 : 0;
    }
    return count;
  }

  final int nullsWeight() {
    return nulls.length;
  }

  /** A capacity that holds {@code needed} and grows geometrically. */
  public static int grown(int capacity, int needed) {
    return Math.max(needed, (int) Math.min(Integer.MAX_VALUE - 8, capacity * 3L / 2 + 8));
  }

  @Override
  public final void close() {}

  @Override
  public boolean getBoolean(int row) {
    throw wrongType();
  }

  @Override
  public byte getByte(int row) {
    throw wrongType();
  }

  @Override
  public short getShort(int row) {
    throw wrongType();
  }

  @Override
  public int getInt(int row) {
    throw wrongType();
  }

  @Override
  public long getLong(int row) {
    throw wrongType();
  }

  @Override
  public float getFloat(int row) {
    throw wrongType();
  }

  @Override
  public double getDouble(int row) {
    throw wrongType();
  }

  @Override
  public @Nullable ColumnarArray getArray(int row) {
    throw wrongType();
  }

  @Override
  public @Nullable ColumnarMap getMap(int row) {
    throw wrongType();
  }

  @Override
  public @Nullable Decimal getDecimal(int row, int precision, int scale) {
    throw wrongType();
  }

  @Override
  public @Nullable UTF8String getUTF8String(int row) {
    throw wrongType();
  }

  @Override
  public byte @Nullable [] getBinary(int row) {
    throw wrongType();
  }

  @Override
  public Vector getChild(int ordinal) {
    throw wrongType();
  }

  private UnsupportedOperationException wrongType() {
    return new UnsupportedOperationException("Not an accessor for " + type.sql());
  }
}

package io.icebergfast.vector;

import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Type;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/** A vector of {@link OrderedValues}. The slot of a null holds an arbitrary, readable value. */
public abstract sealed class FlatVector extends Vector permits LongVector, BytesVector {
  FlatVector(DataType type) {
    super(type);
  }

  public static FlatVector of(Type type) {
    DataType sparkType = SparkSchemaUtil.convert(type);
    return OrderedValues.isBytes(type) ? new BytesVector(sparkType) : new LongVector(sparkType);
  }

  /** A vector for the values of a type, which Spark will never read. */
  public static FlatVector forValuesOf(Type type) {
    return OrderedValues.isBytes(type) ? new BytesVector() : new LongVector();
  }

  /** Appends {@code source[indexes[i]]} for each i in a range. Nulls are not copied. */
  public abstract void gather(FlatVector source, int[] indexes, int from, int to);

  /** Appends a range of the source. Nulls are not copied. */
  public abstract void appendRange(FlatVector source, int from, int to);

  /** Appends one row of the source, null or not, without borrowing from it. */
  public final void appendCopyOf(FlatVector source, int row) {
    if (source.isNullAt(row)) {
      append(null);
    } else if (source instanceof BytesVector bytes) {
      ((BytesVector) this).appendBytes(bytes.data(), bytes.starts()[row], bytes.lengths()[row]);
    } else {
      ((LongVector) this).appendLong(source.getLong(row));
    }
  }

  /** Makes room for this many slots in all. */
  public abstract void reserve(int capacity);

  /** Appends a value, or null, a number of times. */
  public final void appendCopies(@Nullable Object value, int count) {
    for (int i = 0; value == null && i < count; i++) {
      setNull(size + i);
    }
    fill(value, count);
  }

  public final void append(@Nullable Object value) {
    appendCopies(value, 1);
  }

  /** Appends slots that hold the value, or anything if it is null. */
  public abstract void fill(@Nullable Object value, int count);

  /** The boxed value of a row; for constants and planning, not for loops over rows. */
  public abstract @Nullable Object valueAt(int row);

  /** Compares the values in two slots. */
  public abstract int compare(int row, FlatVector other, int otherRow);

  public abstract int hash(int row);

  /** Gives back spare capacity, before the vector is cached. */
  public abstract void trim();

  /** The bytes of heap that the vector retains. */
  public abstract long weight();
}

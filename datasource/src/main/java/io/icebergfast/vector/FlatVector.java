package io.icebergfast.vector;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Type;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/**
 * A vector of {@link OrderedValues}. The slot of a null holds an arbitrary, readable value.
 *
 * <p>While all values come from one dictionary, the vector holds only their ids, and looks them up
 * when someone first asks for its arrays. A constant is a dictionary of one value.
 */
public abstract sealed class FlatVector extends Vector permits LongVector, BytesVector {
  private static final int[] NO_IDS = {};

  @Nullable FlatVector dictionary;
  int[] ids = NO_IDS;
  private boolean onlyIds;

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

  /** An empty vector of the same class. */
  public final FlatVector newVector() {
    return this instanceof BytesVector ? new BytesVector() : new LongVector();
  }

  /** The values that {@link #ids} stand for, if there are ids. A dictionary never changes. */
  public final @Nullable FlatVector dictionary() {
    return dictionary;
  }

  public final int[] ids() {
    return ids;
  }

  @Override
  public void clear() {
    super.clear();
    dictionary = null;
    onlyIds = false;
  }

  /** As {@link #gather}, from values that never change. The ids must be valid. */
  @SuppressWarnings("ReferenceEquality")
  public final void appendIds(FlatVector values, int[] indexes, int from, int to) {
    if (size == 0 || (onlyIds && dictionary == values)) {
      int at = size;
      System.arraycopy(indexes, from, extendIds(values, to - from), at, to - from);
    } else {
      gather(values, indexes, from, to);
    }
  }

  /** Makes this the first value of a dictionary, a number of times. */
  public final void setConstant(FlatVector value, int count) {
    clear();
    Arrays.fill(extendIds(value, count), 0, count, 0);
  }

  /** Makes this some slots of another vector, with their nulls and in its shape. */
  public final void select(FlatVector source, int[] slots, int count) {
    clear();
    if (source.dictionary == null) {
      gather(source, slots, 0, count);
    } else {
      int[] in = source.ids;
      int[] out = extendIds(source.dictionary, count);
      for (int i = 0; i < count; i++) {
        out[i] = in[slots[i]];
      }
    }
    for (int i = source.hasNull() ? 0 : count; i < count; i++) {
      if (source.isNullAt(slots[i])) {
        setNull(i);
      }
    }
  }

  private int[] extendIds(FlatVector values, int count) {
    dictionary = values;
    onlyIds = true;
    size += count;
    if (size > ids.length) {
      ids = Arrays.copyOf(ids, grown(ids.length, size));
    }
    return ids;
  }

  /** Fills the arrays of a vector that has only ids. */
  final void flatten() {
    if (onlyIds) {
      FlatVector values = requireNonNull(dictionary);
      int count = size;
      onlyIds = false;
      size = 0;
      gather(values, ids, 0, count);
      dictionary = values;
    }
  }

  /** Gives up the ids, before values from elsewhere are added. */
  final void dropIds() {
    flatten();
    dictionary = null;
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

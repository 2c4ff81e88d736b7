package io.icebergfast.vector;

import java.util.Arrays;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Type;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.jspecify.annotations.Nullable;

/** Lists or maps: for each row a range of its one child (elements) or two (keys and values). */
public final class RepeatedVector extends Vector {
  private final Vector[] children;
  private int[] offsets = {0};

  public RepeatedVector(Type type, Vector[] children) {
    super(SparkSchemaUtil.convert(type));
    this.children = children;
  }

  public void setChild(int ordinal, Vector child) {
    children[ordinal] = child;
  }

  /** Row i has the elements from index i up to index i + 1. */
  public int[] offsets() {
    return offsets;
  }

  /** Adds rows, and returns the offsets to fill in: row i ends at index i + 1. */
  public int[] extend(int count) {
    size += count;
    if (size >= offsets.length) {
      offsets = Arrays.copyOf(offsets, grown(offsets.length, size + 1));
    }
    return offsets;
  }

  @Override
  public Vector getChild(int ordinal) {
    return children[ordinal];
  }

  @Override
  public @Nullable ColumnarArray getArray(int row) {
    return isNullAt(row)
        ? null
        : new ColumnarArray(children[0], offsets[row], offsets[row + 1] - offsets[row]);
  }

  @Override
  public @Nullable ColumnarMap getMap(int row) {
    return isNullAt(row)
        ? null
        : new ColumnarMap(children[0], children[1], offsets[row], offsets[row + 1] - offsets[row]);
  }
}

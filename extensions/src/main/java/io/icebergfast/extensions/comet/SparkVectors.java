package io.icebergfast.extensions.comet;

import io.icebergfast.expression.SparkValues;
import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.RepeatedVector;
import io.icebergfast.vector.Vector;
import java.util.Arrays;
import java.util.Iterator;
import java.util.stream.IntStream;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * Copies strings, decimals and nested columns into Spark's own vectors. From any other vector,
 * Comet takes those through an object for each value.
 */
final class SparkVectors implements Iterator<ColumnarBatch> {
  // A dictionary's values can take far more room in a copy than in their batch.
  private static final long MAX_BYTES = 16 << 20;

  private final Iterator<ColumnarBatch> batches;
  private final @Nullable WritableColumnVector[] copies;

  SparkVectors(Iterator<ColumnarBatch> batches, StructType columns) {
    this.batches = batches;
    this.copies = new WritableColumnVector[columns.size()];
    for (int i = 0; i < copies.length; i++) {
      DataType type = columns.fields()[i].dataType();
      boolean fixedWidth =
          SparkValues.isFlat(type) && !SparkValues.isText(type) && !(type instanceof DecimalType);
      copies[i] = fixedWidth ? null : new OnHeapColumnVector(0, type);
    }
  }

  @Override
  public boolean hasNext() {
    return batches.hasNext();
  }

  @Override
  public ColumnarBatch next() {
    ColumnarBatch batch = batches.next();
    ColumnVector[] columns = new ColumnVector[copies.length];
    for (int i = 0; i < columns.length; i++) {
      WritableColumnVector copy = copies[i];
      copy =
          copy != null && bytes((Vector) batch.column(i), copy) <= MAX_BYTES / columns.length
              ? copy
              : null;
      if (copy != null) {
        copy.reset();
        copy((Vector) batch.column(i), copy, batch.numRows());
      }
      columns[i] = copy == null ? batch.column(i) : copy;
    }
    return new ColumnarBatch(columns, batch.numRows());
  }

  private static long bytes(Vector from, WritableColumnVector to) {
    if (from instanceof BytesVector values) {
      return Arrays.stream(values.lengths(), 0, values.size()).asLongStream().sum();
    }
    return from instanceof LongVector
        ? 0
        : IntStream.range(0, to.getNumChildren())
            .mapToLong(child -> bytes(from.getChild(child), to.getChild(child)))
            .sum();
  }

  private static void copy(Vector from, WritableColumnVector to, int rows) {
    to.reserve(rows);
    for (int row = from.hasNull() ? 0 : rows; row < rows; row++) {
      if (from.isNullAt(row)) {
        to.putNull(row);
      }
    }
    if (to.dataType() instanceof StructType struct) {
      for (int field = 0; field < struct.size(); field++) {
        copy(from.getChild(field), to.getChild(field), rows);
      }
    } else if (from instanceof RepeatedVector lists) {
      int[] offsets = lists.offsets();
      for (int row = 0; row < rows; row++) {
        to.putArray(row, offsets[row], offsets[row + 1] - offsets[row]);
      }
      for (int part = 0; part < to.getNumChildren(); part++) {
        copy(from.getChild(part), to.getChild(part), from.getChild(part).size());
      }
    } else if (from instanceof BytesVector bytes) {
      copyBytes(bytes, to, rows);
    } else {
      copyLongs((LongVector) from, to, rows);
    }
  }

  private static void copyBytes(BytesVector from, WritableColumnVector to, int rows) {
    byte[] data = from.data();
    int[] starts = from.starts();
    int[] lengths = from.lengths();
    DecimalType decimal = to.dataType() instanceof DecimalType wide ? wide : null;
    for (int row = 0; row < rows; row++) {
      if (from.isNullAt(row)) {
        continue;
      }
      if (decimal == null) {
        to.putByteArray(row, data, starts[row], lengths[row]);
      } else {
        to.putDecimal(
            row, from.getDecimal(row, decimal.precision(), decimal.scale()), decimal.precision());
      }
    }
  }

  private static void copyLongs(LongVector from, WritableColumnVector to, int rows) {
    DataType type = to.dataType();
    if (type instanceof BooleanType) {
      for (int row = 0; row < rows; row++) {
        to.putBoolean(row, from.getBoolean(row));
      }
    } else if (type instanceof FloatType) {
      for (int row = 0; row < rows; row++) {
        to.putFloat(row, from.getFloat(row));
      }
    } else if (type instanceof DoubleType) {
      for (int row = 0; row < rows; row++) {
        to.putDouble(row, from.getDouble(row));
      }
    } else if (type.defaultSize() == Integer.BYTES || DecimalType.is32BitDecimalType(type)) {
      for (int row = 0; row < rows; row++) {
        to.putInt(row, from.getInt(row));
      }
    } else {
      to.putLongs(0, rows, from.values(), 0);
    }
  }
}

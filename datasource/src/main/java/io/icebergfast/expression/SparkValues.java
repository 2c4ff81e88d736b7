package io.icebergfast.expression;

import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.OrderedValues;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.AnsiIntervalType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;

/** Spark's flat types, and their values as {@link OrderedValues}. */
public final class SparkValues {
  private SparkValues() {}

  /** Whether values are equal and ordered as their ordered forms are, but for -0.0. */
  public static boolean isFlat(DataType type) {
    return type instanceof BooleanType
        || (type instanceof NumericType
            && !(type instanceof DecimalType decimal && decimal.scale() < 0))
        || type instanceof DateType
        || type instanceof TimestampType
        || type instanceof TimestampNTZType
        || type instanceof AnsiIntervalType
        || isText(type);
  }

  /** Strings without a collation, and binaries. */
  public static boolean isText(DataType type) {
    return type.equals(DataTypes.StringType) || type instanceof BinaryType;
  }

  public static boolean isWideDecimal(DataType type) {
    return type instanceof DecimalType decimal && decimal.precision() > Decimal.MAX_LONG_DIGITS();
  }

  public static boolean isFloating(DataType type) {
    return type instanceof DoubleType || type instanceof FloatType;
  }

  public static FlatVector newVector(DataType type) {
    return isText(type) || isWideDecimal(type) ? new BytesVector() : new LongVector();
  }

  /** Appends the first value of a row to a {@link #newVector} of its type. */
  public static void append(InternalRow row, DataType type, FlatVector vector) {
    if (row.isNullAt(0)) {
      vector.append(null);
    } else if (vector instanceof LongVector longs) {
      longs.appendLong(asLong(row, type));
    } else if (type instanceof DecimalType decimal) {
      vector.append(
          OrderedValues.of(
              Types.DecimalType.of(decimal.precision(), decimal.scale()),
              row.getDecimal(0, decimal.precision(), decimal.scale())));
    } else {
      vector.append(
          type instanceof BinaryType ? row.getBinary(0) : row.getUTF8String(0).getBytes());
    }
  }

  private static long asLong(InternalRow row, DataType type) {
    if (type instanceof DecimalType decimal) {
      return row.getDecimal(0, decimal.precision(), decimal.scale()).toUnscaledLong();
    } else if (isFloating(type)) {
      return OrderedValues.ofDouble(type instanceof FloatType ? row.getFloat(0) : row.getDouble(0));
    } else if (type instanceof BooleanType) {
      return row.getBoolean(0) ? 1 : 0;
    }
    return switch (type.defaultSize()) {
      case Byte.BYTES -> row.getByte(0);
      case Short.BYTES -> row.getShort(0);
      case Integer.BYTES -> row.getInt(0);
      default -> row.getLong(0);
    };
  }
}

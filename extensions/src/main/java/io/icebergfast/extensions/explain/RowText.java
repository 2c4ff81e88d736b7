package io.icebergfast.extensions.explain;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.apache.spark.sql.types.UserDefinedType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * A row as text that a person can read, and that is equal exactly where the rows are.
 * Floating-point numbers stand between marks, so that they can be taken out and compared with a
 * tolerance.
 */
final class RowText {
  private static final String MARK = "\u0001";
  private static final Pattern NUMBER = Pattern.compile(MARK + "([^" + MARK + "]*)" + MARK);

  private RowText() {}

  static String of(InternalRow row, StructType schema) {
    StringJoiner fields = new StringJoiner(", ", "(", ")");
    for (int i = 0; i < schema.size(); i++) {
      DataType type = schema.fields()[i].dataType();
      fields.add(of(row.isNullAt(i) ? null : row.get(i, type), type));
    }
    return fields.toString();
  }

  private static String of(@Nullable Object value, DataType type) {
    if (value == null) {
      return "NULL";
    } else if (type instanceof UserDefinedType<?> wrapped) {
      return of(value, wrapped.sqlType());
    } else if (type instanceof StructType struct) {
      return of((InternalRow) value, struct);
    } else if (type instanceof ArrayType array) {
      return elements((ArrayData) value, array.elementType()).toString();
    } else if (type instanceof MapType map) {
      List<String> keys = elements(((MapData) value).keyArray(), map.keyType());
      List<String> values = elements(((MapData) value).valueArray(), map.valueType());
      return IntStream.range(0, keys.size())
          .mapToObj(i -> keys.get(i) + ": " + values.get(i))
          .sorted()
          .collect(Collectors.joining(", ", "{", "}"));
    } else if (type instanceof DateType) {
      return LocalDate.ofEpochDay((int) value).toString();
    } else if (type instanceof TimestampType || type instanceof TimestampNTZType) {
      return Instant.EPOCH.plus((long) value, ChronoUnit.MICROS).toString();
    } else if (value instanceof Double || value instanceof Float) {
      return MARK + value + MARK;
    } else if (value instanceof UTF8String text) {
      return Arrays.equals(text.toString().getBytes(UTF_8), text.getBytes())
          ? "'"
              + text.toString().replace("\\", "\\\\").replace("'", "\\'").replace(MARK, "\\1")
              + "'"
          : of(text.getBytes(), type);
    }
    return value instanceof byte[] bytes
        ? "X'" + HexFormat.of().formatHex(bytes) + "'"
        : value.toString();
  }

  private static List<String> elements(ArrayData array, DataType type) {
    return IntStream.range(0, array.numElements())
        .mapToObj(i -> of(array.isNullAt(i) ? null : array.get(i, type), type))
        .toList();
  }

  static String withUnsignedZeros(String row) {
    return row.replace(MARK + "-0.0" + MARK, MARK + "0.0" + MARK);
  }

  static String withoutNumbers(String row) {
    return NUMBER.matcher(row).replaceAll(MARK);
  }

  static double[] numbers(String row) {
    return NUMBER
        .matcher(row)
        .results()
        .mapToDouble(number -> Double.parseDouble(number.group(1)))
        .toArray();
  }

  static String forDisplay(String row) {
    return StringUtils.abbreviate(row.replace(MARK, "").replace("\n", "\\n"), 300);
  }
}

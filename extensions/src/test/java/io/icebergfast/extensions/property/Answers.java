package io.icebergfast.extensions.property;

import static java.util.stream.Collectors.joining;

import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;

/** Runs a query, and spells its rows so that equal text means equal values, down to -0.0. */
final class Answers {
  private Answers() {}

  static List<String> of(SparkSession spark, String sql) {
    return of(spark.sql(sql).queryExecution());
  }

  static List<String> of(QueryExecution query) {
    StructType schema = query.analyzed().schema();
    // Internal rows, because java.sql's types would merge some dates.
    InternalRow[] rows =
        SQLExecution.withSQLConfPropagated(
            query.sparkSession(), () -> query.executedPlan().executeCollect());
    return Stream.of(rows).map(row -> struct(row, schema)).toList();
  }

  private static String struct(InternalRow row, StructType type) {
    return IntStream.range(0, type.size())
        .mapToObj(i -> value(row, i, type.fields()[i].dataType()))
        .collect(joining(", ", "{", "}"));
  }

  private static String array(ArrayData array, DataType element) {
    return IntStream.range(0, array.numElements())
        .mapToObj(i -> value(array, i, element))
        .collect(joining(", ", "[", "]"));
  }

  private static String value(SpecializedGetters from, int ordinal, DataType type) {
    if (from.isNullAt(ordinal)) {
      return "null";
    } else if (type instanceof StructType struct) {
      return struct(from.getStruct(ordinal, struct.size()), struct);
    } else if (type instanceof ArrayType list) {
      return array(from.getArray(ordinal), list.elementType());
    } else if (type instanceof MapType map) {
      return array(from.getMap(ordinal).keyArray(), map.keyType())
          + " -> "
          + array(from.getMap(ordinal).valueArray(), map.valueType());
    }
    Object value = from.get(ordinal, type);
    return value instanceof byte[] bytes
        ? "x" + HexFormat.of().formatHex(bytes)
        : value instanceof UTF8String ? "'" + value + "'" : value.toString();
  }
}

package io.icebergfast.extensions.rules;

import io.icebergfast.extensions.catalyst.Plans;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.FractionalType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.jspecify.annotations.Nullable;

/** Finds the table's columns behind a relation's attributes. */
record TableColumns(DataSourceV2Relation relation, Schema schema) {

  /** An attribute, or a field of one through structs alone. */
  static boolean isColumn(Expression expression) {
    return expression instanceof AttributeReference
        || (expression instanceof GetStructField field && isColumn(field.child()));
  }

  /** The distinct columns that an expression reads. */
  static Set<Expression> within(Expression expression) {
    Map<Expression, Expression> columns = new LinkedHashMap<>();
    var unused =
        Plans.replace(
            expression,
            part ->
                isColumn(part) ? columns.computeIfAbsent(part.canonicalized(), key -> part) : null);
    return new LinkedHashSet<>(columns.values());
  }

  /** The field, unless it is a metadata column or another relation's. */
  @Nullable NestedField field(Expression column) {
    if (column instanceof GetStructField part) {
      NestedField struct = field(part.child());
      return struct == null
          ? null
          : struct.type().asStructType().field(part.childSchema().fields()[part.ordinal()].name());
    }
    for (AttributeReference own : Plans.list(relation.output())) {
      if (column instanceof AttributeReference attribute
          && own.exprId().equals(attribute.exprId())) {
        return schema.asStruct().field(own.name());
      }
    }
    return null;
  }

  /** The field, if its bounds are ordered as Spark orders its values. */
  @Nullable NestedField primitive(Expression column) {
    NestedField field = orderedType(column.dataType()) == null ? null : field(column);
    return field != null && field.type().isPrimitiveType() ? field : null;
  }

  NestedField pathTo(NestedField field) {
    return TypeUtil.select(schema, Set.of(field.fieldId())).columns().get(0);
  }

  static @Nullable Type orderedType(DataType type) {
    boolean ordered =
        type instanceof BooleanType
            || type instanceof IntegerType
            || type instanceof LongType
            || type instanceof FractionalType
            || type instanceof DateType
            || type instanceof TimestampType
            || type instanceof TimestampNTZType
            || type instanceof BinaryType
            || type.equals(DataTypes.StringType);
    return ordered && !(type instanceof DecimalType decimal && decimal.scale() < 0)
        ? SparkSchemaUtil.convert(type)
        : null;
  }
}

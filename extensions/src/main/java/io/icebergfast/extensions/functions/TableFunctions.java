package io.icebergfast.extensions.functions;

import io.icebergfast.extensions.catalyst.Plans;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.types.StructType;
import scala.Tuple3;

/** Table functions whose rows are made on the driver when a query names them. */
final class TableFunctions {
  private TableFunctions() {}

  /** A function without arguments. */
  static void register(
      SparkSessionExtensions extensions,
      String name,
      Supplier<StructType> schema,
      Function<SparkSession, List<Row>> rows) {
    register(
        extensions,
        name,
        schema,
        (spark, arguments) -> {
          if (!arguments.isEmpty()) {
            throw new IllegalArgumentException(
                name + "() takes no arguments. Choose its rows with WHERE.");
          }
          return rows.apply(spark);
        });
  }

  static void register(
      SparkSessionExtensions extensions,
      String name,
      Supplier<StructType> schema,
      BiFunction<SparkSession, List<Expression>, List<Row>> rows) {
    extensions.injectTableFunction(
        new Tuple3<>(
            FunctionIdentifier.apply(name),
            new ExpressionInfo(TableFunctions.class.getName(), name),
            arguments ->
                LocalRelation.fromExternalRows(
                    Plans.seq(
                        List.<Attribute>copyOf(
                            Plans.list(DataTypeUtils.toAttributes(schema.get())))),
                    Plans.seq(rows.apply(SparkSession.active(), Plans.list(arguments))))));
  }
}

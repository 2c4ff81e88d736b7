package io.icebergfast.extensions.vectorized;

import io.icebergfast.expression.RowFunction;
import io.icebergfast.extensions.catalyst.Plans;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.spark.TaskContext;
import org.apache.spark.package$;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.ArrayContains;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.ElementAt;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.GetArrayItem;
import org.apache.spark.sql.catalyst.expressions.GetMapValue;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.MapKeys;
import org.apache.spark.sql.catalyst.expressions.MapValues;
import org.apache.spark.sql.catalyst.expressions.Size;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.types.AtomicType;

/** Runs bound expressions through Spark's own generated code. */
final class GeneratedCode {
  // A columnar list or map, and on Spark 3.5 a struct, answers for a null with whatever its slot
  // holds. Only these are known to check for null first.
  private static final Set<Class<?>> NULL_SAFE =
      Set.of(
          GetMapValue.class,
          GetArrayItem.class,
          ElementAt.class,
          ArrayContains.class,
          Size.class,
          MapKeys.class,
          MapValues.class,
          IsNull.class,
          IsNotNull.class);

  private GeneratedCode() {}

  static RowFunction of(Expression expression, QueryConf conf) {
    return new RowFunction(expression.dataType(), () -> conf.call(() -> compile(expression)));
  }

  /** A filter that is true for a row on which it raises an error. */
  static RowFunction lenient(Expression filter, QueryConf conf) {
    InternalRow passes = new GenericInternalRow(new Object[] {true});
    return new RowFunction(
        filter.dataType(),
        () -> {
          UnaryOperator<InternalRow> strict = conf.call(() -> compile(filter));
          return row -> {
            try {
              return strict.apply(row);
            } catch (Exception | StackOverflowError e) {
              return passes;
            }
          };
        });
  }

  private static UnaryOperator<InternalRow> compile(Expression expression) {
    if (!expression.exists(GeneratedCode::needsCopy)) {
      return projection(List.of(expression))::apply;
    }
    List<Expression> columns = new ArrayList<>();
    Expression onCopy =
        Plans.replace(
            expression,
            part -> {
              if (!(part instanceof BoundReference column)) {
                return null;
              } else if (!columns.contains(column)) {
                columns.add(column);
              }
              return new BoundReference(
                  columns.indexOf(column), column.dataType(), column.nullable());
            });
    UnsafeProjection copier = projection(columns);
    UnsafeProjection function = projection(List.of(onCopy));
    return row -> function.apply(copier.apply(row));
  }

  private static boolean needsCopy(Expression part) {
    // Spark may have to interpret, and a struct's field is then read without a check.
    boolean safe =
        part instanceof GetStructField
            ? !package$.MODULE$.SPARK_VERSION().startsWith("3.")
            : NULL_SAFE.contains(part.getClass());
    return !safe
        && part.children()
            .exists(child -> !child.foldable() && !(child.dataType() instanceof AtomicType));
  }

  private static UnsafeProjection projection(List<Expression> expressions) {
    UnsafeProjection projection = UnsafeProjection.create(Plans.seq(expressions));
    projection.initialize(TaskContext.getPartitionId());
    return projection;
  }
}

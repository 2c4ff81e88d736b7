package io.icebergfast.extensions.rules;

import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.predicate.ResidualFilter;
import io.icebergfast.read.FieldPaths;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.ArrayContains;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.ElementAt;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetArrayItem;
import org.apache.spark.sql.catalyst.expressions.GetMapValue;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.MapKeys;
import org.apache.spark.sql.catalyst.expressions.MapValues;
import org.apache.spark.sql.catalyst.expressions.NonSQLExpression;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.catalyst.expressions.Size;
import org.apache.spark.sql.catalyst.expressions.Unevaluable;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** One of Spark's filters, bound to a row of just the columns that it reads. */
final class CatalystResidual implements ResidualFilter {
  private static final long serialVersionUID = 1;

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

  private final Expression filter;
  private final List<NestedField> inputs;
  private final boolean needsCopy;
  private transient @Nullable UnsafeProjection copier;

  private CatalystResidual(Expression filter, List<NestedField> inputs) {
    this.filter = filter;
    this.inputs = inputs;
    this.needsCopy =
        filter.exists(
            part ->
                !NULL_SAFE.contains(part.getClass())
                    && part.children()
                        .exists(
                            child ->
                                !child.foldable() && !(child.dataType() instanceof AtomicType)));
  }

  /** A user's function may be slow or have effects, so it is not run twice. */
  static boolean canRunInScan(Expression expression) {
    return expression.deterministic()
        && !expression.exists(
            part ->
                (part instanceof Unevaluable && !(part instanceof AttributeReference))
                    || part instanceof PlanExpression
                    || ((part instanceof UserDefinedExpression || part instanceof NonSQLExpression)
                        && !isBuiltIn(part)));
  }

  private static boolean isBuiltIn(Expression call) {
    return !IcebergFunctions.nameOf(call).isEmpty()
        || (call instanceof StaticInvoke invoke
            && invoke.staticObject().getName().startsWith("org.apache.spark."));
  }

  static @Nullable CatalystResidual of(Expression filter, TableColumns table) {
    if (!canRunInScan(filter)) {
      return null;
    }
    List<NestedField> inputs = new ArrayList<>();
    Expression bound =
        Plans.replace(
            filter, part -> TableColumns.isColumn(part) ? bind(part, table, inputs) : null);
    return inputs.isEmpty() || !bound.references().isEmpty()
        ? null
        : new CatalystResidual(bound, inputs);
  }

  /** Returns the column as it is where it cannot be an input. */
  private static Expression bind(Expression column, TableColumns table, List<NestedField> inputs) {
    NestedField field = table.field(column);
    boolean primitive = table.primitive(column) != null;
    NestedField input = field == null ? null : table.pathTo(field);
    // A struct of one field looks like the path to that field, and is not worth telling apart.
    if (input == null || primitive != ResidualFilter.isPath(input)) {
      return column;
    }
    if (!inputs.contains(input)) {
      inputs.add(input);
    }
    Expression bound = new BoundReference(inputs.indexOf(input), typeOf(input), true);
    for (Expression step = column;
        !primitive && step instanceof GetStructField part;
        step = part.child()) {
      bound = new GetStructField(bound, 0, Option.empty());
    }
    return bound;
  }

  private static DataType typeOf(NestedField input) {
    return SparkSchemaUtil.convert(
        (ResidualFilter.isPath(input) ? FieldPaths.leafOf(input) : input).type());
  }

  @Override
  public List<NestedField> inputs() {
    return inputs;
  }

  @Override
  public boolean keeps(InternalRow row) {
    try {
      if (needsCopy && copier == null) {
        copier =
            UnsafeProjection.create(
                inputs.stream().map(CatalystResidual::typeOf).toArray(DataType[]::new));
      }
      return Boolean.TRUE.equals(filter.eval(copier == null ? row : copier.apply(row)));
    } catch (Exception e) {
      // Spark runs the filter again, and raises the error there.

      return true;
    }
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof CatalystResidual that
        && filter.equals(that.filter)
        && inputs.equals(that.inputs);
  }

  @Override
  public int hashCode() {
    return filter.hashCode();
  }
}

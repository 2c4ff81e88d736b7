package io.icebergfast.extensions.rules;

import io.icebergfast.expression.Batch;
import io.icebergfast.expression.VectorExpression;
import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.extensions.vectorized.ExpressionTranslator;
import io.icebergfast.extensions.vectorized.QueryConf;
import io.icebergfast.predicate.ResidualFilter;
import io.icebergfast.read.FieldPaths;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.Vector;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** One of Spark's filters, bound to a row of just the columns that it reads. */
final class CatalystResidual implements ResidualFilter {
  private static final long serialVersionUID = 1;

  private static final int MAX_DICTIONARY_SIZE = 1 << 17;

  private final Expression filter;
  private final List<NestedField> inputs;
  private final String text;
  private final QueryConf conf = new QueryConf(SQLConf.get());
  private transient @Nullable VectorExpression test;

  private CatalystResidual(Expression filter, List<NestedField> inputs, String text) {
    this.text = text;
    this.filter = filter;
    this.inputs = inputs;
  }

  static @Nullable CatalystResidual of(Expression filter, TableColumns table) {
    if (!Plans.isBuiltIn(filter)) {
      return null;
    }
    List<NestedField> inputs = new ArrayList<>();
    Expression bound =
        Plans.replace(
            filter, part -> TableColumns.isColumn(part) ? bind(part, table, inputs) : null);
    return inputs.isEmpty() || !bound.references().isEmpty()
        ? null
        : new CatalystResidual(bound, inputs, Plans.text(filter));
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
  public LongVector test(Vector[] vectors, int rows) {
    if (test == null) {
      test = conf.call(() -> new ExpressionTranslator(MAX_DICTIONARY_SIZE, conf).lenient(filter));
    }
    return test.evaluateLongs(Batch.of(vectors, rows));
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

  @Override
  public String toString() {
    return text;
  }
}

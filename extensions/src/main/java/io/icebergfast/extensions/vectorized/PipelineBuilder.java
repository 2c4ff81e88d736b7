package io.icebergfast.extensions.vectorized;

import static java.util.Objects.requireNonNull;

import io.icebergfast.aggregate.AggregateBuffer;
import io.icebergfast.aggregate.AggregateBuffer.Kind;
import io.icebergfast.expression.SparkValues;
import io.icebergfast.extensions.catalyst.Plans;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.ScalarSubquery;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.LongType;
import scala.Option;

/**
 * Turns Spark's operators, from a scan up to a partial aggregate, into an {@link
 * AggregatePipeline}.
 */
public final class PipelineBuilder {
  // Projections are inlined, and a chain of them that each use a column twice would double each
  // time.
  private static final int MAX_GROWTH = 2_000;

  /** Says, as the end of a sentence, why the operators must stay Spark's. */
  public static final class UnsupportedException extends Exception {
    private static final long serialVersionUID = 1;

    UnsupportedException(String reason) {
      super(reason, null, false, false);
    }
  }

  private final Map<ExprId, Expression> columns = new HashMap<>();
  private final List<Expression> filters = new ArrayList<>();
  private final Map<Expression, Integer> inputs = new LinkedHashMap<>();
  private final List<AggregateBuffer> buffers = new ArrayList<>();

  private PipelineBuilder() {}

  /** {@code child} is a scan under any filters and projections. */
  public static AggregatePipeline build(BaseAggregateExec aggregate, SparkPlan child)
      throws UnsupportedException {
    PipelineBuilder builder = new PipelineBuilder();
    builder.add(child);
    List<Expression> keys = new ArrayList<>();
    List<Attribute> output = new ArrayList<>();
    for (NamedExpression key : Plans.list(aggregate.groupingExpressions())) {
      keys.add(builder.bind(flat((Expression) key)));
      output.add(key.toAttribute());
    }
    for (AggregateExpression call : Plans.list(aggregate.aggregateExpressions())) {
      builder.add(call);
      output.addAll(Plans.list(call.aggregateFunction().inputAggBufferAttributes()));
    }
    List<Attribute> expected = Plans.list(aggregate.output());
    if (!aggregate.resultExpressions().forall(Attribute.class::isInstance)
        || expected.size() != output.size()
        || !IntStream.range(0, keys.size())
            .allMatch(i -> expected.get(i).semanticEquals(output.get(i)))) {
      throw new UnsupportedException("its output is not its keys and buffers");
    }
    return new AggregatePipeline(
        builder.filters, keys, List.copyOf(builder.inputs.keySet()), builder.buffers);
  }

  private void add(SparkPlan node) throws UnsupportedException {
    if (node instanceof FilterExec filter) {
      add(filter.child());
      // The order of Spark's generated code, which decides the rows that may raise an error.
      Comparator<Expression> order =
          Comparator.comparingInt(
              part ->
                  part instanceof IsNotNull test && filter.isNullIntolerant(test.child())
                      ? test.child() instanceof Attribute ? -1 : 1
                      : 0);
      for (Expression part : Plans.conjuncts(filter.condition()).sorted(order).toList()) {
        filters.add(bind(part));
      }
    } else if (node instanceof ProjectExec project) {
      add(project.child());
      Map<ExprId, Expression> projected = new HashMap<>();
      for (NamedExpression column : Plans.list(project.projectList())) {
        projected.put(column.exprId(), bind((Expression) column));
      }
      columns.putAll(projected);
    } else {
      List<Attribute> output = Plans.list(node.output());
      for (int i = 0; i < output.size(); i++) {
        Attribute column = output.get(i);
        columns.put(column.exprId(), new BoundReference(i, column.dataType(), column.nullable()));
      }
    }
  }

  private Expression bind(Expression named) throws UnsupportedException {
    Expression expression = named instanceof Alias alias ? alias.child() : named;
    // A scalar subquery is a constant by the time that a task runs.
    if (!Plans.isBuiltIn(
        Plans.replace(
            expression,
            part -> part instanceof ScalarSubquery ? new Literal(null, part.dataType()) : null))) {
      throw new UnsupportedException(
          Plans.text(expression) + " is not a deterministic built-in function");
    }
    Expression bound =
        Plans.replace(
            expression,
            part ->
                part instanceof AttributeReference column
                    ? requireNonNull(columns.get(column.exprId()))
                    : null);
    if (Plans.size(bound) > Plans.size(expression) + MAX_GROWTH) {
      throw new UnsupportedException("the projections under it are nested too deeply");
    }
    return bound;
  }

  private static Expression flat(Expression value) throws UnsupportedException {
    if (!SparkValues.isFlat(value.dataType())) {
      throw new UnsupportedException(
          Plans.text(value instanceof Alias alias ? alias.child() : value)
              + " has the type "
              + value.dataType().sql());
    }
    return value;
  }

  private void add(AggregateExpression call) throws UnsupportedException {
    AggregateFunction function = call.aggregateFunction();
    List<AttributeReference> state = Plans.list(function.aggBufferAttributes());
    List<Expression> arguments = Plans.list(function.children());
    if (function instanceof Count && !arguments.isEmpty()) {
      add(Kind.COUNT, input(counted(arguments), call), DataTypes.LongType, false);
      return;
    } else if (function instanceof Min || function instanceof Max) {
      add(
          function instanceof Min ? Kind.MIN : Kind.MAX,
          input(arguments.get(0), call),
          function.dataType(),
          true);
      return;
    }
    DataType sum =
        function instanceof Sum || function instanceof Average ? state.get(0).dataType() : null;
    if (sum instanceof DecimalType) {
      int input = input(arguments.get(0), call);
      add(Kind.DECIMAL_SUM, input, sum, false);
      add(
          function instanceof Sum ? Kind.IS_EMPTY : Kind.COUNT,
          input,
          state.get(1).dataType(),
          false);
    } else if (sum instanceof DoubleType) {
      Expression value = arguments.get(0);
      int input =
          input(
              value.dataType() instanceof DoubleType ? value : new Cast(value, sum, Option.empty()),
              call);
      add(Kind.DOUBLE_SUM, input, sum, function instanceof Sum);
      if (function instanceof Average) {
        add(Kind.COUNT, input, DataTypes.LongType, false);
      }
    } else if (sum instanceof LongType && state.size() == 1) {
      add(
          raisesOnOverflow((Sum) function) ? Kind.EXACT_SUM : Kind.WRAPPING_SUM,
          input(arguments.get(0), call),
          sum,
          true);
    } else {
      throw new UnsupportedException("it has no vectorized " + Plans.text(call));
    }
  }

  private void add(Kind kind, int input, DataType type, boolean nullIfEmpty) {
    buffers.add(new AggregateBuffer(kind, input, type, nullIfEmpty));
  }

  /** A flat value that is null where any of COUNT's arguments is. */
  private static Expression counted(List<Expression> arguments) {
    return arguments.size() == 1 && SparkValues.isFlat(arguments.get(0).dataType())
        ? arguments.get(0)
        : onlyIf(
            arguments.stream().<Expression>map(IsNotNull::new).reduce(And::new).orElseThrow(),
            new Literal(1, DataTypes.IntegerType));
  }

  /** Spark's releases keep the mode in different members, and all hand it to the addition. */
  private static boolean raisesOnOverflow(Sum sum) {
    return sum.updateExpressions()
        .head()
        .find(Add.class::isInstance)
        .exists(add -> ((Add) add).failOnError());
  }

  /** Every function ignores nulls, so a FILTER clause only has to make the other rows null. */
  private int input(Expression value, AggregateExpression call) throws UnsupportedException {
    Expression bound =
        bind(call.filter().isEmpty() ? flat(value) : onlyIf(call.filter().get(), flat(value)));
    return inputs.computeIfAbsent(bound, unused -> inputs.size());
  }

  private static Expression onlyIf(Expression condition, Expression value) {
    return new If(condition, value, new Literal(null, value.dataType()));
  }
}

package io.icebergfast.scan;

import io.icebergfast.predicate.ValueFunction;
import io.icebergfast.pushdown.AggregateSpec;
import io.icebergfast.pushdown.AggregateSpec.Aggregate;
import io.icebergfast.pushdown.AggregateSpec.Kind;
import io.icebergfast.vector.OrderedValues;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.aggregate.AggregateFunc;
import org.apache.spark.sql.connector.expressions.aggregate.Aggregation;
import org.apache.spark.sql.connector.expressions.aggregate.Count;
import org.apache.spark.sql.connector.expressions.aggregate.CountStar;
import org.apache.spark.sql.connector.expressions.aggregate.Max;
import org.apache.spark.sql.connector.expressions.aggregate.Min;
import org.jspecify.annotations.Nullable;

/** Translates the aggregates that Spark's pushdown offers. */
final class AggregateTranslator {
  private AggregateTranslator() {}

  /** Returns null unless statistics could answer all of it. */
  static @Nullable AggregateSpec translate(Aggregation aggregation, Schema schema) {
    List<AggregateSpec.Group> groups = new ArrayList<>();
    // Anything but a bare column arrives without its time zone, and is left to the extension.
    for (Expression key : aggregation.groupByExpressions()) {
      NestedField column = PredicateTranslator.column(schema, key);
      if (column == null || OrderedValues.isFloating(column.type())) {
        return null;
      }
      groups.add(
          new AggregateSpec.Group(column.fieldId(), ValueFunction.Image::new, column.type()));
    }
    List<Aggregate> aggregates = new ArrayList<>();
    for (AggregateFunc function : aggregation.aggregateExpressions()) {
      Aggregate aggregate = translate(function, schema);
      if (aggregate == null) {
        return null;
      }
      aggregates.add(aggregate);
    }
    // Spark later looks for a correlated subquery's aggregate, to learn what it yields over no
    // rows.
    // A partial MIN or MAX leaves one that says the same, but a COUNT would lose its zero.
    boolean pushable =
        groups.size() + aggregates.size() > 0
            && (isOutermostQuery()
                || (groups.isEmpty() && aggregates.stream().noneMatch(Aggregate::counts)));
    return pushable ? new AggregateSpec(groups, aggregates) : null;
  }

  private static @Nullable Aggregate translate(AggregateFunc function, Schema schema) {
    Expression[] arguments = function.children();
    NestedField column =
        arguments.length == 1 ? PredicateTranslator.column(schema, arguments[0]) : null;
    if (function instanceof Count count && !count.isDistinct()) {
      return Aggregate.of(Kind.COUNT, column);
    } else if (function instanceof Min || function instanceof Max) {
      return Aggregate.of(function instanceof Min ? Kind.MIN : Kind.MAX, column);
    }
    return function instanceof CountStar ? Aggregate.COUNT_ROWS : null;
  }

  /**
   * Spark tells a source nothing of the plan, but its optimizer calls itself for each subquery,
   * which the stack shows. Also false if the optimizer is not on the stack, which only costs time.
   */
  static boolean isOutermostQuery() {
    return StackWalker.getInstance()
            .walk(frames -> frames.filter(AggregateTranslator::runsRules).count())
        == 1;
  }

  private static boolean runsRules(StackWalker.StackFrame frame) {
    return frame.getClassName().equals("org.apache.spark.sql.catalyst.rules.RuleExecutor")
        && frame.getMethodName().equals("execute");
  }
}

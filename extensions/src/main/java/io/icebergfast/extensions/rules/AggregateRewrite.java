package io.icebergfast.extensions.rules;

import io.icebergfast.extensions.catalyst.Nodes;
import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.pushdown.AggregateSpec;
import io.icebergfast.pushdown.AggregateSpec.Kind;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.scan.AggregateScan;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.catalyst.expressions.PythonFuncExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Repartition;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * Splits an aggregate in two partial ones, of the files that manifests answer for and of the rest,
 * under a final one that combines them.
 */
final class AggregateRewrite {
  private final FilteredRelation relation;
  private final List<AggregateSpec.Group> groups = new ArrayList<>();
  private final List<AggregateSpec.Aggregate> aggregates = new ArrayList<>();
  // The columns of a partial aggregate as expressions over the relation.
  private final List<Expression> keys = new ArrayList<>();
  private final List<Expression> functions = new ArrayList<>();

  private AggregateRewrite(FilteredRelation relation) {
    this.relation = relation;
  }

  /**
   * Returns null for an aggregate that statistics can never answer.
   *
   * @param mayCoalesce whether a whole answer may be put in one partition, which spares all
   *     shuffles
   */
  static @Nullable LogicalPlan of(
      Aggregate aggregate, FilteredRelation relation, boolean mayCoalesce) {
    AggregateRewrite rewrite = new AggregateRewrite(relation);
    boolean answerable =
        Plans.list(aggregate.groupingExpressions()).stream().allMatch(rewrite::addGroup)
            && Plans.expressions(aggregate).stream().allMatch(rewrite::accept)
            && rewrite.keys.size() + rewrite.functions.size() > 0;
    ScanRequest filtered = answerable ? relation.requestForAggregate() : null;
    return filtered == null ? null : rewrite.apply(aggregate, filtered, mayCoalesce);
  }

  private boolean accept(Expression part) {
    return part instanceof AggregateExpression call
        ? addAggregate(call)
        : !(part instanceof PlanExpression || part instanceof PythonFuncExpression);
  }

  private boolean addGroup(Expression key) {
    ColumnFunction.Applied applied = ColumnFunction.of(relation.inlined(key), relation.columns());
    if (applied != null && indexOf(keys, key) < 0) {
      keys.add(key);
      groups.add(
          new AggregateSpec.Group(
              applied.column().fieldId(), applied.function(), applied.function().type()));
    }
    return applied != null;
  }

  private static boolean isCountOrExtreme(AggregateExpression call) {
    AggregateFunction function = call.aggregateFunction();
    return call.filter().isEmpty()
        && function.children().size() == 1
        && (function instanceof Count || function instanceof Min || function instanceof Max);
  }

  /** The call as statistics know it, if it counts rows or takes a bare column. */
  static AggregateSpec.@Nullable Aggregate ofColumn(
      AggregateExpression call, FilteredRelation relation) {
    AggregateFunction function = call.aggregateFunction();
    if (!isCountOrExtreme(call) || (function instanceof Count && call.isDistinct())) {
      return null;
    }
    Expression argument = function.children().head();
    if (function instanceof Count
        && argument instanceof Literal literal
        && literal.value() != null) {
      return AggregateSpec.Aggregate.COUNT_ROWS;
    }
    Kind kind =
        function instanceof Count ? Kind.COUNT : function instanceof Min ? Kind.MIN : Kind.MAX;
    return AggregateSpec.Aggregate.of(
        kind, relation.columns().primitive(relation.inlined(argument)));
  }

  private boolean addAggregate(AggregateExpression call) {
    AggregateSpec.Aggregate aggregate = ofColumn(call, relation);
    if (aggregate == null) {
      // These do not see duplicates, so their argument can be one more key of the partial
      // aggregates.
      return isCountOrExtreme(call)
          && (call.isDistinct() || !(call.aggregateFunction() instanceof Count))
          && addGroup(call.aggregateFunction().children().head());
    }
    if (indexOf(functions, call) < 0) {
      functions.add(call);
      aggregates.add(aggregate);
    }
    return true;
  }

  private static int indexOf(List<Expression> known, Expression wanted) {
    return IntStream.range(0, known.size())
        .filter(i -> known.get(i).semanticEquals(wanted))
        .findFirst()
        .orElse(-1);
  }

  private LogicalPlan apply(Aggregate aggregate, ScanRequest filtered, boolean mayCoalesce) {
    ScanRequest request = filtered.withAggregate(new AggregateSpec(groups, aggregates));
    List<Expression> columns = Stream.concat(keys.stream(), functions.stream()).toList();

    List<String> names = relation.names(columns);
    AggregateScan scan = relation.answer(request, columns, false);
    if (scan == null) {
      return Plans.withChild(aggregate, relation.with(request));
    }
    List<AttributeReference> partials = new ArrayList<>();
    List<NamedExpression> ofRest = new ArrayList<>();
    for (int i = 0; i < columns.size(); i++) {
      partials.add(
          Plans.attribute(names.get(i), columns.get(i).dataType(), columns.get(i).nullable()));
      ofRest.add(Plans.alias(columns.get(i), names.get(i), NamedExpression.newExprId()));
    }
    LogicalPlan combined =
        new DataSourceV2ScanRelation(
            relation.columns().relation(),
            scan,
            Plans.seq(partials),
            Option.empty(),
            Option.empty());
    if (!scan.answer().complete()) {
      LogicalPlan rest = relation.with(request.withAnsweredFiles(scan.answer().answered()));
      combined =
          new Union(
              Plans.seq(List.of(combined, Nodes.aggregate(keys, ofRest, rest))), false, false);
    } else if (mayCoalesce && scan.fitsOneSplit()) {
      // A scan cannot say that it has one partition. Once Spark knows, it plans no shuffle.
      combined = new Repartition(1, false, combined);
    }
    // Whole totals are one row, with nothing left to combine.
    boolean isFinal = keys.isEmpty() && scan.answer().complete();
    List<NamedExpression> results =
        Plans.list(aggregate.aggregateExpressions()).stream()
            .map(result -> combining(result, aggregate, partials, isFinal))
            .toList();
    List<Expression> grouping =
        Plans.list(aggregate.groupingExpressions()).stream()
            .<Expression>map(key -> partials.get(indexOf(keys, key)))
            .toList();
    return isFinal
        ? new Project(Plans.seq(results), combined)
        : Nodes.aggregate(grouping, results, combined);
  }

  private NamedExpression combining(
      NamedExpression result,
      Aggregate aggregate,
      List<AttributeReference> partials,
      boolean isFinal) {
    List<Expression> grouping = Plans.list(aggregate.groupingExpressions());
    Expression value =
        Plans.replace(
            result instanceof Alias alias ? alias.child() : (Expression) result,
            part ->
                part instanceof AggregateExpression call
                    ? isFinal ? partials.get(indexOf(functions, call)) : combining(call, partials)
                    : indexOf(grouping, part) >= 0 ? partials.get(indexOf(keys, part)) : null);
    return result instanceof Alias alias
        ? (Alias) alias.withNewChildren(Plans.seq(List.of(value)))
        : Plans.alias(value, result.name(), result.exprId());
  }

  private Expression combining(AggregateExpression call, List<AttributeReference> partials) {
    AggregateFunction function = call.aggregateFunction();
    int index = indexOf(functions, call);
    Expression partial =
        partials.get(index < 0 ? indexOf(keys, function.children().head()) : keys.size() + index);
    if (index >= 0 && function instanceof Count) {
      return new Coalesce(
          Plans.seq(
              List.of(
                  new Sum(partial).toAggregateExpression(), new Literal(0L, DataTypes.LongType))));
    }
    return ((AggregateFunction) function.withNewChildren(Plans.seq(List.of(partial))))
        .toAggregateExpression(call.isDistinct(), Option.empty());
  }
}

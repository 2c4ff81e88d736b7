package io.icebergfast.extensions.joins;

import io.icebergfast.expression.SparkValues;
import io.icebergfast.extensions.catalyst.Plans;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.DynamicPruning;
import org.apache.spark.sql.catalyst.expressions.DynamicPruningSubquery;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.MonotonicallyIncreasingID;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.planning.ExtractEquiJoinKeys;
import org.apache.spark.sql.catalyst.plans.FullOuter$;
import org.apache.spark.sql.catalyst.plans.Inner$;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.catalyst.plans.RightOuter$;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.BaseEvalPython;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionOperation;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.catalyst.plans.logical.WindowGroupLimit;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import scala.collection.Seq;

/**
 * Follows a join's key down a plan, to the places below which rows without a match can be dropped.
 */
final class KeyLineage {
  /**
   * A plan, and the key in terms of its output. It has every value that the key has further up.
   *
   * @param aggregated whether an aggregate lies above it
   * @param pruning the dynamic filters on the key that lie above it
   */
  record Place(LogicalPlan plan, Expression key, boolean aggregated, List<Expression> pruning) {}

  private final Predicate<LogicalPlan> isClosed;
  private final boolean toChange;
  private final List<Place> places = new ArrayList<>();

  private KeyLineage(Predicate<LogicalPlan> isClosed, boolean toChange) {
    this.isClosed = isClosed;
    this.toChange = toChange;
  }

  /** The plan itself, and the places in it whose values of the key include the plan's. */
  static List<Place> sources(LogicalPlan plan, Expression key) {
    KeyLineage lineage = new KeyLineage(node -> false, false);
    lineage.follow(new Place(plan, key, false, List.of()));
    // Further down, a computed key would see rows that the query removes first, and could raise.
    return IntStream.range(0, lineage.places.size())
        .filter(i -> i == 0 || neverRaises(lineage.places.get(i).key))
        .mapToObj(lineage.places::get)
        .toList();
  }

  private static boolean neverRaises(Expression key) {
    return key instanceof Attribute
        || ((key instanceof GetStructField
                || (key instanceof Cast cast
                    && Cast.canUpCast(cast.child().dataType(), cast.dataType())))
            && neverRaises(key.children().head()));
  }

  /** Whether a node handles each row by itself, and can raise no error for one. */
  static boolean onlyCompares(LogicalPlan node) {
    return (node instanceof Project || node instanceof Filter || node instanceof Join)
        && node.expressions().forall(KeyLineage::onlyCompares);
  }

  private static boolean onlyCompares(Expression part) {
    return neverRaises(part)
        || part instanceof Literal
        || Estimates.isRuntimeFilter(part)
        || ((part instanceof BinaryComparison
                || part instanceof And
                || part instanceof Or
                || part instanceof Not
                || part instanceof IsNull
                || part instanceof IsNotNull
                || part instanceof Alias)
            && part.children().forall(KeyLineage::onlyCompares));
  }

  /** The scans in a plan that can be narrowed by the key, but for those in closed parts of it. */
  static List<Place> scans(LogicalPlan plan, Expression key, Predicate<LogicalPlan> isClosed) {
    KeyLineage lineage = new KeyLineage(isClosed, true);
    lineage.follow(new Place(plan, key, false, List.of()));
    return lineage.places.stream()
        .filter(place -> place.plan instanceof DataSourceV2ScanRelation)
        .toList();
  }

  private void follow(Place place) {
    LogicalPlan plan = place.plan;
    Expression key = place.key;
    if (isClosed.test(plan)) {
      return;
    }
    places.add(place);
    if ((toChange && !isDeterministic(plan)) || key.references().size() != 1) {
      return;
    } else if (!toChange
        && keepsValues(plan)
        && key.references().subsetOf(plan.children().head().outputSet())) {
      follow(new Place(plan.children().head(), key, place.aggregated, place.pruning));
    } else if (plan instanceof Filter filter) {
      if (!toChange) {
        builtInPart(filter)
            .ifPresent(part -> places.add(new Place(part, key, place.aggregated, place.pruning)));
      }
      Stream<Expression> pruning =
          Plans.conjuncts(filter.condition())
              .filter(
                  part ->
                      part instanceof DynamicPruning
                          && key.references().subsetOf(part.references()));
      follow(
          new Place(
              filter.child(),
              key,
              place.aggregated,
              Stream.concat(place.pruning.stream(), pruning).toList()));
    } else if (plan instanceof Project project) {
      follow(
          new Place(
              project.child(),
              inlined(key, project.projectList()),
              place.aggregated,
              place.pruning));
    } else if (plan instanceof Aggregate aggregate) {
      Expression column =
          inlined((Attribute) key.references().head(), aggregate.aggregateExpressions());
      if (aggregate.groupingExpressions().exists(column::semanticEquals)) {
        follow(
            new Place(
                aggregate.child(),
                inlined(key, aggregate.aggregateExpressions()),
                true,
                place.pruning));
      }
    } else if (plan instanceof Join join) {
      follow(join, place);
    }
  }

  /**
   * What can be run again of a filter with a subquery or a user's function. The scan alone might
   * give every key. A later condition is left out, since it could raise on rows that it never saw.
   */
  private static Optional<Filter> builtInPart(Filter filter) {
    List<Expression> parts = Plans.conjuncts(filter.condition()).toList();
    if (parts.stream().allMatch(part -> Plans.isBuiltIn(part) || Estimates.isRuntimeFilter(part))) {
      return Optional.empty();
    }
    // Spark tests for nulls first, wherever they stand.
    Stream<Expression> nullTests =
        parts.stream()
            .filter(part -> part instanceof IsNotNull test && test.child() instanceof Attribute);
    return Stream.concat(nullTests, parts.stream().takeWhile(Plans::isBuiltIn))
        .distinct()
        .reduce(And::new)
        .map(condition -> new Filter(condition, filter.child()));
  }

  /** MERGE numbers its target's rows only to tell them apart, so other numbers do as well. */
  private static boolean isDeterministic(LogicalPlan plan) {
    return plan.deterministic()
        || (plan.expressions()
                .forall(
                    expression ->
                        expression.deterministic()
                            || (expression instanceof Alias alias
                                && alias.name().equals(MergeRows.ROW_ID())
                                && alias.child() instanceof MonotonicallyIncreasingID))
            && plan.children().forall(KeyLineage::isDeterministic));
  }

  /** Whether a node gives the columns of its child no new values. */
  private static boolean keepsValues(LogicalPlan plan) {
    return plan instanceof Window
        || plan instanceof WindowGroupLimit
        || plan instanceof RepartitionOperation
        || plan instanceof BaseEvalPython;
  }

  private void follow(Join join, Place place) {
    boolean onLeft = place.key.references().subsetOf(join.left().outputSet());
    JoinType type = join.joinType();
    if (!(type instanceof InnerLike
        || (onLeft
            ? !(type instanceof RightOuter$ || type instanceof FullOuter$)
            : type instanceof RightOuter$))) {
      return;
    }
    follow(join, onLeft ? join.left() : join.right(), place.key, place);
    var equalities = ExtractEquiJoinKeys.unapply(join);
    if (equalities.isDefined() && (type instanceof Inner$ || type instanceof LeftSemi$)) {
      List<Expression> own = Plans.list(onLeft ? equalities.get()._2() : equalities.get()._3());
      List<Expression> others = Plans.list(onLeft ? equalities.get()._3() : equalities.get()._2());
      // Equal floats and collated strings need not be the same value.
      boolean sameValues =
          SparkValues.isFlat(place.key.dataType()) && !SparkValues.isFloating(place.key.dataType());
      IntStream.range(0, own.size())
          .filter(i -> sameValues && own.get(i).semanticEquals(place.key))
          .findFirst()
          .ifPresent(i -> follow(join, onLeft ? join.right() : join.left(), others.get(i), place));
    }
  }

  private void follow(Join join, LogicalPlan side, Expression key, Place above) {
    if (!toChange || !feedsPruning(side, join)) {
      follow(new Place(side, key, above.aggregated, above.pruning));
    }
  }

  private static Expression inlined(Expression key, Seq<NamedExpression> columns) {
    return Plans.replace(
        key,
        part ->
            part instanceof Attribute column
                ? Plans.list(columns).stream()
                    .filter(each -> each instanceof Alias && each.exprId().equals(column.exprId()))
                    .map(each -> ((Alias) each).child())
                    .findFirst()
                    .orElse(part)
                : null);
  }

  /**
   * A side whose broadcast prunes the other must stay as it is, or Spark no longer recognizes it.
   */
  @SuppressWarnings("ReferenceEquality")
  static boolean feedsPruning(LogicalPlan side, Join join) {
    return (side == join.left() ? join.right() : join.left())
        .exists(
            node ->
                node instanceof Filter filter
                    && Plans.conjuncts(filter.condition())
                        .anyMatch(
                            part ->
                                part instanceof DynamicPruningSubquery pruning
                                    && pruning
                                        .buildQuery()
                                        .outputSet()
                                        .intersect(side.outputSet())
                                        .nonEmpty()
                                    && side.outputSet()
                                        .subsetOf(pruning.buildQuery().outputSet())));
  }
}

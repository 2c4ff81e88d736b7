package io.icebergfast.extensions.rules;

import io.icebergfast.extensions.catalyst.Nodes;
import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.scan.FastScan;
import io.icebergfast.scan.JoinKeys;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.ExperimentalMethods;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.DynamicPruning;
import org.apache.spark.sql.catalyst.expressions.DynamicPruningExpression;
import org.apache.spark.sql.catalyst.expressions.DynamicPruningSubquery;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.InSubquery;
import org.apache.spark.sql.catalyst.expressions.ListQuery;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.StartsWith;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.optimizer.BuildLeft$;
import org.apache.spark.sql.catalyst.optimizer.BuildRight$;
import org.apache.spark.sql.catalyst.optimizer.BuildSide;
import org.apache.spark.sql.catalyst.planning.ExtractEquiJoinKeys;
import org.apache.spark.sql.catalyst.plans.ExistenceJoin;
import org.apache.spark.sql.catalyst.plans.FullOuter$;
import org.apache.spark.sql.catalyst.plans.Inner$;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.LeftAnti$;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.catalyst.plans.RightOuter$;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationDef;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.JoinHint;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Subquery;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.Seq;

/**
 * Gives a fast scan the keys of a join's other side, on any column that clusters. It runs after
 * Spark's own dynamic pruning and bloom filters, so it sees real size estimates and displaces
 * neither.
 */
public final class PruneByJoinKeys extends Rule<LogicalPlan> {
  private static final PruneByJoinKeys INSTANCE = new PruneByJoinKeys();
  // A key subquery reads the small side a second time. A filter for single values makes that likely
  // to pay.
  private static final int MIN_SIZE_RATIO_IF_SELECTIVE = 2;
  private static final int MIN_SIZE_RATIO = 20;
  // Up to this many tasks may each return a full list.
  private static final int MAX_SPLITS_AT_ONCE = 32;
  // A pruning filter holds a copy of the small side, with that side's own pruning filters, so each
  // level doubles the plan. Two levels carry keys from a dimension through its parent to the facts.
  private static final int MAX_NESTED_FILTERS = 2;

  /** The scan and the column that a join key comes from. */
  private record Target(
      DataSourceV2ScanRelation relation, FastScan scan, Attribute column, boolean prunedBySpark) {}

  private PruneByJoinKeys() {}

  /** Extensions have no hook this late in the optimizer, but a session has. */
  public static void install(SparkSession spark) {
    ExperimentalMethods methods = spark.experimental();
    synchronized (methods) {
      if (!methods.extraOptimizations().contains(INSTANCE)) {
        List<Rule<LogicalPlan>> rules = new ArrayList<>(Plans.list(methods.extraOptimizations()));
        rules.add(INSTANCE);
        methods.extraOptimizations_$eq(Plans.seq(rules));
      }
    }
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    // The plan around a subquery is optimized after it, and would turn a key subquery into a join.
    return plan instanceof Subquery
            || plan.isStreaming()
            || !conf().dynamicPartitionPruningEnabled()
        ? plan
        : visit(plan);
  }

  private LogicalPlan visit(LogicalPlan plan) {
    // Spark has yet to give each use of a CTE new column ids, and would miss a filter's build keys.
    if (plan instanceof CTERelationDef) {
      return plan;
    }
    LogicalPlan node =
        plan.mapChildren(
            child -> plan instanceof Join join && feedsPruning(child, join) ? child : visit(child));
    if (!(node instanceof Join join) || ExtractEquiJoinKeys.unapply(join).isEmpty()) {
      return node;
    }
    var keys = ExtractEquiJoinKeys.unapply(join).get();
    JoinType type = join.joinType();
    LogicalPlan left = join.left();
    LogicalPlan right = join.right();
    // A side is pruned only where its rows without a match do not affect the result.
    if (size(left) >= size(right)) {
      if (type instanceof Inner$ || type instanceof LeftSemi$ || type instanceof RightOuter$) {
        left = pruned(join, left, keys._2(), right, keys._3(), BuildRight$.MODULE$);
      }
    } else if (type instanceof Inner$
        || type instanceof LeftOuter$
        || type instanceof LeftSemi$
        || type instanceof LeftAnti$
        || type instanceof ExistenceJoin) {
      right = pruned(join, right, keys._3(), left, keys._2(), BuildLeft$.MODULE$);
    }
    return join.withNewChildren(Plans.seq(List.of(left, right)));
  }

  private static double size(LogicalPlan plan) {
    return plan.stats().sizeInBytes().doubleValue();
  }

  /**
   * A side whose broadcast prunes the other must stay as it is, or Spark no longer recognizes it.
   */
  @SuppressWarnings("ReferenceEquality")
  private static boolean feedsPruning(LogicalPlan side, Join join) {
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
                                        .nonEmpty()));
  }

  @SuppressWarnings("ReferenceEquality")
  private LogicalPlan pruned(
      Join join,
      LogicalPlan large,
      Seq<Expression> largeKeys,
      LogicalPlan small,
      Seq<Expression> smallKeys,
      BuildSide smallSide) {
    if (nestedFilters(small) >= MAX_NESTED_FILTERS) {
      return large;
    }
    Option<BuildSide> hinted = Nodes.broadcastSide(join, true, conf());
    Option<BuildSide> built =
        hinted.isDefined() || !join.hint().equals(JoinHint.NONE())
            ? hinted
            : Nodes.broadcastSide(join, false, conf());
    boolean broadcast = built.contains(smallSide);
    LogicalPlan result = large;
    for (int i = 0; i < largeKeys.size() && !feedsPruning(large, join); i++) {
      Target target = largeKeys.apply(i) instanceof Attribute key ? find(result, key, false) : null;
      if (target == null
          || (broadcast ? target.prunedBySpark : !isWorthReadingTwice(small, target))
          || !target.scan.canPruneByJoinKeys(target.column.name())) {
        continue;
      }
      if (!broadcast) {
        target.scan.expectKeySubquery(target.column.name());
      }
      Expression keys =
          broadcast
              ? Nodes.broadcastKeys(target.column, small, Plans.list(smallKeys), i)
              : keySubquery(target.column, small, smallKeys.apply(i));
      result = insert(result, target.relation, keys);
    }
    return result;
  }

  /** How deep pruning filters, ours or Spark's, lie within each other's subqueries. */
  private static int nestedFilters(LogicalPlan plan) {
    int depth = 0;
    for (LogicalPlan child : Plans.list(plan.children())) {
      depth = Math.max(depth, nestedFilters(child));
    }
    for (Expression part : Plans.expressions(plan)) {
      // Spark has turned the query's own IN subqueries into joins, so a list is a key subquery.
      if (part instanceof DynamicPruningSubquery || part instanceof ListQuery) {
        depth = Math.max(depth, 1 + nestedFilters(((SubqueryExpression) part).plan()));
      }
    }
    return depth;
  }

  @SuppressWarnings("ReferenceEquality")
  private static LogicalPlan insert(LogicalPlan plan, LogicalPlan scan, Expression keys) {
    return plan == scan
        ? new Filter(keys, scan)
        : plan.mapChildren(child -> insert(child, scan, keys));
  }

  /** Follows a key down through operators below which rows without a match can be dropped. */
  private static @Nullable Target find(LogicalPlan plan, Attribute key, boolean prunedBySpark) {
    if (plan instanceof DataSourceV2ScanRelation relation
        && relation.scan() instanceof FastScan scan) {
      return Plans.list(relation.output()).stream()
          .filter(key::semanticEquals)
          .findFirst()
          .map(own -> new Target(relation, scan, own, prunedBySpark))
          .orElse(null);
    } else if (!plan.deterministic()) {
      return null;
    } else if (plan instanceof Filter filter) {
      List<Expression> parts =
          Plans.conjuncts(filter.condition())
              .filter(part -> part instanceof DynamicPruning && part.references().contains(key))
              .toList();
      // One key subquery for a column is enough, which also makes this rule idempotent.
      return parts.stream().anyMatch(part -> part instanceof DynamicPruningExpression)
          ? null
          : find(filter.child(), key, prunedBySpark || !parts.isEmpty());
    } else if (plan instanceof Project || plan instanceof Aggregate) {
      Expression source = key;
      for (Expression column : Plans.list(plan.expressions())) {
        source =
            column instanceof Alias alias && alias.exprId().equals(key.exprId())
                ? alias.child()
                : source;
      }
      boolean passes =
          !(plan instanceof Aggregate aggregate)
              || Plans.list(aggregate.groupingExpressions()).stream()
                  .anyMatch(source::semanticEquals);
      return passes && source instanceof Attribute below
          ? find(plan.children().head(), below, prunedBySpark)
          : null;
    } else if (plan instanceof Join join) {
      boolean onLeft = join.left().outputSet().contains(key);
      JoinType type = join.joinType();
      boolean kept =
          type instanceof InnerLike
              || (onLeft
                  ? !(type instanceof RightOuter$ || type instanceof FullOuter$)
                  : type instanceof RightOuter$);
      LogicalPlan side = onLeft ? join.left() : join.right();
      return kept && !feedsPruning(side, join) ? find(side, key, prunedBySpark) : null;
    }
    return null;
  }

  /**
   * The small side must give the same rows twice: one pinned scan or local rows, under plain
   * filters.
   */
  private static boolean isWorthReadingTwice(LogicalPlan small, Target target) {
    boolean selective = false;
    LogicalPlan node = small;
    for (; node instanceof Project || node instanceof Filter; node = node.children().head()) {
      if (!Plans.list(node.expressions()).stream().allMatch(Plans::isBuiltIn)) {
        return false;
      }
      selective |=
          node instanceof Filter filter
              && Plans.conjuncts(filter.condition()).anyMatch(PruneByJoinKeys::isSelective);
    }
    boolean repeatable =
        node instanceof LocalRelation
            || (node instanceof DataSourceV2ScanRelation relation
                && relation.scan() instanceof FastScan scan
                && scan.isRepeatable());
    return repeatable
        && size(node) * (selective ? MIN_SIZE_RATIO_IF_SELECTIVE : MIN_SIZE_RATIO)
            <= size(target.relation);
  }

  private static boolean isSelective(Expression filter) {
    return filter instanceof InSet
        || ((filter instanceof EqualTo || filter instanceof In || filter instanceof StartsWith)
            && filter.children().exists(Expression::foldable));
  }

  private static Expression keySubquery(Attribute column, LogicalPlan small, Expression key) {
    Literal limit = new Literal(JoinKeys.MAX_SUBQUERY_KEYS + 1, DataTypes.IntegerType);
    LogicalPlan keys =
        new LocalLimit(
            limit,
            new Project(
                Plans.seq(List.of(Plans.alias(key, "key", NamedExpression.newExprId()))), small));
    if (small.collectLeaves().head() instanceof DataSourceV2ScanRelation relation
        && relation.scan().toBatch().planInputPartitions().length > MAX_SPLITS_AT_ONCE) {
      keys = new GlobalLimit(limit, keys);
    }
    ListQuery list =
        new ListQuery(
            keys,
            Plans.seq(List.of()),
            NamedExpression.newExprId(),
            1,
            Plans.seq(List.of()),
            Option.empty());
    return new DynamicPruningExpression(new InSubquery(Plans.seq(List.of(column)), list));
  }
}

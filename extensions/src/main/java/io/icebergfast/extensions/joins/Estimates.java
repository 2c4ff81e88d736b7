package io.icebergfast.extensions.joins;

import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.scan.FastScan;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.BloomFilterMightContain;
import org.apache.spark.sql.catalyst.expressions.DynamicPruning;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.plans.FullOuter$;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.catalyst.plans.RightOuter$;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;

/**
 * Guesses the rows of plans. Spark's own guess for a join is the product of its sides, and it
 * ignores filters. This one takes every join for one of a foreign key with a primary key.
 */
final class Estimates {
  /** What shuffling and sorting a row costs, in rows scanned. */
  static final double SHUFFLE_COST = 15;

  // A wider row costs as much more to scan.
  private static final double BYTES_PER_ROW = 32;
  private static final double FILTER_SHARE = 0.3;
  private static final double HAVING_SHARE = 0.1;
  private static final double ROWS_PER_GROUP = 4;

  /**
   * The size of a plan, and the work of running it.
   *
   * @param unfiltered its rows if nothing were filtered
   * @param shares what each filter in or behind it keeps. A filter that arrives both through a join
   *     and through that join's keys counts once.
   * @param cost in rows scanned
   */
  record Estimate(double unfiltered, Map<Object, Double> shares, double cost) {
    double rows() {
      return shares.values().stream().reduce(unfiltered, (a, b) -> a * b);
    }

    /** The share of another plan's rows that a join with this one keeps. */
    double keeps(Estimate other) {
      double share =
          shares.entrySet().stream()
              .filter(filter -> !other.shares.containsKey(filter.getKey()))
              .mapToDouble(Map.Entry::getValue)
              .reduce(1, (a, b) -> a * b);
      return Math.min(1, share * Math.max(1, unfiltered / Math.max(1, other.unfiltered)));
    }

    Estimate and(Map<Object, Double> more) {
      Map<Object, Double> all = new HashMap<>(shares);
      all.putAll(more);
      return new Estimate(unfiltered, all, cost);
    }
  }

  private final IdentityHashMap<LogicalPlan, Estimate> known = new IdentityHashMap<>();
  private final IdentityHashMap<Expression, Estimate> sourcesOfKeys = new IdentityHashMap<>();

  /** Notes where the keys of a dynamic filter come from. */
  void register(Expression filter, Estimate source) {
    sourcesOfKeys.put(filter, source);
  }

  Estimate of(LogicalPlan plan) {
    Estimate estimate = known.get(plan);
    if (estimate == null) {
      estimate = compute(plan);
      known.put(plan, estimate);
    }
    return estimate;
  }

  private Estimate compute(LogicalPlan plan) {
    List<Estimate> children = Plans.list(plan.children()).stream().map(this::of).toList();
    double cost = children.stream().mapToDouble(Estimate::cost).sum();
    if (plan instanceof DataSourceV2ScanRelation relation
        && relation.scan() instanceof FastScan scan) {
      double rows = (double) Math.max(1, scan.estimates().tableRows());
      return new Estimate(
          rows,
          Map.of(
              plan.outputSet(),
              (double) scan.estimates().fileRows() * scan.estimates().selectivity() / rows),
          Math.max(
              (double) scan.estimates().fileRows(),
              scan.estimates().bytesToFetch() / BYTES_PER_ROW));
    } else if (children.isEmpty()) {
      double rows =
          plan.maxRows().isDefined()
              ? ((Long) plan.maxRows().get()).doubleValue()
              : plan.stats().sizeInBytes().doubleValue() / Math.max(1, plan.schema().defaultSize());
      return new Estimate(rows, Map.of(), rows);
    } else if (plan instanceof Filter filter) {
      return filtered(filter, children.get(0));
    } else if (plan instanceof Aggregate aggregate) {
      Estimate input = children.get(0);
      return aggregate.groupingExpressions().isEmpty()
          ? new Estimate(1, Map.of(), cost)
          : new Estimate(input.unfiltered / ROWS_PER_GROUP, input.shares, cost);
    } else if (plan instanceof Join join) {
      return joined(join, children.get(0), children.get(1));
    }
    return new Estimate(
        children.stream().mapToDouble(Estimate::unfiltered).sum(),
        children.size() == 1 ? children.get(0).shares : Map.of(),
        cost);
  }

  private Estimate filtered(Filter filter, Estimate input) {
    LogicalPlan below = filter.child();
    while (below instanceof Filter || below instanceof Project) {
      below = below.children().head();
    }
    Estimate result = input;
    for (Expression part : Plans.conjuncts(filter.condition()).toList()) {
      Estimate source = sourcesOfKeys.get(part);
      boolean counted =
          below instanceof DataSourceV2ScanRelation relation
              && relation.scan() instanceof FastScan
              && Plans.isBuiltIn(part);
      if (source != null) {
        result =
            result.and(
                source.unfiltered <= input.unfiltered
                    ? source.shares
                    : Map.of(part, source.keeps(input)));
      } else if (!(counted || part instanceof IsNotNull || isRuntimeFilter(part))) {
        result = result.and(Map.of(part, below instanceof Aggregate ? HAVING_SHARE : FILTER_SHARE));
      }
    }
    return result;
  }

  static boolean isRuntimeFilter(Expression filter) {
    return filter instanceof DynamicPruning || filter instanceof BloomFilterMightContain;
  }

  private static Estimate joined(Join join, Estimate left, Estimate right) {
    JoinType type = join.joinType();
    double cost =
        left.cost
            + right.cost
            + (KeyFilters.broadcastSide(join).isDefined()
                ? 0
                : SHUFFLE_COST * (left.rows() + right.rows()));
    double larger = Math.max(left.unfiltered, right.unfiltered);
    if (type instanceof InnerLike) {
      return new Estimate(larger, left.shares, cost).and(right.shares);
    } else if (type instanceof LeftSemi$) {
      return new Estimate(left.unfiltered, left.shares, cost)
          .and(right.unfiltered <= left.unfiltered ? right.shares : Map.of());
    } else if (type instanceof FullOuter$) {
      return new Estimate(larger, Map.of(), cost);
    }
    Estimate kept = type instanceof RightOuter$ ? right : left;
    return new Estimate(
        type instanceof LeftOuter$ || type instanceof RightOuter$ ? larger : kept.unfiltered,
        kept.shares,
        cost);
  }
}

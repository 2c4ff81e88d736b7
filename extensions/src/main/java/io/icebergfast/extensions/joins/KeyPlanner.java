package io.icebergfast.extensions.joins;

import io.icebergfast.extensions.catalyst.ChangeTargets;
import io.icebergfast.extensions.catalyst.Nodes;
import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.extensions.comet.NativeEngines;
import io.icebergfast.extensions.joins.Estimates.Estimate;
import io.icebergfast.scan.JoinKeys;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToDoubleFunction;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.DynamicPruningExpression;
import org.apache.spark.sql.catalyst.expressions.DynamicPruningSubquery;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.InSubquery;
import org.apache.spark.sql.catalyst.expressions.ScalarSubquery;
import org.apache.spark.sql.catalyst.optimizer.BuildLeft$;
import org.apache.spark.sql.catalyst.optimizer.BuildSide;
import org.apache.spark.sql.catalyst.planning.ExtractEquiJoinKeys;
import org.apache.spark.sql.catalyst.plans.ExistenceJoin;
import org.apache.spark.sql.catalyst.plans.Inner$;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.LeftAnti$;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.catalyst.plans.RightOuter$;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationDef;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.LogicalRDD;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * Decides, for the joins of one query, which keys go to which scans. It works from the top, and
 * finishes a join's smaller side first, so that keys which have narrowed that side travel on.
 */
final class KeyPlanner {
  private static final double MOST_KEPT = 0.5;
  // Collecting a key on the driver, in rows scanned.
  private static final double KEY_COST = 10;
  // Waiting for a stage that runs in any case, as a share of running it.
  private static final double WAITING_COST = 0.25;
  // Keys that skip pages save the scan itself, so a side that is this much smaller is worth a try.
  private static final double SMALL_IF_CLUSTERED = 0.05;

  private static final double SMALL = 0.05;
  // Spark joins this many rows in less time than a stage takes to start.
  private static final double FEW_ROWS = 50_000;
  private static final double FEW_KEPT = 0.02;
  private static final String UNREPEATABLE =
      "the other side might give other rows if it were read twice";

  /** One of a join's equalities, from the side that gives its keys to the side that takes them. */
  private record Edge(
      LogicalPlan source,
      List<Expression> sourceKeys,
      int index,
      boolean broadcast,
      boolean mayReadTwice,
      boolean toChangeTarget) {}

  private final Estimates estimates = new Estimates();
  private final Twins twins;
  private final Map<RDD<InternalRow>, HeldRows> held = new HashMap<>();
  private final SourceCopies sources;
  private final boolean withComet = NativeEngines.hasComet(SparkSession.active());
  // From the top of the query to the node that is being visited.
  private final Deque<LogicalPlan> path = new ArrayDeque<>();

  KeyPlanner(LogicalPlan query) {
    sources = new SourceCopies(query, estimates);
    twins = new Twins(query);
  }

  /** {@code copiesAbove} is how often the query has the part in which the plan lies. */
  LogicalPlan visit(LogicalPlan plan, int copiesAbove) {
    // Spark has yet to give each use of a CTE new column ids, and would miss a filter's build keys.
    if (plan instanceof CTERelationDef) {
      return plan;
    }
    int copies = Math.max(copiesAbove, twins.occurrences(plan));
    path.addLast(plan);
    LogicalPlan node =
        plan instanceof Join join
            ? visit(join, copies)
            : plan.mapChildren(child -> visit(child, copies));
    path.removeLast();
    return plan instanceof Join || node.subqueries().isEmpty()
        ? node
        : (LogicalPlan)
            node.mapExpressions(expression -> Plans.replace(expression, part -> visit(part)));
  }

  private @Nullable Expression visit(Expression part) {
    if (part instanceof DynamicPruningExpression pruning
        && pruning.child() instanceof InSubquery in
        && ChangeTargets.hasFileColumn(in.query().plan())) {
      // The search of a copy-on-write change for the files to rewrite.
      return new DynamicPruningExpression(
          new InSubquery(in.values(), in.query().withNewPlan(visit(in.query().plan(), 1))));
    } else if (part instanceof ScalarSubquery subquery) {
      return subquery.withNewPlan(visit(subquery.plan(), 1));
    }
    return Estimates.isRuntimeFilter(part) ? part : null;
  }

  private LogicalPlan visit(Join join, int copies) {
    Option<BuildSide> built = KeyFilters.broadcastSide(join);
    boolean fromLeft = built.isDefined() ? built.contains(BuildLeft$.MODULE$) : leftGivesKeys(join);
    LogicalPlan source = fromLeft ? join.left() : join.right();
    LogicalPlan target = fromLeft ? join.right() : join.left();
    boolean targetIsFixed = KeyLineage.feedsPruning(target, join);
    boolean narrowedFromAbove = KeyFilters.depth(source) > 0;
    source = KeyLineage.feedsPruning(source, join) ? source : visit(source, copies);

    var equalities = ExtractEquiJoinKeys.unapply(join);
    if (equalities.isDefined() && !targetIsFixed) {
      List<Expression> sourceKeys =
          Plans.list(fromLeft ? equalities.get()._2() : equalities.get()._3());
      List<Expression> targetKeys =
          Plans.list(fromLeft ? equalities.get()._3() : equalities.get()._2());
      // Spark reuses a broadcast for its keys only if the side needs no join outside of it.
      LogicalPlan giver =
          built.isDefined() && narrowedFromAbove ? sources.standingAlone(source) : source;
      LogicalPlan whole = target;
      JoinType type = join.joinType();
      boolean changes = ChangeTargets.isReadBy(target);
      // A second read may drop other rows by the keys of joins further up. Where the source's rows
      // are kept without a match, those lose theirs. That join drops them, unless they raise first.
      boolean mayReadTwice =
          type instanceof Inner$
              || type instanceof LeftSemi$
              || !narrowedFromAbove
              || path.stream()
                  .dropWhile(node -> !(node instanceof Join))
                  .allMatch(KeyLineage::onlyCompares);
      for (int i = 0; i < targetKeys.size(); i++) {
        // Keys from outside would make twins differ, and Spark would then run both.
        List<KeyColumn> columns =
            KeyLineage.scans(target, targetKeys.get(i), node -> twins.occurrences(node) > copies)
                .stream()
                .map(KeyColumn::of)
                .filter(Objects::nonNull)
                .toList();
        Edge edge = new Edge(giver, sourceKeys, i, built.isDefined(), mayReadTwice, changes);
        if (!dropsUnmatched(type, fromLeft)) {
          decline(columns, "the join keeps its rows without a match");
        } else if (built.isDefined() && !hasOneBroadcast(source, narrowedFromAbove || withComet)) {
          decline(columns, UNREPEATABLE);
        } else {
          target = narrow(target, columns, edge);
        }
      }
      source = target.equals(whole) ? source : sources.matching(giver);
    }
    target = targetIsFixed ? target : visit(target, copies);
    LogicalPlan result =
        join.withNewChildren(
            Plans.seq(fromLeft ? List.of(source, target) : List.of(target, source)));
    return held.isEmpty() ? result : withHeldRows(result);
  }

  /**
   * Whether the keys are sure to be those of the join's broadcast. Spark would evaluate a filter on
   * a non-deterministic side itself, and may run a side again that takes keys from further up.
   * Comet may run any side again.
   */
  private static boolean hasOneBroadcast(LogicalPlan source, boolean mayRunAgain) {
    return source.deterministic() && (!mayRunAgain || KeyFilters.isRepeatable(source));
  }

  /** The size of a change's source is often unknown, but it is seldom the larger side. */
  private boolean leftGivesKeys(Join join) {
    boolean changesRight = ChangeTargets.isReadBy(join.right());
    return changesRight != ChangeTargets.isReadBy(join.left())
        ? changesRight
        : estimates.of(join.left()).rows() < estimates.of(join.right()).rows();
  }

  private LogicalPlan withHeldRows(LogicalPlan plan) {
    HeldRows rows = plan instanceof LogicalRDD relation ? held.get(relation.rdd()) : null;
    return rows == null ? plan.mapChildren(this::withHeldRows) : rows.forJoin((LogicalRDD) plan);
  }

  private static boolean dropsUnmatched(JoinType type, boolean onRight) {
    return type instanceof Inner$
        || type instanceof LeftSemi$
        || (onRight
            ? type instanceof LeftOuter$
                || type instanceof LeftAnti$
                || type instanceof ExistenceJoin
            : type instanceof RightOuter$);
  }

  private LogicalPlan narrow(LogicalPlan target, List<KeyColumn> columns, Edge edge) {
    LogicalPlan result = target;
    for (KeyColumn column : columns) {
      if (isNeedlessHop(column, target)) {
        decline(List.of(column), "other filters seem to leave too few rows to wait for them");
        continue;
      }
      Expression filter =
          edge.broadcast ? byBroadcast(edge, column, target) : bySubquery(edge, column, target);
      if (filter != null) {
        WaitingPools.widen(withComet);
        column.keys().expect(column.fieldId(), column.place().aggregated());
        result = insert(result, column.place().plan(), filter);
      }
    }
    return result;
  }

  /** Keys help a small table only by travelling on, and each hop makes one more stage wait. */
  private boolean isNeedlessHop(KeyColumn column, LogicalPlan target) {
    Estimate all = estimates.of(target);
    return estimate(column, target).cost() < SMALL * all.cost()
        && all.rows() < Math.min(FEW_ROWS, FEW_KEPT * all.unfiltered());
  }

  private @Nullable Expression byBroadcast(Edge edge, KeyColumn column, LogicalPlan target) {
    Estimate source = estimates.of(edge.source);
    if (column
        .pruning()
        .anyMatch(
            filter ->
                filter instanceof DynamicPruningSubquery known
                    && known
                        .buildQuery()
                        .outputSet()
                        .intersect(edge.source.outputSet())
                        .nonEmpty())) {
      return null;
    } else if (source.keeps(estimate(column, target)) > MOST_KEPT
        && source.rows()
            > MOST_KEPT * (double) column.scan().estimates().mostDistinctValues(column.fieldId())) {
      return decline(List.of(column), "the other side seems to have most of them");
    } else if (source.rows() > JoinKeys.MAX_KEYS) {
      return decline(List.of(column), "the other side seems to have too many");
    } else if (!sources.take(edge.source)) {
      return decline(List.of(column), "they would come through too many joins");
    }
    DynamicPruningSubquery filter =
        Nodes.broadcastKeys(column.reference(), edge.source, edge.sourceKeys, edge.index);
    if (edge.mayReadTwice && KeyFilters.isRepeatable(edge.source)) {
      sources.mayReread(filter, edge.source, edge.sourceKeys.get(edge.index));
    }
    estimates.register(filter, source);
    return filter;
  }

  private @Nullable Expression bySubquery(Edge edge, KeyColumn column, LogicalPlan target) {
    List<KeyLineage.Place> places =
        KeyLineage.sources(edge.source, edge.sourceKeys.get(edge.index)).stream()
            .filter(place -> edge.mayReadTwice && Plans.isBuiltIn(place.key()))
            .toList();
    List<KeyLineage.Place> repeatable =
        places.stream().filter(place -> KeyFilters.isRepeatable(place.plan())).toList();
    if (repeatable.isEmpty()) {
      // Held rows no longer know their file, for which input_file_name() asks.
      return places.stream()
          .filter(
              place ->
                  edge.toChangeTarget
                      && edge.source.deterministic()
                      && place.plan() instanceof LogicalRDD)
          .findFirst()
          .map(place -> byHeldRows(place, column))
          .orElseGet(() -> decline(List.of(column), UNREPEATABLE));
    }
    Estimate scan = estimate(column, target);
    ToDoubleFunction<KeyLineage.Place> gain =
        place ->
            gain(
                estimates.of(place.plan()),
                !shuffleKeys(place, edge).isEmpty(),
                scan,
                column,
                edge.toChangeTarget);
    KeyLineage.Place best = Collections.max(repeatable, Comparator.comparingDouble(gain));
    if (gain.applyAsDouble(best) <= 0) {
      return decline(List.of(column), "collecting them seems to cost more than it would save");
    } else if (!sources.take(best.plan())) {
      return decline(List.of(column), "they would come through too many joins");
    }
    Expression filter =
        KeyFilters.subquery(
            column.reference(),
            JoinShuffles.shuffled(sources.share(best.plan()), shuffleKeys(best, edge)),
            best.key());
    estimates.register(filter, estimates.of(best.plan()));
    return filter;
  }

  /** The keys of a shuffle from which a subquery could read the place, or none. */
  private List<Expression> shuffleKeys(KeyLineage.Place place, Edge edge) {
    if (!JoinShuffles.canShare(place.plan()) || !sources.canMatch(place.plan(), edge.source)) {
      return List.of();
    }
    return place.plan().equals(edge.source)
        ? edge.sourceKeys
        : JoinShuffles.keysOf(place.plan(), edge.source);
  }

  private @Nullable Expression byHeldRows(KeyLineage.Place place, KeyColumn column) {
    LogicalRDD relation = (LogicalRDD) place.plan();
    double bytes = relation.stats().sizeInBytes().doubleValue();
    // Spark gives a source of unknown size the largest size there is, and projections then scale
    // it.
    if (bytes > HeldRows.MAX_BYTES && bytes < Long.MAX_VALUE / 1e4) {
      return decline(List.of(column), "the other side is too large to hold on the driver");
    }
    HeldRows rows = held.computeIfAbsent(relation.rdd(), unused -> new HeldRows(relation));
    column.keys().require(column.fieldId(), rows::isComplete);
    return KeyFilters.subquery(column.reference(), rows.forKeys(relation), place.key());
  }

  /** What reading a source for its keys saves, less what it costs, in rows scanned. */
  private static double gain(
      Estimate source, boolean runsAnyway, Estimate scan, KeyColumn column, boolean changes) {
    double cost = (runsAnyway ? WAITING_COST : 1) * source.cost() + KEY_COST * source.rows();
    // A change matches by a unique key, and a query by a foreign one.
    double kept =
        changes ? Math.min(1, source.rows() / Math.max(1, scan.unfiltered())) : source.keeps(scan);
    if (source.rows() > JoinKeys.MAX_KEYS) {
      return Double.NEGATIVE_INFINITY;
    } else if (kept > MOST_KEPT) {
      return source.cost() <= SMALL_IF_CLUSTERED * scan.cost()
              && source.rows() == source.unfiltered()
              && column.scan().isClustered(column.fieldId())
          ? 1
          : -cost - 1;
    }
    return (1 - kept) * (Estimates.SHUFFLE_COST * scan.rows() + scan.cost() / 2) - cost;
  }

  /** Of the scan with the filters directly above it. */
  private Estimate estimate(KeyColumn column, LogicalPlan target) {
    return estimates.of(
        target
            .find(node -> isFilterOf(node, column.place().plan()))
            .getOrElse(() -> column.place().plan()));
  }

  @SuppressWarnings("ReferenceEquality")
  private static boolean isFilterOf(LogicalPlan node, LogicalPlan scan) {
    return node == scan || (node instanceof Filter filter && isFilterOf(filter.child(), scan));
  }

  private static @Nullable Expression decline(List<KeyColumn> columns, String reason) {
    columns.forEach(column -> column.keys().decline(column.fieldId(), reason));
    return null;
  }

  @SuppressWarnings("ReferenceEquality")
  private static LogicalPlan insert(LogicalPlan plan, LogicalPlan scan, Expression keys) {
    if (plan != scan) {
      return plan.mapChildren(child -> insert(child, scan, keys));
    }
    Filter filter = new Filter(keys, scan);
    filter.setTagValue(PruneByJoinKeys.OURS, true);
    return filter;
  }
}

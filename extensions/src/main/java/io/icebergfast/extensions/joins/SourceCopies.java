package io.icebergfast.extensions.joins;

import io.icebergfast.extensions.catalyst.Plans;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.DynamicPruningSubquery;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** The copies of a query's parts that its key filters hold. */
final class SourceCopies {
  // A filter holds a copy of its source, with the source's own filters. These two limits keep the
  // plan linear. Four hops lead from a region through nations, customers and orders to their lines.
  private static final int MAX_HOPS = 4;
  private static final int MAX_COPIES = 6;

  private record Origin(LogicalPlan source, Expression key) {}

  private final Estimates estimates;
  private final Map<ExprId, Origin> rereadable = new HashMap<>();
  private final IdentityHashMap<LogicalPlan, LogicalPlan> shared = new IdentityHashMap<>();
  // Parts of the query that a subquery has too, and that must therefore change no more.
  private final Set<LogicalPlan> matched = Collections.newSetFromMap(new IdentityHashMap<>());
  private long nodesLeft;

  SourceCopies(LogicalPlan query, Estimates estimates) {
    this.estimates = estimates;
    this.nodesLeft = (long) MAX_COPIES * Plans.nodes(query).size();
  }

  /** Counts one more copy of a source, if the limits allow it. */
  boolean take(LogicalPlan source) {
    int nodes = Plans.nodes(source).size();
    boolean allowed = nodes <= nodesLeft && KeyFilters.depth(source) < MAX_HOPS;
    nodesLeft -= allowed ? nodes : 0;
    return allowed;
  }

  /** Notes that a subquery could collect the keys of a broadcast filter as well. */
  void mayReread(DynamicPruningSubquery filter, LogicalPlan source, Expression key) {
    rereadable.put(filter.exprId(), new Origin(source, key));
  }

  /** A copy for a subquery, which {@link #matching} will put in the original's place too. */
  LogicalPlan share(LogicalPlan source) {
    return shared.computeIfAbsent(source, this::standingAlone);
  }

  /** Spark runs a stage once only if the query and the subquery have the same plan for it. */
  LogicalPlan matching(LogicalPlan plan) {
    LogicalPlan copy = shared.remove(plan);
    if (copy == null) {
      return matched.contains(plan) ? plan : plan.mapChildren(this::matching);
    }
    // Spark keeps the original in place of a copy that equals it.
    Collections.addAll(matched, plan, copy);
    return copy;
  }

  /** Whether a subquery can have the same plan for this part of a source as the query has. */
  boolean canMatch(LogicalPlan part, LogicalPlan source) {
    List<DynamicPruningSubquery> fromOutside = filtersFromOutside(part, part).toList();
    return fromOutside.isEmpty()
        || (fromOutside.stream().allMatch(filter -> rereadable.containsKey(filter.exprId()))
            && !source.exists(
                node ->
                    (matched.contains(node) || shared.containsKey(node))
                        && !node.equals(part)
                        && node.exists(part::equals)));
  }

  /** The filters at and below a node whose broadcast join is not within the plan. */
  private static Stream<DynamicPruningSubquery> filtersFromOutside(
      LogicalPlan node, LogicalPlan plan) {
    return Stream.concat(
        Plans.list(node.children()).stream().flatMap(child -> filtersFromOutside(child, plan)),
        Plans.expressions(node).stream()
            .filter(DynamicPruningSubquery.class::isInstance)
            .map(DynamicPruningSubquery.class::cast)
            .filter(
                filter ->
                    !plan.exists(
                        other -> filter.buildQuery().outputSet().subsetOf(other.outputSet()))));
  }

  /** The plan, with a subquery for each filter whose broadcast join lies outside of it. */
  LogicalPlan standingAlone(LogicalPlan copy) {
    return standingAlone(copy, copy);
  }

  private LogicalPlan standingAlone(LogicalPlan part, LogicalPlan copy) {
    LogicalPlan node = part.mapChildren(child -> standingAlone(child, copy));
    if (node instanceof Filter filter
        && filter.condition() instanceof DynamicPruningSubquery pruning) {
      Origin origin = rereadable.get(pruning.exprId());
      if (origin != null && !copy.exists(other -> other.output().equals(origin.source.output()))) {
        Expression keys = KeyFilters.subquery(pruning.pruningKey(), origin.source, origin.key);
        estimates.register(keys, estimates.of(origin.source));
        return new Filter(keys, filter.child());
      }
    }
    return node;
  }
}

package io.icebergfast.extensions.joins;

import io.icebergfast.extensions.catalyst.Plans;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;

/** Counts the joins and aggregates that a query has more than once, and Spark may run only once. */
final class Twins {
  private final Map<LogicalPlan, Integer> counts = new HashMap<>();
  private final IdentityHashMap<LogicalPlan, LogicalPlan> comparable = new IdentityHashMap<>();

  Twins(LogicalPlan query) {
    count(query);
  }

  private void count(LogicalPlan plan) {
    if (plan instanceof Join || plan instanceof Aggregate) {
      counts.merge(comparable(plan).canonicalized(), 1, Integer::sum);
    }
    Plans.list(plan.children()).forEach(this::count);
    if (!(plan instanceof Filter filter)
        || Plans.conjuncts(filter.condition()).noneMatch(Estimates::isRuntimeFilter)) {
      Plans.list(plan.subqueries()).forEach(this::count);
    }
  }

  int occurrences(LogicalPlan plan) {
    return plan instanceof Join || plan instanceof Aggregate
        ? counts.getOrDefault(comparable(plan).canonicalized(), 1)
        : 1;
  }

  /** Before Spark 4.1, a scan's canonical form keeps the column ids of its relation. */
  private LogicalPlan comparable(LogicalPlan plan) {
    LogicalPlan result = comparable.get(plan);
    if (result == null) {
      result =
          plan instanceof DataSourceV2ScanRelation scan
              ? Plans.copy(scan, DataSourceV2Relation.class, scan.relation().canonicalized())
              : plan.mapChildren(this::comparable);
      comparable.put(plan, result);
    }
    return result;
  }
}

package io.icebergfast.extensions.rules;

import io.icebergfast.catalog.Prefetcher;
import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.spark.FastTable;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import scala.Option;

/**
 * Starts on the manifests of all of a plan's fast scans, which Spark is about to plan one by one.
 * This is all that DataFrames can overlap, since each loads its table when it is made.
 */
public final class PrefetchManifests extends Rule<LogicalPlan> {
  private record Scan(DataSourceV2Relation relation, FastTable table, List<Predicate> filters) {}

  private final SparkSession spark;

  public PrefetchManifests(SparkSession spark) {
    this.spark = spark;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    List<Scan> scans = new ArrayList<>();
    collect(plan, List.of(), scans);
    if (scans.size() > 1) {
      Prefetcher prefetcher = new Prefetcher(spark);
      scans.forEach(
          scan -> prefetcher.manifests(scan.table, scan.relation.options(), scan.filters));
    }
    return plan;
  }

  private static void collect(LogicalPlan plan, List<Predicate> filters, List<Scan> scans) {
    if (plan instanceof DataSourceV2Relation relation
        && relation.table() instanceof FastTable table) {
      scans.add(new Scan(relation, table, filters));
    } else if (plan instanceof Filter filter
        && filter.child() instanceof DataSourceV2Relation below
        && below.table() instanceof FastTable) {
      List<Predicate> pushable =
          Plans.conjuncts(filter.condition())
              .filter(part -> part.deterministic() && !SubqueryExpression.hasSubquery(part))
              .map(Plans::pushable)
              .filter(Option::isDefined)
              .map(Option::get)
              .toList();
      collect(filter.child(), pushable, scans);
    } else if (!(plan instanceof LocalLimit) || plan.collectLeaves().size() > 1) {
      // Under a LIMIT, a scan opens its manifests a few at a time.
      Plans.list(plan.children()).forEach(child -> collect(child, List.of(), scans));
    }
  }
}

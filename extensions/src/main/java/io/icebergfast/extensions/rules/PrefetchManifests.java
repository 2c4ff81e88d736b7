package io.icebergfast.extensions.rules;

import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.plan.Planner;
import io.icebergfast.predicate.Condition;
import io.icebergfast.scan.PredicateTranslator;
import io.icebergfast.spark.FastRuntime;
import io.icebergfast.spark.FastTable;
import io.icebergfast.table.ReadVersion;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.spark.SparkReadOptions;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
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
      scans.forEach(this::prefetch);
    }
    return plan;
  }

  /** Starts on the first manifests that the scan will open. */
  private void prefetch(Scan scan) {
    CaseInsensitiveStringMap options = scan.relation.options();
    CatalogPlugin catalog = scan.table.catalog();
    Settings settings = FastTable.settings(spark, catalog, options);
    if (!settings.get(Options.ENABLED)
        || !settings.get(Options.PREFETCH)
        || options.containsKey(SparkReadOptions.START_SNAPSHOT_ID)) {
      return;
    }
    ReadVersion version = scan.table.versionToRead(options);
    FastRuntime runtime = FastRuntime.get();
    var unused =
        runtime
            .queries()
            .prefetcher(spark)
            .metadata(
                version,
                /* afresh= */ false,
                counters ->
                    new Planner(runtime.pin(version, catalog, settings), null, counters)
                        .warm(
                            Condition.and(
                                scan.filters.stream()
                                    .map(
                                        filter ->
                                            PredicateTranslator.translate(filter, version.schema())
                                                .condition())
                                    .toList()),
                            2 * settings.get(Options.IO_CONCURRENCY)));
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

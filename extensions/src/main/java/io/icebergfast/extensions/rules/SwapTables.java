package io.icebergfast.extensions.rules;

import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import io.icebergfast.config.Warnings;
import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.extensions.catalyst.Relations;
import io.icebergfast.extensions.comet.NativeEngines;
import io.icebergfast.pushdown.ScanRequest.FilterMode;
import io.icebergfast.spark.FastRuntime;
import io.icebergfast.spark.FastTable;
import io.icebergfast.table.ReadVersion;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.QueryPlanningTracker;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationDef;
import org.apache.spark.sql.catalyst.plans.logical.DeleteFromTable;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Subquery;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;
import scala.collection.JavaConverters;

/**
 * Puts our table in place of stock's. It runs directly before pushdown, which is after branches are
 * resolved, tables refreshed and cached plans looked up, all of which need stock's table.
 */
public final class SwapTables extends Rule<LogicalPlan> {

  // Before Spark 4.1, a procedure names the files that it rewrites with this option.
  private static final String STAGED_TASKS = "scan-task-set-id";

  private final SparkSession spark;

  public SwapTables(SparkSession spark) {
    this.spark = spark;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    // Spark optimizes each subquery alone, before it becomes a join.
    return swap(
        plan,
        plan.outputSet(),
        plan instanceof Subquery,
        SwapChangeTargets.plainReadIn(plan).or(SwapChangeTargets.selfReadIn(plan)),
        new Versions());
  }

  /** One version of each table for a plan, however often the plan names it. */
  private static final class Versions {
    private final IdentityHashMap<SparkTable, Map<CaseInsensitiveStringMap, ReadVersion>> chosen =
        new IdentityHashMap<>();

    FastTable choose(FastTable table, CaseInsensitiveStringMap options) {
      return table.at(
          chosen
              .computeIfAbsent(table.stock(), stock -> new HashMap<>())
              .computeIfAbsent(options, table::versionToRead));
    }
  }

  private LogicalPlan swap(
      LogicalPlan plan,
      AttributeSet needed,
      boolean belowJoin,
      Predicate<DataSourceV2Relation> isTarget,
      Versions versions) {
    if (plan instanceof DataSourceV2Relation relation) {
      return isTarget.test(relation)
          ? relation
          : swap(relation, needed, belowJoin ? FilterMode.PARTITIONS : FilterMode.ALL, versions);
    }
    if (plan instanceof DeleteFromTable) {
      // Its child is the table to delete from, and not a read.
      return plan;
    }
    boolean joins =
        belowJoin
            || plan instanceof Join
            || plan instanceof CTERelationDef
            || Plans.list(plan.expressions()).stream()
                .anyMatch(SubqueryExpression::hasInOrCorrelatedExistsSubquery);
    return plan.mapChildren(
        child ->
            swap(
                child,
                plan instanceof Project
                    ? plan.references()
                    : plan instanceof Filter
                        ? needed.$plus$plus(plan.references())
                        : child.outputSet(),
                joins,
                isTarget,
                versions));
  }

  private LogicalPlan swap(
      DataSourceV2Relation relation, AttributeSet needed, FilterMode mode, Versions versions) {
    FastTable fast = fastTable(relation, mode);
    if (fast == null) {
      return relation;
    }
    Settings settings = settings(spark, fast.catalog(), relation);
    boolean byFormat = relation.table() instanceof FastTable;
    if (!byFormat
        && !settings.isSet(Options.ENABLED)
        && NativeEngines.reasonToLeaveToComet(spark, relation, needed) != null) {
      return relation;
    }
    if (byFormat ? settings.get(Options.ENABLED) : isEnabled(spark, settings)) {
      if (!MarkSampledScans.isMarked(relation)) {
        return withTable(relation, versions.choose(fast, relation.options()));
      }
      FastRuntime.get().history().addSampled(spark, settings, fast.stock());
    }
    return byFormat ? withTable(relation, fast.stock()) : relation;
  }

  /** The tables of a query that we would read, with their settings. */
  public static Map<String, Settings> tablesIn(SparkSession spark, LogicalPlan query) {
    Map<String, Settings> tables = new TreeMap<>();
    for (LogicalPlan node : Plans.nodes(query)) {
      FastTable table =
          node instanceof DataSourceV2Relation relation
              ? fastTable(relation, FilterMode.ALL)
              : null;
      Settings settings =
          table == null ? null : settings(spark, table.catalog(), (DataSourceV2Relation) node);
      if (table != null && settings != null && isEnabled(spark, settings)) {
        tables.put(table.name(), settings);
      }
    }
    return tables;
  }

  /** A bad setting must not fail a read that is left to stock. */
  static Settings settings(
      SparkSession spark, CatalogPlugin catalog, DataSourceV2Relation relation) {
    return Settings.resolveLeniently(
        JavaConverters.mapAsJavaMap(spark.sessionState().conf().getAllConfs()),
        catalog.name(),
        relation.options());
  }

  private static LogicalPlan withTable(DataSourceV2Relation relation, Table table) {
    // OpenLineage recognizes a table by the class of its catalog, so the format's proxy must go.
    DataSourceV2Relation named =
        relation.table() instanceof FastTable byFormat
            ? Relations.inCatalog(relation, byFormat.catalog())
            : relation;
    return Relations.copy(named, table, relation.identifier(), relation.options());
  }

  /** Our table for a relation, or null if that is no read of an Iceberg table's rows. */
  private static @Nullable FastTable fastTable(DataSourceV2Relation relation, FilterMode mode) {
    if (relation.table() instanceof FastTable byFormat) {
      return new FastTable(
          byFormat.stock(),
          byFormat.catalog(),
          byFormat.identifier(),
          mode,
          byFormat.catalogNanos());
    } else if (relation.table() instanceof SparkTable stock
        && ReadVersion.holdsRows(stock)
        && !relation.options().containsKey(STAGED_TASKS)
        && relation.catalog().isDefined()) {
      // A relation without a catalog is one that a procedure made.
      return new FastTable(
          stock,
          relation.catalog().get(),
          relation.identifier().isDefined() ? relation.identifier().get() : null,
          mode,
          catalogNanos());
    }
    return null;
  }

  static boolean isEnabled(SparkSession spark, Settings settings) {
    String reason = settings.isSet(Options.ENABLED) ? null : NativeEngines.reasonToStandDown(spark);
    if (reason != null) {
      Warnings.once(
          reason
              + ", so Iceberg reads are left to that engine. Set spark.icebergfast.enabled=true to use iceberg-fast instead.");
    }
    return reason == null && settings.get(Options.ENABLED);
  }

  /** The time that this query has spent resolving its tables, which Spark does not tell apart. */
  private static long catalogNanos() {
    if (QueryPlanningTracker.get().isEmpty()) {
      return 0;
    }
    return JavaConverters.mapAsJavaMap(QueryPlanningTracker.get().get().rules()).entrySet().stream()
        .filter(rule -> rule.getKey().endsWith("ResolveRelations"))
        .mapToLong(rule -> rule.getValue().totalTimeNs())
        .sum();
  }
}

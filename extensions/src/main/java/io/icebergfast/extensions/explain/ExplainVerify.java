package io.icebergfast.extensions.explain;

import io.icebergfast.config.Options;
import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.extensions.catalyst.Relations;
import io.icebergfast.extensions.rules.MarkSampledScans;
import io.icebergfast.metrics.Metric;
import io.icebergfast.report.ScanRecord;
import io.icebergfast.spark.FastRuntime;
import io.icebergfast.spark.FastTable;
import io.icebergfast.table.ReadVersion;
import io.icebergfast.table.StockTables;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.optimizer.ComputeCurrentTime;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationDef;
import org.apache.spark.sql.catalyst.plans.logical.Distinct;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.catalyst.plans.logical.WithCTE;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.apache.spark.storage.StorageLevel;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;

/** EXPLAIN VERIFY: runs a query with and without us, and compares the rows. */
public final class ExplainVerify {
  private static final Logger LOG = LoggerFactory.getLogger(ExplainVerify.class);

  private record Run(JavaRDD<String> rows, long count, long nanos) implements AutoCloseable {
    String summary() {
      return String.format(
          Locale.ROOT,
          "%,d %s in %s",
          count,
          count == 1 ? "row" : "rows",
          Metric.Unit.NANOS.format(nanos));
    }

    @Override
    public void close() {
      rows.unpersist(false);
    }
  }

  private ExplainVerify() {}

  public static String run(SparkSession spark, LogicalPlan query) {
    LogicalPlan pinned = spark.withActive(() -> pin(spark, query));
    List<ScanRecord> scans = new ArrayList<>();
    // Ours goes first, so that it is not the one to gain from a warm JVM.
    try (Run fast =
        FastRuntime.get()
            .history()
            .watch(spark, scans, () -> execute(spark, pinned, "iceberg-fast"))) {
      String head = "iceberg-fast   " + fast.summary() + "\nstock Iceberg  ";
      LogicalPlan byStock = Plans.mapRelations(pinned, ExplainVerify::leaveToStock);
      Run stock;
      try {
        stock = execute(spark, byStock, "stock Iceberg");
      } catch (Exception e) {
        return head
            + "failed: "
            + String.valueOf(e.getMessage()).lines().findFirst().orElse("")
            + "\nVerdict: NOT COMPARED, because stock Iceberg cannot run the query.\n";
      }
      try (stock) {
        RowDifferences differences =
            RowDifferences.between(fast.rows, stock.rows, Determinism.sumsFloats(pinned));
        String doubt =
            Determinism.whyNoSingleAnswer(byStock, window -> hasTies(spark, byStock, window));
        if (doubt == null
            && !differences.isEmpty()
            && differOnlyInPickedZeros(pinned, fast, stock)) {
          doubt = "min() and max() may return either of -0.0 and 0.0";
        }
        return head + stock.summary() + "\n" + verdict(differences, doubt) + coverage(scans);
      }
    }
  }

  private static boolean differOnlyInPickedZeros(LogicalPlan query, Run fast, Run stock) {
    return Determinism.picksFloats(query)
        && RowDifferences.between(
                fast.rows.map(RowText::withUnsignedZeros),
                stock.rows.map(RowText::withUnsignedZeros),
                Determinism.sumsFloats(query))
            .isEmpty();
  }

  /** Only the rows can show that a window's keys are unique. */
  private static boolean hasTies(SparkSession spark, LogicalPlan query, Window window) {
    List<NamedExpression> keys =
        Determinism.valuesOf(window).stream()
            .<NamedExpression>map(key -> Plans.alias(key, "key", NamedExpression.newExprId()))
            .toList();
    LogicalPlan input = new Project(Plans.seq(keys), window.child());
    try {
      long distinctKeys = keys.isEmpty() ? 1 : count(spark, query, new Distinct(input));
      // Rows that are equal in every column can change places unseen.
      return count(spark, query, input) > distinctKeys
          && count(spark, query, new Distinct(window.child())) > distinctKeys;
    } catch (Exception e) {
      // The input of a window in a correlated subquery cannot run alone.
      LOG.debug("Cannot look for ties in a window's order", e);
      return true;
    }
  }

  /** Counts the rows of a part of a query, which may refer to the query's CTEs. */
  private static long count(SparkSession spark, LogicalPlan query, LogicalPlan part) {
    Map<Long, CTERelationDef> ctes = ctesIn(query);
    ctes.keySet().removeAll(ctesIn(part).keySet());
    QueryExecution execution =
        Plans.execution(
            spark,
            ctes.isEmpty() ? part : new WithCTE(part, Plans.seq(List.copyOf(ctes.values()))));
    return Plans.run(execution, "EXPLAIN VERIFY: ties", () -> execution.toRdd().count());
  }

  private static Map<Long, CTERelationDef> ctesIn(LogicalPlan plan) {
    Map<Long, CTERelationDef> ctes = new TreeMap<>();
    for (LogicalPlan node : Plans.nodes(plan)) {
      if (node instanceof CTERelationDef cte) {
        ctes.put(cte.id(), cte);
      }
    }
    return ctes;
  }

  /** Pins snapshots and the clock. Spark neither reloads nor caches a nameless relation. */
  private static LogicalPlan pin(SparkSession spark, LogicalPlan query) {
    LogicalPlan current = Relations.current(Plans.execution(spark, query));
    return ComputeCurrentTime.apply(
        Plans.mapRelations(
            current,
            relation ->
                Relations.copy(
                    relation, frozen(relation.table()), Option.empty(), relation.options())));
  }

  private static Table frozen(Table table) {
    if (table instanceof FastTable fast) {
      return new FastTable(
          StockTables.frozen(fast.stock()),
          fast.catalog(),
          fast.identifier(),
          fast.request().mode(),
          fast.catalogNanos());
    }
    return table instanceof SparkTable stock && ReadVersion.holdsRows(stock)
        ? StockTables.frozen(stock)
        : table;
  }

  private static DataSourceV2Relation leaveToStock(DataSourceV2Relation relation) {
    if (!(relation.table() instanceof SparkTable || relation.table() instanceof FastTable)) {
      return relation;
    }
    Map<String, String> options = new HashMap<>(relation.options());
    options.put(Options.ENABLED.key(), "false");
    return Relations.copy(
        relation, relation.table(), relation.identifier(), new CaseInsensitiveStringMap(options));
  }

  private static Run execute(SparkSession spark, LogicalPlan plan, String name) {
    long start = System.nanoTime();
    QueryExecution execution = Plans.execution(spark, plan);
    StructType schema = plan.schema();
    return Plans.run(
        execution,
        "EXPLAIN VERIFY: " + name,
        () -> {
          JavaRDD<String> rows =
              execution
                  .toRdd()
                  .toJavaRDD()
                  .map(row -> RowText.of(row, schema))
                  .persist(StorageLevel.DISK_ONLY());
          try {
            return new Run(rows, rows.count(), System.nanoTime() - start);
          } catch (Exception e) {
            rows.unpersist(false);
            throw e;
          }
        });
  }

  private static String verdict(RowDifferences differences, @Nullable String doubt) {
    if (differences.isEmpty()) {
      return "Verdict: SAME rows as stock Iceberg"
          + (differences.rounded()
              ? ", but for the rounding of floating-point sums, which depends on their order.\n"
              : ".\n")
          + (doubt == null
              ? ""
              : "Note: the query has no single answer, because "
                  + doubt
                  + ". Another run may differ.\n");
    }
    return (doubt == null
            ? "Verdict: DIFFERENT rows from stock Iceberg.\n"
            : "Verdict: INCONCLUSIVE. The rows differ, but the query has no single answer, because "
                + doubt
                + ".\n")
        + differences.describe();
  }

  private static String coverage(List<ScanRecord> scans) {
    if (scans.isEmpty()) {
      return "Note: no scan ran through iceberg-fast, so this says nothing about it.\n";
    }
    return scans.stream()
        .filter(scan -> scan.fallback() != null || scan.isSampled())
        .map(
            scan ->
                "Note: "
                    + scan.table()
                    + (scan.isSampled()
                        ? " was left to stock Iceberg, because " + MarkSampledScans.REASON
                        : " fell back to stock Iceberg, because " + scan.fallback())
                    + ".\n")
        .distinct()
        .collect(Collectors.joining());
  }
}

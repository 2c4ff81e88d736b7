package io.icebergfast.extensions.explain;

import static java.util.Objects.requireNonNull;

import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.extensions.rules.VectorizeAggregates;
import io.icebergfast.extensions.vectorized.VectorAggregateExec;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.report.ScanRecord;
import io.icebergfast.scan.FastScan;
import io.icebergfast.spark.FastRuntime;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.BloomFilterMightContain;
import org.apache.spark.sql.catalyst.expressions.DynamicPruning;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import scala.Option;

/** EXPLAIN ANALYZE: runs a query, and reports on its scans. */
public final class ExplainAnalyze {
  private ExplainAnalyze() {}

  public static String run(SparkSession spark, LogicalPlan query) {
    return run(spark, Plans.execution(spark, query), System.nanoTime());
  }

  static String run(SparkSession spark, QueryExecution execution, long start) {
    List<ScanRecord> scans = new ArrayList<>();
    long rows =
        FastRuntime.get()
            .history()
            .watch(
                spark,
                scans,
                () -> Plans.run(execution, "EXPLAIN ANALYZE", () -> execution.toRdd().count()));
    StringBuilder text =
        new StringBuilder(
            String.format(
                Locale.ROOT,
                "The query returned %,d %s in %s.\n",
                rows,
                rows == 1 ? "row" : "rows",
                Metric.Unit.NANOS.format(System.nanoTime() - start)));
    IdentityHashMap<Counters, List<String>> unpushed = unpushedFilters(execution.optimizedPlan());
    IdentityHashMap<Counters, String> aggregates = aggregates(execution.executedPlan());
    IdentityHashMap<Counters, String> comet =
        CometReport.ofFastScans(spark, execution.executedPlan());
    IdentityHashMap<Counters, List<String>> joinKeys = new IdentityHashMap<>();
    for (LogicalPlan node : Plans.nodes(execution.optimizedPlan())) {
      if (node instanceof DataSourceV2ScanRelation relation
          && relation.scan() instanceof FastScan scan) {
        joinKeys.put(scan.record().driver(), scan.describeJoinKeys());
      }
    }
    scans.forEach(
        scan ->
            text.append('\n')
                .append(
                    ScanReportText.of(
                        scan,
                        unpushed.getOrDefault(scan.driver(), List.of()),
                        aggregates.getOrDefault(scan.driver(), ""),
                        comet.getOrDefault(scan.driver(), ""),
                        joinKeys.getOrDefault(scan.driver(), List.of()))));
    String leftToComet = CometReport.ofOtherScans(spark, execution.optimizedPlan());
    text.append(leftToComet);
    scans.stream()
        .max(Comparator.comparingLong(ScanRecord::cost))
        .map(ScanReportText::advice)
        .ifPresent(text::append);
    if (scans.isEmpty() && leftToComet.isEmpty()) {
      text.append(
          "No scan ran through iceberg-fast: the query reads no Iceberg table, or only cached data or metadata tables, or iceberg-fast is switched off.\n");
    }
    return text.toString();
  }

  /** What became of the partial aggregate above each scan. */
  private static IdentityHashMap<Counters, String> aggregates(SparkPlan executed) {
    IdentityHashMap<Counters, String> aggregates = new IdentityHashMap<>();
    for (SparkPlan node : Plans.nodes(executed)) {
      SparkPlan leaf = node instanceof VectorAggregateExec ? node.children().head() : node;
      if (!(leaf instanceof BatchScanExec exec) || !(exec.scan() instanceof FastScan scan)) {
        continue;
      }
      if (node instanceof VectorAggregateExec aggregate) {
        aggregates.put(scan.record().driver(), describe(aggregate));
      } else if (node.getTagValue(VectorizeAggregates.OBSTACLE).isDefined()) {
        aggregates.put(
            scan.record().driver(),
            "left to Spark, because " + node.getTagValue(VectorizeAggregates.OBSTACLE).get());
      }
    }
    return aggregates;
  }

  private static String describe(VectorAggregateExec aggregate) {
    String counts =
        String.format(
            Locale.ROOT,
            "on columns: rows in %,d, groups out %,d",
            aggregate.rowsIn(),
            aggregate.rowsOut());
    return aggregate.rowsPassedThrough() == 0
        ? counts
        : String.format(
            Locale.ROOT,
            "%s; %,d rows with nearly unique keys passed straight through",
            counts,
            aggregate.rowsPassedThrough());
  }

  /** The filters above each scan that did not narrow it, found in the optimized plan. */
  private static IdentityHashMap<Counters, List<String>> unpushedFilters(LogicalPlan optimized) {
    IdentityHashMap<Counters, List<String>> unpushed = new IdentityHashMap<>();
    for (LogicalPlan node : Plans.nodes(optimized)) {
      if (node instanceof Filter filter
          && filter.child() instanceof DataSourceV2ScanRelation relation
          && relation.scan() instanceof FastScan scan) {
        unpushed.put(
            scan.record().driver(),
            Plans.conjuncts(filter.condition())
                .filter(part -> isUnpushed(part, scan))
                .map(Plans::text)
                .toList());
      }
    }
    return unpushed;
  }

  private static boolean isUnpushed(Expression filter, FastScan scan) {
    // Spark adds these itself.
    if (filter instanceof IsNotNull
        || filter instanceof DynamicPruning
        || filter instanceof BloomFilterMightContain
        || requireNonNull(scan.record().pushdown()).pushed().contains(Plans.text(filter))) {
      return false;
    }
    Option<Predicate> predicate = Plans.pushable(filter);
    return predicate.isEmpty() || !scan.isNarrowedBy(predicate.get());
  }
}

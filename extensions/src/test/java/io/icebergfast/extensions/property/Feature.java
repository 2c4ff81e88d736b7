package io.icebergfast.extensions.property;

import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.extensions.comet.Comet;
import io.icebergfast.extensions.joins.JoinShuffles;
import io.icebergfast.extensions.vectorized.VectorAggregateExec;
import io.icebergfast.scan.FastScan;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionOperation;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.WholeStageCodegenExec;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.apache.spark.sql.execution.exchange.Exchange;
import org.apache.spark.sql.execution.exchange.ReusedExchangeExec;
import org.apache.spark.sql.execution.joins.ShuffledJoin;
import org.apache.spark.sql.internal.SQLConf;

/** What a share of the queries must reach. It is judged by what ran, and not by what was drawn. */
enum Feature {
  SPARKS_DEFAULTS(60, "queries with adaptive execution and code generation on"),
  // Spark adapts only a plan that has an exchange or a subquery.
  ADAPTIVE_COMPILED_PLAN(25, "adaptive plans with generated code"),
  INLINED_CTE(1, "CTEs used twice and inlined"),
  SHARED_CTE(2, "CTEs used twice and not inlined"),
  MISSING_GROUP_COUNTED(1.5, "correlated counts with a missing group"),
  MISSING_GROUP_AGGREGATED(1, "other correlated aggregates with a missing group"),
  STORAGE_PARTITIONED_JOIN(1.5, "storage-partitioned joins"),
  VECTORIZED_AGGREGATE(15, "partial aggregates on columns"),
  VECTORIZED_EXPRESSIONS(5, "aggregates of drawn expressions on columns"),
  KEYS_IN_A_CHAIN(1, "chains of joins in which a scan got keys"),
  KEYS_ON_ROWS(1, "joins whose keys removed rows"),
  // Only CometTablesTest has it loaded.
  UNDER_COMET(0, "plans in which Comet takes a scan's rows"),
  NEGATIVE_ZERO(1, "answers that hold -0.0");

  private final double leastPercent;
  private final String description;

  Feature(double leastPercent, String description) {
    this.leastPercent = leastPercent;
    this.description = description;
  }

  double leastPercent() {
    return leastPercent;
  }

  String description() {
    return description;
  }

  /** The features of a query that has just returned these rows. */
  static List<Feature> reachedBy(Shape shape, QueryExecution query, List<String> rows) {
    return Stream.of(values()).filter(feature -> feature.holds(shape, query, rows)).toList();
  }

  private boolean holds(Shape shape, QueryExecution query, List<String> rows) {
    SQLConf conf = query.sparkSession().sessionState().conf();
    SparkPlan plan = query.executedPlan();
    return switch (this) {
      case SPARKS_DEFAULTS ->
          conf.adaptiveExecutionEnabled()
              && conf.wholeStageEnabled()
              && conf.getConfString("spark.sql.codegen.factoryMode").equals("FALLBACK");
      case ADAPTIVE_COMPILED_PLAN ->
          plan instanceof AdaptiveSparkPlanExec
              && nodes(plan).anyMatch(WholeStageCodegenExec.class::isInstance);
      case INLINED_CTE -> shape == Shape.CTE_USED_TWICE && !sharesCte(query);
      case SHARED_CTE -> shape == Shape.CTE_USED_TWICE && sharesCte(query);
      case MISSING_GROUP_COUNTED ->
          shape == Shape.CORRELATED_COUNT && rows.stream().anyMatch(row -> row.endsWith(", 0}"));
      case MISSING_GROUP_AGGREGATED ->
          shape == Shape.CORRELATED
              && rows.stream().anyMatch(row -> row.endsWith(", null}") || row.endsWith(", -1}"));
      case STORAGE_PARTITIONED_JOIN -> nodes(plan).anyMatch(Feature::isStoragePartitionedJoin);
      case VECTORIZED_AGGREGATE -> nodes(plan).anyMatch(VectorAggregateExec.class::isInstance);
      case VECTORIZED_EXPRESSIONS ->
          shape == Shape.EXPRESSIONS && VECTORIZED_AGGREGATE.holds(shape, query, rows);
      case KEYS_IN_A_CHAIN ->
          shape == Shape.JOIN_CHAIN
              && joinKeys(query).anyMatch(note -> note.matches(".*: [\\d,]+ keys.*"));
      case KEYS_ON_ROWS -> joinKeys(query).anyMatch(note -> note.matches(".* removed [1-9].*"));
      case UNDER_COMET -> nodes(plan).anyMatch(Comet::isBridge);
      case NEGATIVE_ZERO -> rows.stream().anyMatch(row -> row.matches("(?s).*-0\\.0[,}\\]].*"));
    };
  }

  private static Stream<String> joinKeys(QueryExecution query) {
    return Plans.nodes(query.optimizedPlan()).stream()
        .flatMap(
            node ->
                node instanceof DataSourceV2ScanRelation relation
                        && relation.scan() instanceof FastScan scan
                    ? scan.describeJoinKeys().stream()
                    : Stream.empty());
  }

  /** Spark shares a CTE through a shuffle, and no drawn query asks for one itself. */
  private static boolean sharesCte(QueryExecution query) {
    return Plans.nodes(query.optimizedPlan()).stream()
        .anyMatch(node -> node instanceof RepartitionOperation && !JoinShuffles.isForKeys(node));
  }

  private static boolean isStoragePartitionedJoin(SparkPlan join) {
    return join instanceof ShuffledJoin
        && nodes(join)
            .noneMatch(node -> node instanceof Exchange || node instanceof ReusedExchangeExec)
        && nodes(join)
            .anyMatch(
                node ->
                    node instanceof BatchScanExec scan
                        && scan.keyGroupedPartitioning().isDefined());
  }

  private static Stream<SparkPlan> nodes(SparkPlan plan) {
    return Plans.nodes(plan).stream();
  }
}

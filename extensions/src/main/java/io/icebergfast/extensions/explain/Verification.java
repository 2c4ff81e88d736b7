package io.icebergfast.extensions.explain;

import io.icebergfast.config.Options;
import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.extensions.catalyst.Relations;
import io.icebergfast.metrics.Metric;
import io.icebergfast.spark.FastTable;
import io.icebergfast.table.ReadVersion;
import io.icebergfast.table.StockTables;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.XXH64;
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
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;

/** Runs one query with and without us, on the same snapshots and with the same clock. */
final class Verification {
  private static final Logger LOG = LoggerFactory.getLogger(Verification.class);
  private static final String FAST = "iceberg-fast";
  private static final String STOCK = "stock Iceberg";

  /** The rows of one run, on the executors' disks. */
  record Run(JavaRDD<String> rows, long count, long nanos) implements AutoCloseable {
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

  /**
   * How two runs compare.
   *
   * @param doubt why two correct runs may differ, or null
   */
  record Comparison(RowDifferences differences, @Nullable String doubt) {}

  private final SparkSession spark;
  private final LogicalPlan pinned;
  private final LogicalPlan byStock;

  Verification(SparkSession spark, LogicalPlan query) {
    this.spark = spark;
    this.pinned = spark.withActive(() -> pin(spark, query));
    this.byStock = Plans.mapRelations(pinned, Verification::leaveToStock);
  }

  Run runFast() {
    return execute(spark, pinned, FAST);
  }

  Run runStock() {
    return execute(spark, byStock, STOCK);
  }

  /**
   * A proof that the rows are the same, which neither stores nor shuffles them. False proves
   * nothing.
   */
  boolean checksumsAgree() {
    return !Determinism.sumsFloats(pinned) && checksum(pinned, FAST) == checksum(byStock, STOCK);
  }

  private long checksum(LogicalPlan plan, String name) {
    QueryExecution execution = Plans.execution(spark, plan);
    return Plans.run(
        execution,
        "Verify: checksum by " + name,
        () ->
            texts(execution)
                .map(row -> XXH64.hashUTF8String(UTF8String.fromString(row), 0))
                .fold(0L, Long::sum));
  }

  Comparison compare(Run fast, Run stock) {
    RowDifferences differences = between(fast, stock);
    String doubt =
        Determinism.whyNoSingleAnswer(byStock, window -> hasTies(spark, byStock, window));
    if (doubt != null || differences.isEmpty()) {
      return new Comparison(differences, doubt);
    } else if (differOnlyInPickedZeros(pinned, fast, stock)) {
      return new Comparison(differences, "min() and max() may return either of -0.0 and 0.0");
    }
    // Only Iceberg's tables can be pinned, and a database may have changed between the runs.
    try (Run again = runStock()) {
      return new Comparison(
          differences,
          between(stock, again).isEmpty() ? null : "two runs of stock Iceberg differ too");
    }
  }

  private RowDifferences between(Run first, Run second) {
    return RowDifferences.between(first.rows, second.rows, Determinism.sumsFloats(pinned));
  }

  private static JavaRDD<String> texts(QueryExecution execution) {
    StructType schema = execution.analyzed().schema();
    return execution.toRdd().toJavaRDD().map(row -> RowText.of(row, schema));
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
    return Plans.run(execution, "Verify: ties", () -> execution.toRdd().count());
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

    return Plans.run(
        execution,
        "Verify: " + name,
        () -> {
          JavaRDD<String> rows = texts(execution).persist(StorageLevel.DISK_ONLY());
          try {
            return new Run(rows, rows.count(), System.nanoTime() - start);
          } catch (Exception e) {
            rows.unpersist(false);
            throw e;
          }
        });
  }
}

package io.icebergfast.benchmarks;

import static io.icebergfast.benchmarks.tables.BenchmarkTable.LINEITEM;
import static io.icebergfast.benchmarks.tables.BenchmarkTable.MANY;
import static io.icebergfast.benchmarks.tables.BenchmarkTable.ORDERS;
import static io.icebergfast.benchmarks.tables.BenchmarkTable.SMALL;
import static io.icebergfast.benchmarks.tables.BenchmarkTable.UPSERTS;
import static io.icebergfast.benchmarks.tables.BenchmarkTable.VECTORS;
import static io.icebergfast.testkit.Delays.CLOUD;
import static io.icebergfast.testkit.Delays.NONE;

import io.icebergfast.benchmarks.Workload.Start;
import io.icebergfast.benchmarks.tables.BenchmarkTable;
import io.icebergfast.testkit.Delays;
import io.icebergfast.testkit.Fault;
import io.icebergfast.testkit.Kind;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Every workload, with its target. */
final class Workloads {
  static final Query SMALL_FILES =
      Query.of(
          "small-files", SMALL, run -> "SELECT service, sum(status) FROM small GROUP BY service");

  // TPC-H gives no orders to a customer whose key is a multiple of three.
  private static final Query JOIN_PRUNE =
      new Query(
          "join-prune",
          Set.of(LINEITEM, ORDERS),
          run ->
              "SELECT sum(l_extendedprice) FROM lineitem JOIN orders ON l_orderkey = o_orderkey WHERE o_custkey = "
                  + (1 + 3 * ((run + 1) * 7_919 % 50_000)),
          Comparison.EXACT);

  // Away from both ends, where some manifests' bounds would exclude the shard.
  private static final Query ONE_SHARD =
      Query.of(
          "plan-200k",
          MANY,
          run ->
              "SELECT sum(c3) FROM many WHERE shard = "
                  + (1_000 + (run + 1) * 37_123 % (BenchmarkTable.SHARDS - 2_000)));

  private static final Query EIGHT_COUNTS =
      new Query(
          "eight-tables",
          BenchmarkTable.tpch(),
          run ->
              BenchmarkTable.tpch().stream()
                  .map(table -> "SELECT count(*) FROM " + table.tableName())
                  .collect(Collectors.joining(" UNION ALL ")),
          Comparison.EXACT);

  private static final String MERGE = "MERGE INTO %s t USING %s s ON t.id = s.id";
  private static final String UPDATE = " WHEN MATCHED THEN UPDATE SET *";
  private static final String INSERT = " WHEN NOT MATCHED THEN INSERT *";

  static final Query MERGE_DELTAS =
      Query.change("merge-deltas", BenchmarkTable.ACCOUNTS_MOR, MERGE + UPDATE + INSERT);

  static final List<Workload> ALL =
      List.of(
          warm(10, CLOUD, LogQueries.HOUR_LABEL),
          warm(0, CLOUD, LogQueries.WHOLE_DAY),
          warm(15, CLOUD, LogQueries.needle(BenchmarkTable.LOG_ROWS)),
          warm(40, CLOUD, LogQueries.LATEST_100),
          warm(12, CLOUD, LogQueries.FUNCTION_FILTER),
          warm(12, CLOUD, LogQueries.COUNT_BY_DAY),
          warm(6, CLOUD, JOIN_PRUNE),
          warm(12, CLOUD, SMALL_FILES),
          new Workload(
              "stalled-files",
              0,
              CLOUD,
              Start.WARM,
              List.of(SMALL_FILES),
              List.of(
                  Fault.stall(Duration.ofSeconds(2))
                      .on(Kind.DATA_FILE, Kind.MANIFEST, Kind.MANIFEST_LIST)
                      .share(0.02, 1)),
              Map.of()),
          warm(25, CLOUD, ONE_SHARD),
          warm(
              45,
              CLOUD,
              new Query(
                  "limit-200k",
                  Set.of(MANY),
                  run -> "SELECT c1, c2 FROM many LIMIT 10",
                  Comparison.COUNT)),
          warm(40, CLOUD, Query.of("count-200k", MANY, run -> "SELECT count(*) FROM many")),
          new Workload("cold-200k", 3.5, CLOUD, Start.NEW_JVM, List.of(ONE_SHARD)),
          new Workload("restart-200k", 8, CLOUD, Start.RESTARTED_JVM, List.of(ONE_SHARD)),
          new Workload("eight-tables", 6, CLOUD, Start.NEW_CATALOG, List.of(EIGHT_COUNTS)),
          new Workload(
              "slow-catalog",
              7.5,
              CLOUD.withCatalog(Duration.ofMillis(1_500)),
              Start.NEW_CATALOG,
              List.of(EIGHT_COUNTS)),
          warm(
              10,
              CLOUD,
              Query.of(
                  "upserts",
                  UPSERTS,
                  run -> "SELECT region, sum(amount) FROM upserts GROUP BY region")),
          warm(6, CLOUD, Query.of("count-vectors", VECTORS, run -> "SELECT count(*) FROM vectors")),
          warm(4, CLOUD, LogQueries.SCAN_CLOUD),
          // S3's 5,500 GETs a second, shared among 1,000 cores, leave our two cores 11.
          new Workload(
              "scan-throttled",
              0,
              CLOUD,
              Start.WARM,
              List.of(LogQueries.SCAN_THROTTLED),
              List.of(Fault.rateLimit(11).on(Kind.DATA_FILE, Kind.MANIFEST, Kind.MANIFEST_LIST)),
              Map.of()),
          warm(4, NONE, LogQueries.SCAN_FLAT),
          // Manifests answer four of scan-flat's five aggregates. Here every column is decoded.
          new Workload(
              "scan-flat-rows",
              3,
              NONE,
              Start.WARM,
              List.of(LogQueries.SCAN_FLAT),
              List.of(),
              Map.of("spark.icebergfast.plan.aggregates", "false")),
          warm(5, NONE, LogQueries.SCAN_NESTED),
          new Workload("tpch-cloud", 2.2, CLOUD, Start.WARM, TpchQueries.all()),
          new Workload("tpch-local", 1.8, NONE, Start.WARM, TpchQueries.all()),
          new Workload("tpcds", 2.2, CLOUD, Start.WARM, TpcdsQueries.all()),
          new Workload("dashboard", 4, CLOUD, Start.WARM, DashboardQueries.all()),
          warm(
              2,
              CLOUD,
              Query.change("merge-rewrite", BenchmarkTable.ACCOUNTS_COW, MERGE + UPDATE + INSERT)),
          warm(4, CLOUD, MERGE_DELTAS),
          warm(
              4,
              CLOUD,
              Query.change(
                  "delete-keys",
                  BenchmarkTable.ACCOUNTS_MOR,
                  "DELETE FROM %s WHERE id IN (SELECT id FROM %s)")),
          warm(3, CLOUD, Query.change("insert-new", BenchmarkTable.ACCOUNTS_MOR, MERGE + INSERT)),
          warm(
              0.91,
              CLOUD,
              Query.change(
                  "merge-spread",
                  BenchmarkTable.ACCOUNTS_MOR,
                  "MERGE INTO %s t USING (SELECT amount * 2130 id, region, amount, note FROM %s) s ON t.id = s.id"
                      + UPDATE
                      + INSERT)),
          warm(
              0.91,
              CLOUD,
              new Query(
                  "merge-large",
                  Set.of(BenchmarkTable.ACCOUNTS_MOR, BenchmarkTable.ACCOUNTS_COW),
                  run ->
                      MERGE.formatted("accounts_mor", "accounts_cow")
                          + " WHEN MATCHED AND s.id % 1000 = "
                          + run
                          + " THEN UPDATE SET amount = 0"
                          + INSERT,
                  Comparison.EXACT,
                  BenchmarkTable.ACCOUNTS_MOR)));

  private Workloads() {}

  /** One pass of {@code tpcds} takes minutes, and its 103 queries even out each other's noise. */
  static int defaultRuns(Workload workload) {
    return workload.name().equals("tpcds") ? 1 : 3;
  }

  static Workload warm(double target, Delays delays, Query query) {
    return new Workload(query.name(), target, delays, Start.WARM, List.of(query));
  }
}

package io.icebergfast.benchmarks;

import io.icebergfast.benchmarks.Workload.Start;
import io.icebergfast.benchmarks.tables.BenchmarkTable;
import io.icebergfast.testkit.Delays;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Workloads that probe our limits and not stock's speed. They run only when they are named. */
final class ScaleWorkloads {
  static final Workload MAX_200K =
      Workloads.warm(
          0,
          Delays.CLOUD,
          Query.of("max-200k", BenchmarkTable.MANY, run -> "SELECT max(c1) FROM many"));

  static final Workload COLD_2M =
      new Workload(
          "cold-2m",
          0,
          Delays.CLOUD,
          Start.NEW_JVM,
          List.of(
              Query.of(
                  "cold-2m",
                  BenchmarkTable.ENTRIES,
                  run -> "SELECT sum(c3) FROM entries WHERE shard = " + storedShard(run))));

  static final Workload FIRST_JOIN =
      new Workload(
          "first-join",
          0,
          Delays.CLOUD.withCatalog(Duration.ofMillis(1_500)),
          Start.NEW_CATALOG,
          List.of(
              new Query(
                  "first-join",
                  Set.of(BenchmarkTable.SUPPLIER, BenchmarkTable.NATION, BenchmarkTable.REGION),
                  run ->
                      "SELECT count(*) FROM supplier JOIN nation ON s_nationkey = n_nationkey JOIN region ON n_regionkey = r_regionkey WHERE r_regionkey = "
                          + run % 5,
                  Comparison.EXACT)));

  private static final Workload TPCH_X5 =
      new Workload(
          "tpch-local-x5",
          1.8,
          Delays.NONE,
          Start.WARM,
          TpchQueries.all().stream()
              .map(
                  query ->
                      new Query(
                          query.name(),
                          Set.of(BenchmarkTable.TPCH_X5),
                          query.sql(),
                          query.comparison()))
              .toList());

  private static final Query UNIQUE_KEYS =
      Query.of(
          "unique-keys",
          BenchmarkTable.LOGS,
          run ->
              "SELECT count(*), max(total) FROM (SELECT sum(status) total FROM logs GROUP BY trace_id)");

  private static final Query THOUSAND_SUMS =
      Query.of(
          "thousand-sums",
          BenchmarkTable.SMALL,
          run ->
              IntStream.range(0, 1_000)
                  .mapToObj(step -> "sum(status + " + step + ")")
                  .collect(Collectors.joining(", ", "SELECT host, ", " FROM small GROUP BY 1")));

  private static final Workload OUTSIZED =
      new Workload(
          "outsized",
          0,
          Delays.CLOUD,
          Start.WARM,
          List.of(
              outsized("columns", "*"),
              outsized("pages", "*"),
              outsized("avro_rows", "*"),
              outsized("row_group", "ts, service, trace_id, span_id, status, duration_ms, message"),
              outsized("row_deletes", "*"),
              outsized("key_deletes", "*")),
          List.of(),
          // The fast scan hands Avro files to stock's reader.
          Map.of("spark.icebergfast.fallback", "allow"));

  static final List<Workload> ALL =
      List.of(
          MAX_200K,
          COLD_2M,
          FIRST_JOIN,
          TPCH_X5,
          OUTSIZED,
          Workloads.warm(0, Delays.NONE, UNIQUE_KEYS),
          Workloads.warm(0, Delays.NONE, THOUSAND_SUMS),
          tenfold(Delays.CLOUD, LogQueries.HOUR_LABEL),
          tenfold(Delays.CLOUD, LogQueries.LATEST_100),
          tenfold(Delays.NONE, LogQueries.SCAN_FLAT));

  private ScaleWorkloads() {}

  private static Query outsized(String table, String columns) {
    return new Query(
        table,
        Set.of(BenchmarkTable.OUTSIZED),
        run -> "SELECT count(*), bit_xor(xxhash64(%s)) FROM %s".formatted(columns, table),
        Comparison.EXACT);
  }

  private static Workload tenfold(Delays delays, Query query) {
    return Workloads.warm(
        0,
        delays,
        new Query(
            query.name() + "-x10",
            Set.of(BenchmarkTable.LOGS, BenchmarkTable.LOGS_X10),
            run -> query.sql().apply(run).replace("FROM logs", "FROM logs_x10"),
            Comparison.EXACT));
  }

  /** Away from both ends, where some manifests' bounds would exclude the shard. */
  private static int storedShard(int run) {
    return (10 + (run + 1) * 371 % 1_980) * BenchmarkTable.STORED_SHARD_STEP;
  }
}

package io.icebergfast.benchmarks;

import io.icebergfast.benchmarks.Workload.Start;
import io.icebergfast.benchmarks.tables.BenchmarkTable;
import io.icebergfast.testkit.Delays;
import java.time.Duration;
import java.util.List;
import java.util.Set;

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

  static final List<Workload> ALL =
      List.of(
          MAX_200K,
          COLD_2M,
          FIRST_JOIN,
          tenfold(Delays.CLOUD, LogQueries.HOUR_LABEL),
          tenfold(Delays.CLOUD, LogQueries.LATEST_100),
          tenfold(Delays.NONE, LogQueries.SCAN_FLAT));

  private ScaleWorkloads() {}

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

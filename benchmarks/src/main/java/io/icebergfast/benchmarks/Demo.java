package io.icebergfast.benchmarks;

import io.icebergfast.benchmarks.tables.BenchmarkTable;
import io.icebergfast.testkit.Delays;
import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.Lake;
import io.icebergfast.testkit.SampleTables;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** A short tour: a small table, a few queries through both formats, and an EXPLAIN ANALYZE. */
public final class Demo {
  private static final long ROWS = 2_000_000;
  private static final List<Query> QUERIES =
      List.of(LogQueries.HOUR_LABEL, LogQueries.needle(ROWS), LogQueries.SCAN_CLOUD);

  private Demo() {}

  public static void main(String[] arguments) {
    Path directory = Directories.temporary("iceberg-fast-demo");
    Path jar = Build.CURRENT.jar();
    String table = BenchmarkTable.LOGS.fullName();
    System.out.println("Starting a local S3 server and REST catalog ...");
    try (Lake lake = Lake.start(directory)) {
      System.out.printf(
          Locale.ROOT, "Writing %,d rows to %s with stock Iceberg ...%n", ROWS, table);
      try (SparkJvm writer = new SparkJvm(Contender.stock(), lake, directory)) {
        writer.run(spark -> SampleTables.logs(spark, table, ROWS));
      }
      compare(lake, directory, jar);
      explain(lake, directory, jar);
    }
  }

  private static void compare(Lake lake, Path directory, Path jar) {
    System.out.printf(
        "%nWith a cloud's delays (S3: %d ms and %d MB/s a connection; catalog: %d ms), through each format:%n",
        Delays.CLOUD.s3().toMillis(),
        Delays.CLOUD.bytesPerSecond() / 1_000_000,
        Delays.CLOUD.catalog().toMillis());
    QUERIES.forEach(query -> System.out.printf("  %-11s %s%n", query.name(), query.sql().apply(1)));
    System.out.printf("%nSeconds for a warm-up and three runs:%n");
    Report report = new Report();
    for (Contender contender : List.of(through("iceberg", jar), through("iceberg-fast", jar))) {
      try (Runner runner = new Runner(contender, lake, directory)) {
        for (Query query : QUERIES) {
          Workload workload = Workloads.warm(0, Delays.CLOUD, query);
          report.add(workload, runner.run(workload, 1, 3));
        }
      }
    }
    System.out.println();
    report.print(System.out);
    if (!report.rowsAgree()) {
      throw new IllegalStateException("The two formats returned different rows.");
    }
    System.out.printf("%nBoth formats returned the same rows.%n");
  }

  private static Contender through(String format, Path jar) {
    return new Contender(format, List.of(jar), format, Map.of(), List.of());
  }

  private static void explain(Lake lake, Path directory, Path jar) {
    String sql =
        "EXPLAIN ANALYZE "
            + LogQueries.HOUR_LABEL
                .sql()
                .apply(1)
                .replace("FROM logs", "FROM " + BenchmarkTable.LOGS.fullName());
    System.out.printf(
        "%nWith the extension, plain SQL takes the same path, and can say what it skipped:%n%n%s%n%n",
        sql);
    try (SparkJvm jvm = new SparkJvm(Contender.fast(jar), lake, directory)) {
      System.out.println(jvm.call(String.class, spark -> spark.sql(sql).first().getString(0)));
    }
  }
}

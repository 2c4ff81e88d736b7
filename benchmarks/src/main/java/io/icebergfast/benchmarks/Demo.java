package io.icebergfast.benchmarks;

import io.icebergfast.benchmarks.tables.BenchmarkTable;
import io.icebergfast.testkit.Bucket;
import io.icebergfast.testkit.Delays;
import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.Lake;
import java.nio.file.Path;
import java.util.List;

/**
 * A short tour on small tables: one query of each kind, by stock Iceberg, by us, and by us with
 * Comet.
 */
public final class Demo {
  private static final double SCALE = 0.125;
  private static final List<Query> QUERIES =
      List.of(
          LogQueries.needle((long) (BenchmarkTable.LOG_ROWS * SCALE)),
          DashboardQueries.all().get(0),
          TpchQueries.all().get(11),
          Workloads.MERGE_DELTAS);

  private Demo() {}

  public static void main(String[] arguments) {
    Path directory = Directories.temporary("iceberg-fast-demo");
    String folder = directory.toString();
    Contender fast = Contender.fast(Build.CURRENT.jar());
    Report report = new Report();
    String explained = "";
    System.out.println(
        "Starting a local S3 server and REST catalog, and writing tables with stock Iceberg ...");
    try (Lake lake = Lake.start(directory)) {
      try (SparkJvm writer = new SparkJvm(Contender.stock(), lake, directory)) {
        QUERIES.stream()
            .flatMap(query -> query.tables().stream())
            .distinct()
            .forEach(
                table ->
                    writer.run(spark -> table.write(spark, new Bucket(Path.of(folder)), SCALE)));
      }
      System.out.printf(
          """

          needle        finds one row of the logs by an unsorted key
          d1            is a dashboard's aggregate of all the logs
          q12           is a join from TPC-H
          merge-deltas  upserts a batch into a merge-on-read table

          "stock" is Iceberg alone, "fast" adds iceberg-fast, and "both" adds DataFusion Comet too.
          Seconds for a first run and three more, with a cloud's delays (S3: %d ms and %d MB/s a connection; catalog: %d ms):
          """,
          Delays.CLOUD.s3().toMillis(),
          Delays.CLOUD.bytesPerSecond() / 1_000_000,
          Delays.CLOUD.catalog().toMillis());
      for (Contender contender :
          List.of(Contender.stock(), fast, Contender.both(Options.comet(), fast))) {
        try (Runner runner = new Runner(contender, lake, directory)) {
          for (Query query : QUERIES) {
            Workload workload = Workloads.warm(0, Delays.CLOUD, query);
            report.add(workload, runner.run(workload, 1, 3));
          }
          if (contender.equals(fast)) {
            String sql = "EXPLAIN ANALYZE " + QUERIES.get(0).sql().apply(1);
            explained =
                sql
                    + "\n\n"
                    + runner
                        .warmJvm()
                        .call(String.class, spark -> spark.sql(sql).first().getString(0));
          }
        }
      }
    }
    System.out.println();
    report.print(System.out);
    if (!report.rowsAgree()) {
      throw new IllegalStateException("The contenders returned different rows.");
    }
    System.out.printf(
        "%nAll returned the same rows. iceberg-fast can also say what a query read:%n%n%s%n",
        explained);
  }
}

package io.icebergfast.benchmarks;

import io.icebergfast.benchmarks.Workload.Start;
import io.icebergfast.benchmarks.tables.Accounts;
import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.Lake;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Takes one contender through workloads. Those that start warm share a JVM. */
final class Runner implements AutoCloseable {
  private final Contender contender;
  private final Lake lake;
  private final Path directory;
  private @Nullable SparkJvm warmJvm;
  private int newCatalogs;

  Runner(Contender contender, Lake lake, Path directory) {
    this.contender = contender;
    this.lake = lake;
    this.directory = directory;
    Directories.delete(SparkJvm.diskCache(directory));
  }

  /** Runs the workload and prints each run's seconds as it ends, a warm-up's in brackets. */
  Result run(Workload workload, int warmUps, int runs) {
    System.out.printf("%-13s %-16s", contender.name(), workload.name());
    lake.delays(workload.delays());
    workload.faults().forEach(lake::inject);
    Map<String, Runs> queries = new LinkedHashMap<>();
    try {
      applySettings(workload);
      for (Query query : workload.queries()) {
        if (workload.queries().size() > 1) {
          System.out.printf("%n  %-4s", query.name());
        }
        queries.put(query.name(), run(workload.start(), query, warmUps, runs));
      }
    } finally {
      lake.clearFaults();
      System.out.println();
      resetSettings(workload);
    }
    return new Result(contender.name(), queries);
  }

  /** Runs the workload once more, if it has a warm JVM. */
  void printPeakHeap(Workload workload) {
    if (warmJvm != null && !workload.start().needsNewJvm()) {
      List<String> queries =
          workload.queries().stream().map(query -> query.sql().apply(1)).toList();
      applySettings(workload);
      long peak =
          warmJvm.call(
              Long.class,
              spark ->
                  HeapWatch.peakDuring(() -> queries.forEach(sql -> spark.sql(sql).collect())));
      resetSettings(workload);
      System.out.printf("  at most %d MB of live heap%n", peak / 1_000_000);
    }
  }

  private void applySettings(Workload workload) {
    workload
        .settings()
        .forEach((key, value) -> warmJvm().run(spark -> spark.conf().set(key, value)));
  }

  // Unlike unset, RESET brings back the value that the contender started with.
  private void resetSettings(Workload workload) {
    workload.settings().keySet().forEach(key -> warmJvm().run(spark -> spark.sql("RESET " + key)));
  }

  SparkJvm warmJvm() {
    if (warmJvm == null) {
      warmJvm = new SparkJvm(contender, lake, directory);
    }
    return warmJvm;
  }

  private Runs run(Start start, Query query, int warmUps, int runs) {
    // Nothing carries over to a new JVM but the disk cache, which one run fills.
    int untimed =
        switch (start) {
          case WARM, NEW_CATALOG -> warmUps;
          case NEW_JVM -> 0;
          case RESTARTED_JVM -> 1;
        };
    List<Double> warmUpSeconds = new ArrayList<>();
    for (int i = 0; i < untimed; i++) {
      warmUpSeconds.add(runOnce(start, query, 0).seconds());
      System.out.printf(Locale.ROOT, " (%.2f)", warmUpSeconds.get(i));
    }
    List<Measurement> measurements = new ArrayList<>();
    for (int run = 1; run <= runs; run++) {
      Measurement measurement = runOnce(start, query, run);
      System.out.printf(Locale.ROOT, " %.2f", measurement.seconds());
      measurements.add(measurement);
    }
    return new Runs(
        untimed == 0 || start.needsNewJvm() ? measurements.get(0).seconds() : warmUpSeconds.get(0),
        measurements);
  }

  private Measurement runOnce(Start start, Query query, int run) {
    if (!start.needsNewJvm()) {
      return measure(warmJvm(), start, query, run);
    }
    Path ownDirectory = directory.resolve("new-jvm");
    if (start == Start.NEW_JVM || run == 0) {
      Directories.delete(SparkJvm.diskCache(ownDirectory));
    }
    try (SparkJvm jvm = new SparkJvm(contender, lake, ownDirectory)) {
      measure(jvm, start, Workloads.SMALL_FILES, run);
      return measure(jvm, start, query, run);
    }
  }

  private Measurement measure(SparkJvm jvm, Start start, Query query, int run) {
    Statement statement =
        new Statement(
            query.sql().apply(run),
            start == Start.NEW_CATALOG ? "lake" + ++newCatalogs : "lake",
            query.namespace(),
            query.tables().stream().flatMap(table -> table.tableNames().stream()).toList(),
            contender.format(),
            query.comparison());
    jvm.run(statement::useCatalog);
    // Warm SQL finds its tables in the catalog's cache; otherwise loading them is part of the work.
    boolean timeLoading = start != Start.WARM;
    if (!timeLoading) {
      jvm.run(statement::loadViews);
    }
    String target = query.target() == null ? null : query.target().fullName();
    if (target != null) {
      jvm.run(spark -> Accounts.restore(spark, target));
    }
    lake.resetRequests();
    Measurement measurement =
        jvm.call(Measurement.class, spark -> statement.measure(spark, timeLoading))
            .withTraffic(lake.requests());
    return target == null
        ? measurement
        : measurement.withChecksum(
            jvm.call(Long.class, spark -> Statement.checksumOf(spark, target)));
  }

  @Override
  public void close() {
    if (warmJvm != null) {
      warmJvm.close();
    }
  }
}

package io.icebergfast.benchmarks;

import io.icebergfast.benchmarks.tables.BenchmarkTable;
import io.icebergfast.testkit.Bucket;
import io.icebergfast.testkit.Lake;
import io.icebergfast.testkit.Request;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine;

/** Writes the tables that are missing, runs the workloads, and prints the report. */
public final class Benchmark {
  private final Options options;
  private final Lake lake;
  private final Report report = new Report();
  private boolean failed;

  private Benchmark(Options options, Lake lake) {
    this.options = options;
    this.lake = lake;
  }

  /** Exits with 1 if a query failed or rows differ, and with 2 on a bad command line. */
  public static void main(String[] arguments) throws IOException {
    Options options = new Options();
    CommandLine commandLine = new CommandLine(options).setCaseInsensitiveEnumValuesAllowed(true);
    List<Workload> workloads;
    List<Contender> contenders;
    try {
      commandLine.parseArgs(arguments);
      if (options.help) {
        commandLine.usage(System.out);
        return;
      }
      workloads = options.workloads();
      contenders = options.tablesOnly ? List.of() : options.contenders();
    } catch (CommandLine.ParameterException | IllegalArgumentException e) {
      System.err.println(e.getMessage());
      System.exit(2);
      return;
    }
    boolean sound;
    try (Lake lake = Lake.start(options.directory)) {
      sound = new Benchmark(options, lake).run(workloads, contenders);
    }
    System.exit(sound ? 0 : 1);
  }

  private boolean run(List<Workload> workloads, List<Contender> contenders) throws IOException {
    writeMissingTables(workloads);
    for (Contender contender : contenders) {
      try (Runner runner = new Runner(contender, lake, options.directory.resolve("jvms"))) {
        for (Workload workload : workloads) {
          if (contender.runs(workload)) {
            run(runner, contender, workload);
          }
        }
      }
    }
    if (!contenders.isEmpty()) {
      System.out.println();
      report.print(System.out);
      if (report.rowsAgree()) {
        report.summary().write(options.directory);
      }
    }
    return !failed && report.rowsAgree();
  }

  private void run(Runner runner, Contender contender, Workload workload) throws IOException {
    SavedResults saved = new SavedResults(options.directory.resolve("results"));
    Optional<Result> earlier =
        options.reuses(contender)
            ? saved.load(workload, contender.name(), options.runs(workload))
            : Optional.empty();
    if (earlier.isPresent()) {
      report.add(workload, earlier.get());
      return;
    }
    try {
      Result result = runner.run(workload, options.warmUps, options.runs(workload));
      if (options.peakHeap) {
        runner.printPeakHeap(workload);
      }
      report.add(workload, result);
      if (options.leavesAlone(contender)) {
        saved.save(workload, result);
      }
    } catch (IllegalStateException e) {
      // One broken workload should not cost the figures of the others.
      failed = true;
      System.out.println("FAILED: " + e.getMessage());
    }
    if (options.trace) {
      lake.requests().forEach(Benchmark::trace);
    }
  }

  private static void trace(Request request) {
    System.out.printf(
        "  %6d..%6d ms  %-13s %3d %,13d +%,-11d %s%n",
        request.start().toMillis(),
        request.end().toMillis(),
        request.kind(),
        request.status(),
        request.offset(),
        request.bytes(),
        request.path());
  }

  private void writeMissingTables(List<Workload> workloads) throws IOException {
    Path written = Files.createDirectories(options.directory.resolve("written"));
    List<BenchmarkTable> missing =
        workloads.stream()
            .flatMap(workload -> workload.tables().stream())
            .distinct()
            .sorted()
            .filter(table -> !Files.exists(written.resolve(table.tableName())))
            .toList();
    if (missing.isEmpty()) {
      return;
    }
    String directory = options.directory.toAbsolutePath().toString();
    try (SparkJvm writer =
        new SparkJvm(Contender.stock(), lake, options.directory.resolve("jvms"))) {
      for (BenchmarkTable table : missing) {
        System.out.print("Writing " + table.tableName() + " ...");
        long start = System.nanoTime();
        writer.run(spark -> table.write(spark, new Bucket(Path.of(directory)), 1));
        Files.createFile(written.resolve(table.tableName()));
        System.out.println(" " + TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start) + " s");
      }
    }
  }
}

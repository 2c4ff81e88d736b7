package io.icebergfast.benchmarks;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The benchmark's command line. */
@Command(
    name = "benchmarks/run",
    sortOptions = false,
    usageHelpWidth = 100,
    description = "Times queries through stock Iceberg and iceberg-fast on a local lake.")
final class Options {
  enum Name {
    STOCK,
    TUNED,
    COMET,
    BOTH,
    FAST,
    FORMAT
  }

  @Parameters(
      paramLabel = "WORKLOAD",
      description = "The workloads to run. Default: all but those of scale.")
  List<String> workloadNames = new ArrayList<>();

  @Option(
      names = {"-c", "--contenders"},
      split = ",",
      paramLabel = "NAME",
      description =
          "Of stock, tuned, comet, fast, both and format. Default: stock, tuned and fast.")
  List<Name> contenderNames = List.of(Name.STOCK, Name.TUNED, Name.FAST);

  @Option(
      names = "--reuse",
      split = ",",
      paramLabel = "NAME",
      description = "Contenders to take from saved results, and to run only where none are saved.")
  List<Name> reused = new ArrayList<>();

  @Option(
      names = "--runs",
      paramLabel = "N",
      description = "Timed runs of each query. Default: 3, and 1 for tpcds.")
  @Nullable Integer runs;

  @Option(
      names = "--warm-ups",
      paramLabel = "N",
      description = "Untimed runs before them. Default: 1.")
  int warmUps = 1;

  @Option(
      names = "--queries",
      split = ",",
      paramLabel = "NAME",
      description = "The queries of a suite to run, such as q3, q14a or d7. Default: all.")
  List<String> queries = new ArrayList<>();

  @Option(
      names = "--conf",
      paramLabel = "KEY=VALUE",
      description = "A Spark setting for the contenders that run and are not named in --reuse.")
  Map<String, String> settings = new LinkedHashMap<>();

  @Option(
      names = "--jvm",
      paramLabel = "OPTION",
      description = "A JVM option for the same contenders.")
  List<String> jvmOptions = new ArrayList<>();

  @Option(names = "--trace", description = "List the requests of each workload's last run.")
  boolean trace;

  @Option(
      names = "--peak-heap",
      description = "Run each workload once more, and print its most live heap.")
  boolean peakHeap;

  @Option(names = "--tables-only", description = "Write the missing tables, and stop.")
  boolean tablesOnly;

  @Option(
      names = "--dir",
      paramLabel = "PATH",
      description = "Where tables, results and logs are kept. Default: .lake/benchmark.")
  Path directory = Build.CURRENT.root().resolve(".lake/benchmark");

  @Option(
      names = "--jar",
      paramLabel = "PATH",
      description = "Our jar. Default: the one in runtime/target.")
  Path jar = Build.CURRENT.jar();

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  List<Workload> workloads() {
    List<Workload> all =
        Stream.concat(Workloads.ALL.stream(), ScaleWorkloads.ALL.stream()).toList();
    List<String> known = all.stream().map(Workload::name).toList();
    for (String name : workloadNames) {
      if (!known.contains(name)) {
        throw new IllegalArgumentException(
            "There is no workload " + name + ". Choose from: " + String.join(", ", known));
      }
    }
    if (runs != null && runs < 1) {
      throw new IllegalArgumentException("--runs must be at least 1.");
    }
    return (workloadNames.isEmpty() ? Workloads.ALL : all)
        .stream()
            .filter(workload -> workloadNames.isEmpty() || workloadNames.contains(workload.name()))
            .map(workload -> workload.narrowedTo(queries))
            .toList();
  }

  /** The contenders, reused ones included, with stock first. */
  List<Contender> contenders() {
    return Stream.concat(contenderNames.stream(), reused.stream())
        .distinct()
        .sorted()
        .map(this::contender)
        .toList();
  }

  int runs(Workload workload) {
    return runs != null ? runs : Workloads.defaultRuns(workload);
  }

  boolean reuses(Contender contender) {
    return reused.stream().anyMatch(name -> name.name().equalsIgnoreCase(contender.name()));
  }

  /** Whether the contender's results stand for its defaults, and so may be saved for reuse. */
  boolean leavesAlone(Contender contender) {
    return reuses(contender) || (settings.isEmpty() && jvmOptions.isEmpty());
  }

  private Contender contender(Name name) {
    Contender contender =
        switch (name) {
          case STOCK -> Contender.stock();
          case TUNED -> Contender.tuned();
          case COMET -> comet();
          case BOTH -> Contender.both(comet(), Contender.fast(built(jar)));
          case FAST -> Contender.fast(built(jar));
          case FORMAT -> Contender.format(built(jar));
        };
    return leavesAlone(contender) ? contender : contender.with(settings, jvmOptions);
  }

  static Contender comet() {
    return Contender.comet(built(Build.CURRENT.root().resolve("benchmarks/target/comet.jar")));
  }

  private static Path built(Path jar) {
    if (!Files.exists(jar)) {
      throw new IllegalArgumentException(
          "There is no " + jar + ". Build it with: mvn -q -Pbenchmark package");
    }
    return jar;
  }
}

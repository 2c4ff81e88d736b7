package io.icebergfast;

import io.icebergfast.config.Settings;
import io.icebergfast.io.UnreadableFileException;
import io.icebergfast.manifest.DiskEntryFuzzer;
import io.icebergfast.manifest.ManifestFuzzer;
import io.icebergfast.parquet.ParquetFuzzer;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Runs Jazzer on a target, in a JVM of its own. A finding is anything but rows or an error that
 * blames the input: an internal error, another exception, a full heap or stack, a crash, or an
 * input that takes a minute.
 */
public final class Fuzzer {
  /** Limits so low that a full heap shows a length that nothing checked. */
  public static final Settings SETTINGS =
      new Settings(Map.of("limit.page-size", "1m"), Map.of(), Map.of());

  private record Target(Class<?> type, Callable<List<byte[]>> seeds) {}

  private static final Map<String, Target> TARGETS =
      Map.of(
          "parquet", new Target(ParquetFuzzer.class, ParquetFuzzer::seeds),
          "manifests", new Target(ManifestFuzzer.class, ManifestFuzzer::seeds),
          "disk", new Target(DiskEntryFuzzer.class, DiskEntryFuzzer::seeds));

  private Fuzzer() {}

  public static void main(String[] arguments) throws Exception {
    String seconds = arguments.length == 2 ? arguments[1] : "600";
    if (arguments.length == 0
        || !TARGETS.containsKey(arguments[0])
        || !seconds.matches("[1-9]\\d*")) {
      System.err.println("Usage: ci/fuzz parquet|manifests|disk [SECONDS]");
      System.exit(2);
    }
    Path folder = Path.of("fuzz", arguments[0]).toAbsolutePath();
    FileTime start = FileTime.from(Instant.now());
    int status =
        jazzer(arguments[0], folder, "-max_total_time=" + seconds, "--keep_going=0")
            .inheritIO()
            .start()
            .waitFor();
    // Jazzer prints each distinct finding and saves its input, but then ends as if it had none.
    List<Path> findings;
    try (Stream<Path> files =
        Files.find(
            folder,
            1,
            (path, file) ->
                path.getFileName().toString().startsWith("crash-")
                    && file.lastModifiedTime().compareTo(start) > 0)) {
      findings = files.toList();
    }
    System.err.println("Distinct findings: " + findings.size());
    findings.forEach(System.err::println);
    System.exit(findings.isEmpty() ? status : 1);
  }

  /** Makes a finding of a failure, unless it blames the input. */
  public static void rethrowIfInternal(RuntimeException failure) {
    if (!(failure instanceof UnreadableFileException file)
        || file.reason() == UnreadableFileException.Reason.INTERNAL) {
      throw failure;
    }
  }

  /** Writes the seeds, and describes a run that leaves its corpus and findings in the folder. */
  static ProcessBuilder jazzer(String name, Path folder, String... options) throws Exception {
    Target target = TARGETS.get(name);
    // Jazzer starts by reading every class on the class path, which for Spark's takes minutes.
    Map<Boolean, List<String>> isLibrary =
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
            .collect(
                Collectors.partitioningBy(
                    entry -> entry.endsWith(".jar") && !entry.contains("jazzer-")));
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx256m",
                "-XX:+UseSerialGC",
                // Findings are told apart by their stacks.
                "-XX:-OmitStackTraceInFastThrow",
                "-XX:ActiveProcessorCount=1",
                "-Xbootclasspath/a:" + String.join(File.pathSeparator, isLibrary.get(true)),
                "-cp",
                String.join(File.pathSeparator, isLibrary.get(false)),
                "com.code_intelligence.jazzer.Jazzer",
                "--target_class=" + target.type.getName(),
                "--instrumentation_includes=io.icebergfast.**",
                "--custom_hook_includes=io.icebergfast.**",
                "--reproducer_path=" + folder,
                "-artifact_prefix=" + folder + "/",
                "-timeout=60",
                "-print_final_stats=1",
                corpus(folder, target.seeds.call()).toString()));
    command.addAll(List.of(options));
    return new ProcessBuilder(command);
  }

  private static Path corpus(Path folder, List<byte[]> seeds) throws IOException {
    Path corpus = Files.createDirectories(folder.resolve("corpus"));
    for (int i = 0; i < seeds.size(); i++) {
      Files.write(corpus.resolve("seed-" + i), seeds.get(i));
    }
    return corpus;
  }
}

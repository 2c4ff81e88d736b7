package io.icebergfast.benchmarks;

import java.io.PrintStream;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Sets results side by side. The first contender of a workload is the one to beat and to agree
 * with.
 */
final class Report {
  private static final String COLUMNS = "%-16s %-13s %8s %8s %15s %9s %9s %9s %9s %8s  %s";
  private static final double MOST_SLOWDOWN = 1.1;

  private final Map<Workload, List<Result>> results = new LinkedHashMap<>();

  void add(Workload workload, Result result) {
    results.computeIfAbsent(workload, unused -> new ArrayList<>()).add(result);
  }

  Summary summary() {
    return new Summary(results);
  }

  boolean rowsAgree() {
    return differences().isEmpty();
  }

  private List<String> differences() {
    List<String> differences = new ArrayList<>();
    results.forEach(
        (workload, rivals) -> {
          Result first = rivals.get(0);
          for (Query query : workload.queries()) {
            for (Result result : rivals) {
              if (!result.of(query.name()).sameRowsAs(first.of(query.name()))) {
                differences.add(
                    "ROWS DIFFER: query %s of %s, between %s and %s"
                        .formatted(
                            query.name(), workload.name(), first.contender(), result.contender()));
              }
            }
          }
        });
    return differences;
  }

  void print(PrintStream out) {
    out.println(
        COLUMNS
            .formatted(
                "workload",
                "contender",
                "seconds",
                "first",
                "spread",
                "requests",
                "bytes",
                "allocated",
                "checksum",
                "speed-up",
                "")
            .stripTrailing());
    results.forEach(
        (workload, rivals) -> {
          Result first = rivals.get(0);
          for (Result result : rivals) {
            double target =
                first.contender().equals("stock")
                        && List.of("fast", "format").contains(result.contender())
                    ? workload.target()
                    : 0;
            out.println(
                line(workload.name(), result.contender(), result.total(), first.total(), target));
          }
          if (workload.queries().size() > 1) {
            for (Query query : workload.queries()) {
              for (Result result : rivals) {
                out.println(
                    line(
                        "  " + query.name(),
                        result.contender(),
                        result.of(query.name()),
                        first.of(query.name()),
                        0));
              }
            }
          }
        });
    printAgainstWholeDay(out);
    printGrowth(out);
    printInexactComparisons(out);
    differences().forEach(out::println);
  }

  private void printInexactComparisons(PrintStream out) {
    for (Workload workload : results.keySet()) {
      for (Query query : workload.queries()) {
        if (query.comparison() != Comparison.EXACT) {
          out.printf(
              "query %s of %s: %s%n", query.name(), workload.name(), query.comparison().note());
        }
      }
    }
  }

  private void printGrowth(PrintStream out) {
    for (Result large : resultsOf(ScaleWorkloads.COLD_2M.name()).toList()) {
      resultsOf("cold-200k")
          .filter(small -> small.contender().equals(large.contender()))
          .forEach(
              small ->
                  out.printf(
                      Locale.ROOT,
                      "cold-2m by %s takes %.1fx as long as cold-200k (target: at most 12x)%n",
                      large.contender(),
                      large.total().median().seconds() / small.total().median().seconds()));
    }
  }

  private void printAgainstWholeDay(PrintStream out) {
    for (Result day : resultsOf(LogQueries.WHOLE_DAY).limit(1).toList()) {
      Measurement whole = day.total().median();
      for (Result hour : resultsOf(LogQueries.HOUR_LABEL).toList()) {
        Measurement part = hour.total().median();
        out.printf(
            Locale.ROOT,
            "hour-label by %s against whole-day by %s: %.1fx as fast (target 30x) on 1/%d of the bytes (target 1/300)%n",
            hour.contender(),
            day.contender(),
            whole.seconds() / part.seconds(),
            whole.bytes() / Math.max(1, part.bytes()));
      }
    }
  }

  private Stream<Result> resultsOf(Query query) {
    return resultsOf(query.name());
  }

  private Stream<Result> resultsOf(String workload) {
    return results.entrySet().stream()
        .filter(entry -> entry.getKey().name().equals(workload))
        .flatMap(entry -> entry.getValue().stream());
  }

  private static String line(
      String name, String contender, Runs runs, Runs baseline, double target) {
    Measurement median = runs.median();
    double speedUp = baseline.median().seconds() / median.seconds();
    List<String> notes = new ArrayList<>();
    if (target > 0) {
      notes.add(
          String.format(
              Locale.ROOT, "target %.1fx %s", target, speedUp >= target ? "met" : "MISSED"));
    }
    if (speedUp * MOST_SLOWDOWN < 1) {
      notes.add("SLOWER by over 10%");
    }
    if (contender.equals(Contender.COMET) && median.sparkScans() > 0) {
      notes.add("NOT NATIVE: " + median.sparkScans() + " scans");
    }
    if (!runs.sameRowsAs(baseline)) {
      notes.add("ROWS DIFFER");
    }
    return COLUMNS
        .formatted(
            name,
            contender,
            String.format(Locale.ROOT, "%.3f", median.seconds()),
            String.format(Locale.ROOT, "%.3f", runs.first()),
            String.format(Locale.ROOT, "%.3f-%.3f", runs.fastest(), runs.slowest()),
            median.requests(),
            size(median.bytes()),
            size(median.allocatedBytes()),
            HexFormat.of().toHexDigits((int) runs.measurements().get(0).checksum()),
            String.format(Locale.ROOT, "%.1fx", speedUp),
            String.join(", ", notes))
        .stripTrailing();
  }

  private static String size(long bytes) {
    if (bytes >= 1e9) {
      return String.format(Locale.ROOT, "%.1f GB", bytes / 1e9);
    }
    return bytes >= 1e6
        ? String.format(Locale.ROOT, "%.1f MB", bytes / 1e6)
        : String.format(Locale.ROOT, "%.1f kB", bytes / 1e3);
  }
}

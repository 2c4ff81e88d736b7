package io.icebergfast.report;

import io.icebergfast.config.Settings;
import io.icebergfast.config.Sizes;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Adds up an application's scans and checks. When it ends, they are logged, and written to {@code
 * report.dir}.
 */
public final class ApplicationReport {
  private static final Logger LOG = LoggerFactory.getLogger(ApplicationReport.class);
  // A scan's counts grow until its tasks end, so the latest scans are added up as late as possible.
  private static final int MOST_PENDING = 1_000;
  private static final int MOST_LINES = 10_000;
  private static final int REASONS_LOGGED = 5;

  private record Pending(String directory, ScanRecord scan) {}

  private final ReportFiles files;
  private final Deque<Pending> pending = new ArrayDeque<>();
  private final Map<ReportLine, Map<String, Long>> lines = new LinkedHashMap<>();

  private ApplicationReport(SparkContext spark) {
    this.files = new ReportFiles(spark);
  }

  static ApplicationReport publishedAtEndOf(SparkContext spark) {
    ApplicationReport report = new ApplicationReport(spark);
    spark.addSparkListener(
        new SparkListener() {
          @Override
          public void onApplicationEnd(SparkListenerApplicationEnd end) {
            report.publish();
          }
        });
    return report;
  }

  public synchronized void add(Settings settings, ScanRecord scan) {
    pending.add(new Pending(files.directory(settings), scan));
    addUpAllBut(MOST_PENDING);
  }

  public synchronized void add(Settings settings, Check check) {
    add(ReportLine.of(files.directory(settings), check), ReportLine.sums(check));
  }

  private void add(ReportLine line, Map<String, Long> sums) {
    Map<String, Long> totals =
        lines.computeIfAbsent(
            lines.size() < MOST_LINES || lines.containsKey(line) ? line : line.anonymous(),
            unused -> new LinkedHashMap<>());
    sums.forEach((field, value) -> totals.merge(field, value, Long::sum));
  }

  private void addUpAllBut(int latest) {
    while (pending.size() > latest) {
      Pending next = pending.remove();
      Advice advice = Advice.of(next.scan);
      add(ReportLine.of(next.directory, next.scan, advice), ReportLine.sums(next.scan, advice));
    }
  }

  /** Logs and writes the report, and returns what it logged. */
  public synchronized String publish() {
    addUpAllBut(0);
    String summary = summary();
    if (sum(ReportLine.QUERIES, line -> line.has("verdict", "different")) > 0) {
      LOG.warn("{}", summary);
    } else {
      LOG.info("{}", summary);
    }
    files.write(lines);
    return summary;
  }

  private String summary() {
    List<String> reasons =
        lines.keySet().stream()
            .filter(line -> line.has("reader", "stock"))
            .map(line -> line.keys().get("table") + ": " + line.keys().get("reason"))
            .distinct()
            .toList();
    String verdicts =
        Stream.of(Check.Outcome.values())
            .map(ReportLine::word)
            .map(
                verdict ->
                    String.format(
                        Locale.ROOT,
                        "%,d %s",
                        sum(ReportLine.QUERIES, line -> line.has("verdict", verdict)),
                        verdict))
            .collect(Collectors.joining(", ", " Queries drawn for verification: ", "."));
    return String.format(
        Locale.ROOT,
        "iceberg-fast report. Fast scans: %,d, which fetched %s of files of %s. Scans left to stock Iceberg: %,d%s.%s",
        sum(ReportLine.SCANS, line -> line.has("reader", "fast")),
        Sizes.format(sum(ReportLine.BYTES_FETCHED, line -> true)),
        Sizes.format(sum(ReportLine.FILE_BYTES, line -> true)),
        sum(ReportLine.SCANS, line -> line.has("reader", "stock")),
        reasons.isEmpty()
            ? ""
            : reasons.stream()
                .limit(REASONS_LOGGED)
                .collect(
                    Collectors.joining(
                        "; ", " (", reasons.size() > REASONS_LOGGED ? "; and more)" : ")")),
        sum(ReportLine.QUERIES, line -> true) == 0 ? "" : verdicts);
  }

  private long sum(String field, Predicate<ReportLine> which) {
    return lines.entrySet().stream()
        .filter(line -> which.test(line.getKey()))
        .mapToLong(line -> line.getValue().getOrDefault(field, 0L))
        .sum();
  }
}

package io.icebergfast.benchmarks;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Writes the workloads that have a target as a Markdown table and an SVG chart of speed-ups. Both
 * go into the manual as they are, so the targets themselves are left to {@link Report}.
 */
final class Summary {
  private static final List<String> CONTENDERS = List.of("stock", "tuned", "comet", "both", "fast");
  private static final Map<String, String> COLOURS =
      Map.of("tuned", "#9aa5b1", "comet", "#e69f00", "both", "#009e73", "fast", "#0072b2");
  private static final List<Double> TICKS = List.of(0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0);
  private static final int ROW = 51;
  private static final int BAR = 11;
  private static final int TOP = 64;

  private final Map<Workload, Map<String, Runs>> rows = new LinkedHashMap<>();

  Summary(Map<Workload, List<Result>> results) {
    results.forEach(
        (workload, rivals) -> {
          Map<String, Runs> row = new LinkedHashMap<>();
          rivals.forEach(result -> row.put(result.contender(), result.total()));
          if (workload.target() > 0 && row.containsKey("stock") && row.containsKey("fast")) {
            rows.put(workload, row);
          }
        });
  }

  void write(Path directory) throws IOException {
    if (!rows.isEmpty()) {
      Files.writeString(directory.resolve("summary.md"), table());
      Files.writeString(directory.resolve("summary.svg"), chart());
      System.out.println("The table and the chart are " + directory.resolve("summary.{md,svg}"));
    }
  }

  private static double speedUp(Map<String, Runs> row, String contender) {
    return requireNonNull(row.get("stock")).median().seconds()
        / requireNonNull(row.get(contender)).median().seconds();
  }

  private String table() {
    StringBuilder text =
        new StringBuilder(
            """
            | Workload | Stock | Tuned | Comet | Both | iceberg-fast | Speed-up | First run: stock | First run: iceberg-fast | Speed-up |
            |---|--:|--:|--:|--:|--:|--:|--:|--:|--:|
            """);
    double logSum = 0;
    double firstLogSum = 0;
    for (var entry : rows.entrySet()) {
      Map<String, Runs> row = entry.getValue();
      text.append("| `").append(entry.getKey().name()).append("` |");
      for (String contender : CONTENDERS) {
        Runs runs = row.get(contender);
        boolean partly =
            runs != null && contender.equals(Contender.COMET) && runs.median().sparkScans() > 0;
        text.append(
            runs == null
                ? " – |"
                : format(" %.3g%s |", runs.median().seconds(), partly ? ", not native" : ""));
      }
      double speedUp = speedUp(row, "fast");
      logSum += Math.log(speedUp);
      Runs ours = requireNonNull(row.get("fast"));
      double stockFirst = requireNonNull(row.get("stock")).first();
      firstLogSum += Math.log(stockFirst / ours.first());
      text.append(
          format(
              " **%.1f×** | %.3g | %.3g | %.1f× |\n",
              speedUp, stockFirst, ours.first(), stockFirst / ours.first()));
    }
    return text
        + format(
            "\nThe geometric mean of the speed-ups is %.1f×, and for the first runs %.1f×.\n",
            Math.exp(logSum / rows.size()), Math.exp(firstLogSum / rows.size()));
  }

  private String chart() {
    int bottom = TOP + ROW * rows.size();
    StringBuilder svg =
        new StringBuilder(
            format(
                """
                <svg xmlns="http://www.w3.org/2000/svg" width="820" height="%d" font-family="sans-serif" font-size="12">
                <rect width="100%%" height="100%%" fill="white"/>
                <text x="10" y="20" font-size="15" font-weight="bold">Times faster than stock Iceberg (logarithmic)</text>
                """,
                bottom + 10));
    int legend = 420;
    for (String contender : CONTENDERS.subList(1, CONTENDERS.size())) {
      svg.append(bar(legend, legend + BAR, 10, contender))
          .append(label(legend + 16, 20, "start", contender));
      legend += 75;
    }
    for (double tick : TICKS) {
      svg.append(line(x(tick), TOP - 8, bottom, tick == 1 ? "#555" : "#ddd"))
          .append(label(x(tick), TOP - 14, "middle", plain(tick) + "×"));
    }
    int y = TOP;
    for (var entry : rows.entrySet()) {
      svg.append(label(110, y + 26, "end", entry.getKey().name()));
      Map<String, Runs> row = entry.getValue();
      for (int i = 1; i < CONTENDERS.size(); i++) {
        if (row.containsKey(CONTENDERS.get(i))) {
          svg.append(
              bar(x(1), x(speedUp(row, CONTENDERS.get(i))), y + (i - 1) * BAR, CONTENDERS.get(i)));
        }
      }
      double speedUp = speedUp(row, "fast");
      svg.append(
          label(x(Math.max(speedUp, 1)) + 5, y + 4 * BAR - 1, "start", format("%.1f×", speedUp)));
      y += ROW;
    }
    return svg + "</svg>\n";
  }

  private static int x(double speedUp) {
    return (int) (230 + 230 * Math.log10(Math.min(200, Math.max(0.34, speedUp))));
  }

  private static String bar(int from, int to, int y, String contender) {
    return format(
        "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"%s\"/>\n",
        Math.min(from, to),
        y,
        Math.max(1, Math.abs(to - from)),
        BAR - 1,
        COLOURS.getOrDefault(contender, "black"));
  }

  private static String line(int x, int top, int bottom, String colour) {
    return format("<path d=\"M%d %dV%d\" stroke=\"%s\"/>\n", x, top, bottom, colour);
  }

  private static String label(int x, int y, String anchor, String text) {
    return format("<text x=\"%d\" y=\"%d\" text-anchor=\"%s\">%s</text>\n", x, y, anchor, text);
  }

  private static String plain(double number) {
    return Double.toString(number).replaceFirst("\\.0$", "");
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private static String format(String pattern, Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }
}

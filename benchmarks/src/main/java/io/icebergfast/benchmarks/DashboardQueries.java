package io.icebergfast.benchmarks;

import static io.icebergfast.benchmarks.Comparison.EXACT;
import static io.icebergfast.benchmarks.Comparison.ROUNDED;
import static java.util.stream.Collectors.joining;

import io.icebergfast.benchmarks.tables.BenchmarkTable;
import io.icebergfast.testkit.SampleTables;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Ten aggregations of {@code logs}, as the panels of a dashboard ask them. */
final class DashboardQueries {
  private static final String FOUR_SUMS =
      "sum(attributes.bytes * %1$d), sum(span_id %% %1$d), sum(duration_ms / (status + %1$d)), sum(CASE WHEN duration_ms > %1$d THEN status ELSE 0 END)";

  private DashboardQueries() {}

  static List<Query> all() {
    return List.of(
        query(
            1,
            ROUNDED,
            run ->
                "SELECT service, count(*), avg(duration_ms), sum(attributes.bytes) FROM logs GROUP BY 1"),
        query(
            2,
            EXACT,
            run ->
                "SELECT date_trunc('hour', ts), level, avg(CASE WHEN status >= 500 THEN 1 ELSE 0 END) FROM logs GROUP BY 1, 2"),
        query(3, EXACT, run -> "SELECT service, count(DISTINCT host) FROM logs GROUP BY 1"),
        query(4, EXACT, run -> topTen("labels['pod']", "logs WHERE level = 'ERROR'")),
        query(
            5,
            EXACT,
            run ->
                "SELECT attributes.route, min(message), count(*) FROM logs WHERE message LIKE '%%user %d%%' GROUP BY 1"
                    .formatted(42 + run)),
        // A host has 16 million / 400 = 40,000 rows on average, so about half of them pass.
        query(
            6,
            EXACT,
            run ->
                "SELECT host, avg(length(message)) FROM logs GROUP BY 1 HAVING count(*) > "
                    + (40_000 + run)),
        query(
            7,
            EXACT,
            run ->
                "SELECT status, sum(CAST(duration_ms AS DECIMAL(12, 2)) * 0.0%d) FROM logs GROUP BY 1"
                    .formatted(125 + run)),
        query(
            8,
            ROUNDED,
            run ->
                IntStream.rangeClosed(1, 10)
                    .mapToObj(step -> FOUR_SUMS.formatted(10 * step + run))
                    .collect(joining(", ", "SELECT ", " FROM logs"))),
        query(9, EXACT, run -> topTen("span_id % 1000000", "logs")),
        query(10, EXACT, run -> topTen("trace_id", "logs WHERE " + duringDay(run))));
  }

  private static Query query(int number, Comparison comparison, IntFunction<String> sql) {
    return new Query("d" + number, Set.of(BenchmarkTable.LOGS), sql, comparison);
  }

  // The key breaks ties, so that only one set of ten rows is right.
  private static String topTen(String key, String source) {
    return "SELECT %s, count(*) FROM %s GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10"
        .formatted(key, source);
  }

  private static String duringDay(int run) {
    return LogQueries.during(
        SampleTables.START.plus(Duration.ofDays(run % SampleTables.DAYS)), Duration.ofDays(1));
  }
}

package io.icebergfast.benchmarks;

import static io.icebergfast.benchmarks.tables.BenchmarkTable.LOGS;

import io.icebergfast.testkit.SampleTables;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.function.IntFunction;

/** The queries on {@code logs}, which the demo shares with the benchmark. */
final class LogQueries {
  private static final DateTimeFormatter HOUR =
      DateTimeFormatter.ofPattern("yyyy-MM-dd HH").withZone(ZoneOffset.UTC);
  private static final Instant DAY = SampleTables.START.plus(Duration.ofDays(2));

  static final Query HOUR_LABEL =
      query(
          "hour-label",
          run ->
              "SELECT ts, message FROM logs WHERE service = '%s' AND %s"
                  .formatted(
                      SampleTables.service((7 + run * 13) % SampleTables.SERVICES),
                      during(hour(run), Duration.ofHours(1))));

  /** What {@link #HOUR_LABEL} would cost if only partitions could be skipped. */
  static final Query WHOLE_DAY =
      query(
          "whole-day",
          run ->
              """
      SELECT max(xxhash64(ts, service, level, host, trace_id, span_id, status, duration_ms,
        message, map_values(labels), attributes))
      FROM logs WHERE %s
      """
                  .formatted(during(DAY, Duration.ofDays(1))));

  static final Query LATEST_100 =
      query("latest-100", run -> "SELECT * FROM logs ORDER BY ts DESC LIMIT 100");

  static final Query FUNCTION_FILTER =
      query(
          "function-filter",
          run ->
              "SELECT count(*), max(duration_ms) FROM logs WHERE date_format(ts, 'yyyy-MM-dd HH') = '%s'"
                  .formatted(HOUR.format(hour(run))));

  static final Query COUNT_BY_DAY =
      query("count-by-day", run -> "SELECT to_date(ts), count(*) FROM logs GROUP BY 1");

  static final Query SCAN_CLOUD =
      query(
          "scan-cloud", run -> "SELECT sum(length(message)), max(trace_id), sum(status) FROM logs");

  static final Query SCAN_THROTTLED =
      query(
          "scan-throttled",
          run ->
              "SELECT sum(octet_length(message)), sum(octet_length(trace_id)), sum(status) FROM logs");

  static final Query SCAN_FLAT =
      query(
          "scan-flat",
          run ->
              "SELECT sum(status), max(duration_ms), max(span_id), max(ts), count(host) FROM logs");

  static final Query SCAN_NESTED =
      query("scan-nested", run -> "SELECT sum(attributes.bytes), count(labels['pod']) FROM logs");

  private LogQueries() {}

  /** Looks for one row of a table with this many. */
  static Query needle(long rows) {
    return query(
        "needle",
        run ->
            "SELECT * FROM logs WHERE trace_id = '%s'"
                .formatted(SampleTables.traceId((run + 1) * 4_999_999L % rows)));
  }

  private static Query query(String name, IntFunction<String> sql) {
    return Query.of(name, LOGS, sql);
  }

  // All in one day, so that the warm-up has seen the footer that the timed runs need.
  private static Instant hour(int run) {
    return DAY.plus(Duration.ofHours((3 + run * 5) % 24));
  }

  static String during(Instant start, Duration length) {
    return "ts >= TIMESTAMP '%s' AND ts < TIMESTAMP '%s'".formatted(start, start.plus(length));
  }
}

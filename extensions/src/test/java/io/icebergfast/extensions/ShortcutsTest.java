package io.icebergfast.extensions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.icebergfast.extensions.rules.PushDownOperators;
import io.icebergfast.extensions.rules.SwapTables;
import io.icebergfast.metrics.Metric;
import io.icebergfast.report.ScanRecord;
import io.icebergfast.scan.FastScan;
import io.icebergfast.scan.JoinKeys;
import io.icebergfast.testkit.Kind;
import io.icebergfast.testkit.Lake;
import io.icebergfast.testkit.Releases;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What answering without reading saves, counted at the lake, and that each switch leaves the rows
 * as they are.
 */
final class ShortcutsTest {
  private static final Lake LAKE = Lake.shared();
  private static final int ROWS = 240_000;

  private final SparkSession spark = Sessions.fresh();

  /**
   * Four days in a file each, of several row groups with small pages. Time and id rise together.
   */
  @BeforeAll
  static void createTables() {
    SparkSession spark = Sessions.fresh();
    spark.sql("CREATE NAMESPACE lake.short");
    spark.sql(
        """
        CREATE TABLE lake.short.events PARTITIONED BY (days(ts))
        TBLPROPERTIES ('write.parquet.page-row-limit' = 1000, 'write.parquet.row-group-size-bytes' = 2500000, 'write.distribution-mode' = 'none') AS
        SELECT id, timestamp_millis(1709856000000 + id * 1440) AS ts, format_string('k%06d', id) AS code, CAST(id % 7 AS INT) AS kind, 'level' || (id % 5) AS level,
          IF(id % 3 = 0, NULL, id * 2) AS sparse, sha2(CAST(id AS STRING), 512) || sha2(CAST(-id AS STRING), 512) AS body,
          map('pod', IF(id % 50000 = 7, 'rare', 'usual')) AS labels, array(IF(id % 70000 = 9, 1, 0)) AS tags
        FROM range(0, ROWS, 1, 1)
        """
            .replace("ROWS", String.valueOf(ROWS)));
    spark.sql(
        "CREATE TABLE lake.short.picks AS SELECT id * 10 AS event, CAST(id DIV 300 AS INT) AS batch FROM range(-300, 24000, 1, 1)");
    spark.sql(
        "CREATE TABLE lake.short.parts (p STRING, v INT) PARTITIONED BY (p) TBLPROPERTIES ('format-version' = 3, 'write.delete.mode' = 'merge-on-read')");
    spark.sql(
        "INSERT INTO lake.short.parts VALUES ('a', 1), ('a', 2), ('a', 3), ('b', 4), ('b', 6), ('c', 5), (NULL, 7)");
    spark.sql("DELETE FROM lake.short.parts WHERE v % 2 = 0");
  }

  @BeforeEach
  void useTables() {
    spark.sql("USE lake.short");
  }

  private record Run(List<String> rows, long bytes, int requests, List<ScanRecord> scans) {
    long sum(Metric metric) {
      return scans.stream().mapToLong(scan -> scan.get(metric)).sum();
    }
  }

  private Run run(String sql) {
    LAKE.resetRequests();
    List<String> rows = new ArrayList<>();
    List<ScanRecord> scans = Queries.scans(spark, () -> rows.addAll(Queries.rows(spark, sql)));
    return new Run(rows, LAKE.bytes(Kind.DATA_FILE), LAKE.requests(Kind.DATA_FILE).size(), scans);
  }

  /** Runs with the switch off, which also caches the footers, and then on. */
  private Run saves(String setting, int factor, String sql) {
    spark.conf().set("spark.icebergfast." + setting, false);
    Run off = run(sql);
    spark.conf().unset("spark.icebergfast." + setting);
    Run on = run(sql);
    assertThat(on.rows).isNotEmpty().isEqualTo(off.rows);
    assertThat(on.bytes * factor)
        .as("bytes, against %,d with %s off", off.bytes, setting)
        .isLessThan(off.bytes);
    return on;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT to_date(ts), count(*), count(sparse), min(id), max(ts) FROM events GROUP BY 1 ORDER BY 1",
        "SELECT date_trunc('MONTH', ts), count(*) + 1 FROM events WHERE to_date(ts) > '2024-03-08' GROUP BY 1 HAVING max(id) > 5",
        "SELECT to_date(ts), count(*) FROM events GROUP BY 1 ORDER BY 1 DESC LIMIT 2",
        "SELECT DISTINCT date_format(ts, 'yyyy-MM-dd') FROM events",
        "SELECT count(DISTINCT dayofweek(ts)), max(to_date(ts)) FROM events",
        "SELECT max(id) FROM events WHERE year(ts) = 2024 UNION ALL SELECT count(*) FROM picks"
      })
  void aggregateOfWholeFilesNeedsNoFileAndNoShuffle(String sql) {
    assertThat(saves("plan.aggregates", 1000, sql).requests).isZero();
    Dataset<Row> query = spark.sql(sql);
    query.collectAsList();
    assertThat(Queries.plan(query))
        .contains(Queries.FAST, "answered from metadata")
        .doesNotContain("Exchange");
  }

  @Test
  void filesInDoubtAreReadByRowGroupStatisticsWhereThoseSuffice() {
    Run run =
        saves(
            "plan.aggregates",
            4,
            "SELECT to_date(ts), count(*), count(sparse), min(sparse), max(id) FROM events WHERE id > 61000 GROUP BY 1");
    assertThat(run.sum(Metric.FILES_ANSWERED_FROM_METADATA)).isEqualTo(2);
    assertThat(run.sum(Metric.ROW_GROUPS_ANSWERED_FROM_METADATA)).isPositive();
    assertThat(run.sum(Metric.ROW_GROUPS_READ)).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT sum(kind), max(id), min(ts), count(sparse), count(body), count(*) FROM events",
        "SELECT avg(kind) + max(id), count(body) FROM events WHERE to_date(ts) > '2024-03-08' HAVING min(sparse) > 0"
      })
  void besideASumManifestsSpareTheOtherColumns(String sql) {
    assertThat(saves("plan.aggregates", 50, sql).sum(Metric.FILES_ANSWERED_FROM_METADATA))
        .isPositive();
  }

  @Test
  void noColumnIsSparedWhereAFileIsInDoubt() {
    assertThat(run("SELECT sum(length(p)), max(v), count(v) FROM parts").rows)
        .containsExactly("3|7|4");
    assertThat(run("SELECT sum(kind), max(id) FROM events WHERE id < 3").rows)
        .containsExactly("3|2");
  }

  @Test
  void daysAreThoseOfTheSessionsZoneAcrossDaylightSaving() {
    spark.conf().set("spark.sql.session.timeZone", "America/New_York");
    Run run =
        saves(
            "plan.aggregates",
            1,
            "SELECT CAST(to_date(ts) AS STRING), count(*) FROM events GROUP BY to_date(ts)");
    assertThat(run.rows).contains("2024-03-09|60000", "2024-03-10|57500");
  }

  @Test
  void deletionVectorsLeaveCountsExactAndEmptyFilesNoGroup() {
    Run counts = run("SELECT p, count(*) FROM parts GROUP BY p");
    assertThat(counts.rows).containsExactly("a|2", "c|1", "null|1");
    assertThat(counts.requests).isZero();
    Run extremes = run("SELECT p, max(v), count(v) FROM parts GROUP BY p");
    assertThat(extremes.rows).containsExactly("a|3|2", "c|5|1", "null|7|1");
    assertThat(extremes.sum(Metric.FILES_READ)).isEqualTo(1);
  }

  @Test
  void boundsOnStringsAreNotTakenForValues() {
    Run run = run("SELECT length(max(body)) FROM events WHERE id < 60000");
    assertThat(run.rows).containsExactly("256");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT id, body FROM events ORDER BY ts DESC LIMIT 10",
        "SELECT id, body FROM events ORDER BY code LIMIT 10 OFFSET 1500",
        "SELECT id, body FROM events WHERE kind = 3 ORDER BY id DESC LIMIT 5",
        "SELECT id, body FROM events WHERE level LIKE '%2' AND hour(ts) >= 3 ORDER BY ts LIMIT 5",
        "SELECT id, body FROM events ORDER BY kind DESC, id DESC LIMIT 20",
        "SELECT id, body FROM events ORDER BY sparse DESC NULLS LAST, hash(id) LIMIT 3"
      })
  void topNFetchesOnlyWhatCanWin(String sql) {
    spark.conf().set("spark.icebergfast.skip.functions", false);
    saves("skip.top-n", 8, sql);
  }

  @Test
  void topNOpensOnlyTheBestFileAlsoWithTheJarAlone() {
    spark
        .conf()
        .set(
            "spark.sql.optimizer.excludedRules",
            SwapTables.class.getName() + "," + PushDownOperators.class.getName());
    spark
        .read()
        .format("iceberg-fast")
        .load("lake.short.events")
        .createOrReplaceTempView("by_format");
    Run run = saves("skip.top-n", 50, "SELECT id, body FROM by_format ORDER BY ts DESC LIMIT 10");
    assertThat(run.sum(Metric.FILES_SKIPPED_BY_TOP_N)).isEqualTo(3);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '"',
      value = {
        "UTC; date_format(ts, 'yyyy-MM-dd HH') = '2024-03-09 05'",
        "America/New_York; date_format(ts, 'yyyy-MM-dd HH') IN ('2024-03-10 01', '2024-03-10 03')",
        "America/New_York; hour(ts) = 3",
        "Asia/Kathmandu; date_trunc('HOUR', ts) = TIMESTAMP '2024-03-11 07:00:00'",
        "UTC; dayofweek(ts) = 1 AND NOT hour(ts) >= 2",
        "UTC; substring(code, 1, 4) = 'k123'",
        "UTC; code LIKE 'k12_4%'",
        "UTC; 5 - id * 2 BETWEEN -3000 AND -1000 OR id / 1000 > 239",
        "UTC; lake.system.truncate(1000, id) = 77000",
        "UTC; CAST(ts AS STRING) LIKE '2024-03-09 11%'"
      })
  void filterBehindAFunctionPrunes(String zone, String filter) {
    spark.conf().set("spark.sql.session.timeZone", zone);
    spark.conf().set("spark.icebergfast.io.row-tests", false);
    String sql = "SELECT count(*), max(body) FROM events WHERE " + filter;
    assertThat(saves("skip.functions", 6, sql).rows.get(0)).doesNotStartWith("0");
  }

  @Test
  void oddFiltersGiveTheRowsThatTheyDoInMemory() {
    // Under ANSI, Spark 3.5 fails to offer any source a cast to BOOLEAN.
    spark.conf().set("spark.sql.ansi.enabled", Releases.sparkIsAtLeast("4.0"));
    String rows =
        "SELECT id, array(1, IF(id % 4 = 1, NULL, 2)) AS xs, CAST(id % 2 AS STRING) AS flag, named_struct('body', 'b', 'headers', map('k', NULLIF(id % 3, 0))) AS req FROM range(0, 20, 1, 1)";
    spark.sql("CREATE TABLE odd AS " + rows);
    for (String vectorized : List.of("true", "false")) {
      spark.conf().set("spark.sql.iceberg.vectorization.enabled", vectorized);
      for (String filter :
          List.of(
              "exists(xs, x -> x IS NULL)",
              "forall(xs, x -> x >= 0)",
              "NOT CAST(flag AS BOOLEAN)",
              "CAST(flag AS BOOLEAN) OR id = 4",
              "req.headers['k'] = 2",
              "exists(map_values(req.headers), v -> v IS NULL)")) {
        String query = "SELECT id FROM %s WHERE " + filter + " ORDER BY id LIMIT 4";
        assertThat(run(query.formatted("odd")).rows)
            .as(filter)
            .hasSize(4)
            .isEqualTo(run(query.formatted("(" + rows + ")")).rows);
      }
    }
  }

  @Test
  void overflowBehavesAsInSpark() {
    String sql = "SELECT count(*) FROM events WHERE id + 9223372036854700000 < 0";
    assertThatThrownBy(() -> run(sql)).hasMessageContaining("ARITHMETIC_OVERFLOW");
    spark.conf().set("spark.sql.ansi.enabled", false);
    assertThat(run(sql).rows).containsExactly(String.valueOf(ROWS - 75808));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "labels['pod'] = 'rare'",
        "array_contains(tags, 1)",
        "contains(code, '12345')",
        "code LIKE '%77777'",
        "code RLIKE '9{5}'",
        "(id + kind) % 90001 = 6"
      })
  void filterThatCannotPruneSavesTheOtherColumns(String filter) {
    saves("io.row-tests", 5, "SELECT id, body FROM events WHERE " + filter);
  }

  @Test
  void oneHourAndOneLabelCostAFewPages() {
    String sql =
        "SELECT id, body FROM events WHERE hour(ts) < 12 AND to_date(ts) = '2024-03-08' AND labels['pod'] = 'rare'";
    Run run = saves("io.row-tests", 3, sql);
    assertThat(run.rows).hasSize(1);
    assertThat(run.bytes).isLessThan(1 << 20);
  }

  @Test
  void filterOnADictionaryDropsRowsInTheScanAndCostsNoRequest() {
    String sql = "SELECT sum(kind) FROM events WHERE upper(level) RLIKE 'L.*3'";
    spark.conf().set("spark.icebergfast.io.row-tests", false);
    run(sql);
    Run off = run(sql);
    spark.conf().set("spark.icebergfast.io.row-tests", true);
    Run on = run(sql);
    assertThat(on.rows).isEqualTo(off.rows);
    assertThat(on.sum(Metric.ROWS_RETURNED)).isEqualTo(ROWS / 5);
    assertThat(on.requests).isEqualTo(off.requests);
  }

  @ParameterizedTest
  @CsvSource({
    "10m,true,JOIN",
    "10m,false,JOIN",
    "-1,true,JOIN",
    "-1,false,LEFT SEMI JOIN",
    "-1,true,RIGHT JOIN"
  })
  void threeHundredJoinKeysPruneAClusteredColumn(String broadcast, boolean adaptive, String join) {
    spark.conf().set("spark.sql.autoBroadcastJoinThreshold", broadcast.replace("10m", "1m"));
    spark.conf().set("spark.sql.adaptive.enabled", adaptive);
    Run run =
        saves(
            "skip.join-keys",
            10,
            "SELECT count(*), max(body) FROM events "
                + join
                + " (SELECT event FROM picks WHERE batch = 40) ON id = event");
    assertThat(run.rows.get(0)).startsWith("300|");
    assertThat(run.sum(Metric.JOIN_KEYS)).isEqualTo(300);
  }

  @Test
  void rowsThatAJoinKeepsAreNeverPruned() {
    for (String threshold : List.of("1m", "-1")) {
      spark.conf().set("spark.sql.autoBroadcastJoinThreshold", threshold);
      Map.of("LEFT JOIN", ROWS, "FULL JOIN", ROWS, "LEFT ANTI JOIN", ROWS - 300)
          .forEach(
              (join, rows) ->
                  assertThat(
                          run("SELECT count(id) FROM events "
                                  + join
                                  + " (SELECT event FROM picks WHERE batch = 40) ON id = event")
                              .rows)
                      .containsExactly(String.valueOf(rows)));
    }
  }

  @Test
  void listThatMayHaveBeenCutPrunesNothing() {
    FastScan scan =
        (FastScan)
            ((DataSourceV2ScanRelation)
                    spark.table("events").queryExecution().optimizedPlan().collectLeaves().head())
                .scan();
    scan.joinKeys().expect(scan.keyColumn(List.of("id")), false);
    org.apache.spark.sql.connector.expressions.Expression[] list =
        new org.apache.spark.sql.connector.expressions.Expression[JoinKeys.MAX_KEYS + 2];
    Arrays.fill(list, Expressions.literal(-1L));
    list[0] = Expressions.column("id");
    scan.filter(new Predicate[] {new Predicate("IN", list)});
    assertThat(scan.planInputPartitions()).isNotEmpty();
    scan.filter(new Predicate[] {new Predicate("IN", Arrays.copyOf(list, list.length - 1))});
    assertThat(scan.planInputPartitions()).isEmpty();
  }

  @Test
  void keysThatCostMoreThanTheySaveAreNotCollected() {
    spark.conf().set("spark.sql.autoBroadcastJoinThreshold", "-1");
    assertThat(Queries.plan(spark.sql("SELECT count(level) FROM events JOIN picks ON id = event")))
        .doesNotContain("dynamicpruning");
  }

  @Test
  void explainAnalyzeShowsEachShortcut() {
    assertThat(
            Queries.text(spark, "EXPLAIN ANALYZE SELECT body FROM events ORDER BY ts DESC LIMIT 3"))
        .contains("3 by ts DESC", "3 by top-N");
    assertThat(Queries.text(spark, "EXPLAIN ANALYZE SELECT body FROM events WHERE hour(ts) = 3"))
        .containsPattern("  pushed .*hour\\(ts\\) = 3")
        .doesNotContain("not pushed");
    assertThat(
            Queries.text(
                spark, "EXPLAIN ANALYZE SELECT body FROM events WHERE labels['pod'] = 'rare'"))
        .contains("row tests", "for having no surviving row");
    assertThat(
            Queries.text(
                spark, "EXPLAIN ANALYZE SELECT to_date(ts), count(*) FROM events GROUP BY 1"))
        .contains("4 answered from metadata");
    assertThat(
            Queries.text(
                spark,
                "EXPLAIN ANALYZE SELECT body FROM events JOIN picks ON id = event WHERE batch = 2"))
        .containsPattern("join keys +id: 300 keys");
  }
}

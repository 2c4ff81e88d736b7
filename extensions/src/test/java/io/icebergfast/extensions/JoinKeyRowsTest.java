package io.icebergfast.extensions;

import static io.icebergfast.extensions.Queries.rows;
import static io.icebergfast.extensions.Queries.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.metrics.Metric;
import io.icebergfast.report.ScanRecord;
import io.icebergfast.testkit.Directories;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A join's keys remove rows in the scan, on columns that do not cluster. */
final class JoinKeyRowsTest {
  private static final Path WAREHOUSE = Directories.temporary("key-rows");
  private static final String THRESHOLD = "spark.sql.autoBroadcastJoinThreshold";

  private final SparkSession spark = Sessions.inWarehouse(Sessions.fresh(), WAREHOUSE);

  /**
   * There are 5 regions, 100 shops, 2,000 orders and 60,000 lines, each spread evenly over the one
   * before.
   */
  @BeforeAll
  static void createTables() {
    SparkSession spark = Sessions.inWarehouse(Sessions.fresh(), WAREHOUSE);
    Map.of(
            "regions", "id AS r_id, 'region ' || id AS name FROM range(0, 5, 1, 1)",
            "shops",
                "id AS s_id, id % 5 AS s_region, 'shop ' || id AS s_name FROM range(0, 100, 1, 1)",
            "orders",
                "id AS o_id, id % 100 AS o_shop, CAST(id * 7 % 2000 AS DECIMAL(9, 2)) AS total FROM range(0, 2000, 1, 1)",
            "lines",
                "id, id % 2000 AS l_order, int(id % 100) AS small, 'shop ' || id % 100 AS l_name, nullif(id % 100, 7) AS maybe, named_struct('x', 1, 'shop', id % 100) AS via FROM range(0, 60000, 1, 1)")
        .forEach(
            (name, rows) -> spark.sql("CREATE TABLE " + name + " USING iceberg AS SELECT " + rows));
  }

  /** Checks the rows against stock Iceberg's, and returns the report on one table's scans. */
  private String analyze(String sql, String table) {
    assertThat(rows(spark, sql)).isEqualTo(Queries.withStock(spark, () -> rows(spark, sql)));
    return Stream.of(text(spark, "EXPLAIN ANALYZE " + sql).split("\n\n"))
        .filter(scan -> scan.startsWith("IcebergFastScan c.db." + table))
        .collect(Collectors.joining());
  }

  @ParameterizedTest
  @CsvSource({"100k, true", "100k, false", "-1, true", "-1, false"})
  void rangeFilterOnTheOtherSideRemovesRows(String threshold, boolean adaptive) {
    spark.conf().set(THRESHOLD, threshold);
    spark.conf().set("spark.sql.adaptive.enabled", adaptive);
    assertThat(
            analyze(
                "SELECT sum(id) FROM lines JOIN orders ON l_order = o_id WHERE total >= 1900",
                "lines"))
        .contains("l_order: 100 keys removed 57,000 rows", "3,000 returned");
  }

  @ParameterizedTest
  @ValueSource(strings = {"100k", "-1"})
  void keysTravelThroughThreeJoins(String threshold) {
    spark.conf().set(THRESHOLD, threshold);
    assertThat(
            analyze(
                "SELECT sum(id) FROM lines JOIN orders ON l_order = o_id JOIN shops ON o_shop = s_id JOIN regions ON s_region = r_id WHERE r_id + 0 = 2 AND name = 'region 2'",
                "lines"))
        .contains("l_order: 400 keys removed 48,000 rows");
  }

  @Test
  void broadcastThatTakesKeysAndGivesThemOnIsMadeOnce() {
    spark.conf().set(THRESHOLD, "100k");
    List<ScanRecord> scans =
        Queries.scans(
            spark,
            () ->
                rows(
                    spark,
                    "SELECT sum(id) FROM lines JOIN orders ON l_order = o_id JOIN shops ON o_shop = s_id WHERE s_region = 2"));
    assertThat(
            scans.stream()
                .filter(scan -> scan.table().equals("c.db.orders"))
                .mapToLong(scan -> scan.get(Metric.ROWS_RETURNED))
                .sum())
        .isEqualTo(400);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "/*+ BROADCAST(shops) */"})
  void shuffledSideThatGivesKeysIsReadOnce(String hint) {
    spark.conf().set(THRESHOLD, "-1");
    spark.conf().set("spark.sql.adaptive.enabled", true);
    String sql =
        "SELECT "
            + hint
            + " sum(id) FROM lines JOIN orders ON l_order = o_id JOIN shops ON o_shop = s_id WHERE s_region = 2";

    assertThat(
            Queries.scans(spark, () -> rows(spark, sql)).stream()
                .filter(scan -> !scan.table().equals("c.db.shops"))
                .collect(
                    Collectors.groupingBy(
                        ScanRecord::table,
                        Collectors.summingLong(scan -> scan.get(Metric.ROWS_RETURNED)))))
        .isEqualTo(Map.of("c.db.orders", 400L, "c.db.lines", 12_000L));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "small = s_id                     | small: 20 keys removed 48,000 rows",
        "small = s_id * 4294967296 + 1    | small: 0 keys",
        "via.shop = s_id                  | via.shop: 20 keys removed 48,000 rows",
        "l_name = s_name                  | l_name: 20 keys removed 48,000 rows",
        "maybe = s_id                     | maybe: 20 keys removed 48,000 rows",
        "l_name = s_name AND small = s_id | 12,000 returned"
      })
  void keyMayBeWidenedNestedOrOneOfTwo(String condition, String report) {
    for (String threshold : List.of("100k", "-1")) {
      spark.conf().set(THRESHOLD, threshold);
      assertThat(
              analyze(
                  "SELECT count(*), sum(id) FROM lines JOIN shops ON "
                      + condition
                      + " WHERE s_region = 2",
                  "lines"))
          .contains(report);
    }
  }

  @Test
  void keysPassAnAggregateAndEnterSubqueries() {
    spark.conf().set(THRESHOLD, "-1");
    assertThat(
            analyze(
                "SELECT count(*) FROM orders WHERE total < 20 AND o_id * 30 < (SELECT avg(id) FROM lines WHERE l_order = o_id)",
                "lines"))
        .contains("l_order: 20 keys removed 59,400 rows");
    assertThat(
            analyze(
                "SELECT (SELECT sum(id) FROM lines JOIN orders ON l_order = o_id WHERE total < 20)",
                "lines"))
        .contains("l_order: 20 keys removed 59,400 rows");
  }

  @Test
  void keysThatRemoveLittleAreDroppedUnlessAGroupWouldBeCut() {
    spark.conf().set(THRESHOLD, "10k");
    String join = "SELECT sum(id) FROM %s JOIN shops ON small = s_id WHERE s_name NOT LIKE '%%99'";
    assertThat(analyze(join.formatted("lines"), "lines"))
        .contains("rows were not tested, because they removed so few");
    assertThat(
            analyze(
                join.formatted("(SELECT small, max(id) id FROM lines GROUP BY small)")
                    .replace("SELECT sum", "SELECT /*+ BROADCAST(shops) */ sum"),
                "lines"))
        .contains("small: 99 keys removed 600 rows\n");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "lines LEFT JOIN few ON maybe = s_id",
        "lines FULL JOIN few ON maybe = s_id",
        "lines LEFT ANTI JOIN few ON maybe = s_id",
        "lines JOIN few ON maybe <=> nullif(s_id, 2)",
        "lines WHERE maybe NOT IN (SELECT s_id FROM few)",
        "lines WHERE id < 3 OR maybe IN (SELECT s_id FROM few)"
      })
  void rowsThatAJoinNeedsAreKept(String from) {
    for (String threshold : List.of("100k", "-1")) {
      spark.conf().set(THRESHOLD, threshold);
      assertThat(
              analyze(
                  "WITH few AS (SELECT s_id FROM shops WHERE s_region = 2) SELECT count(*), sum(id) FROM "
                      + from,
                  "lines"))
          .contains("60,000 returned");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT o_id FROM orders WHERE rand() < 2 AND total < 20 LIMIT 50",
        "SELECT first(o_id) o_id FROM orders WHERE total < 20 GROUP BY total",
        "SELECT same(o_id) o_id FROM orders WHERE total < 20"
      })
  void sideThatMayChangeIsReadOnce(String side) {
    spark.conf().set(THRESHOLD, "-1");
    spark.udf().register("same", (UDF1<Long, Long>) value -> value, DataTypes.LongType);
    assertThat(analyze("SELECT sum(id) FROM lines JOIN (" + side + ") ON l_order = o_id", "lines"))
        .contains("no keys, because the other side might give other rows if it were read twice");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "total < 200 AND o_id < total AND total > (SELECT min(s_id) FROM shops) | 28",
        "total < 20 AND same(o_id) > 0 AND 100000 div o_id > 0                  | 20"
      })
  void conditionsBeforeASubqueryOrFunctionChooseTheKeys(String condition, int keys) {
    spark.conf().set(THRESHOLD, "-1");
    spark.conf().set("spark.sql.ansi.enabled", true);
    spark.udf().register("same", (UDF1<Long, Long>) value -> value, DataTypes.LongType);
    assertThat(
            analyze(
                "SELECT sum(id) FROM lines JOIN orders ON l_order = o_id WHERE " + condition,
                "lines"))
        .contains("l_order: " + keys + " keys removed");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "o_shop                         | l_order: 400 keys removed",
        "o_shop + 1 div (id - o_id + 2) | l_order: no keys"
      })
  void narrowedSideOfAnOuterJoinGivesKeysUnlessARowWithoutItsMatchCouldRaise(
      String value, String report) {
    spark.conf().set(THRESHOLD, "-1");
    assertThat(
            analyze(
                "SELECT sum(id) FROM orders LEFT JOIN lines ON l_order = o_id JOIN shops ON o_shop = s_id AND (s_id <= "
                    + value
                    + " OR id IS NULL)"
                    + " WHERE s_region = 2",
                "lines"))
        .contains(report);
  }

  @Test
  void smallTableWaitsForNoKeysWhereFewRowsAreLeft() {
    assertThat(
            analyze(
                "SELECT sum(id) FROM lines JOIN shops ON small = s_id JOIN regions ON s_region = r_id WHERE name = 'region 2' AND l_order = 2",
                "shops"))
        .contains("no keys, because other filters seem to leave too few rows");
  }

  @Test
  void twinsStillShareTheirShuffle() {
    spark.conf().set(THRESHOLD, "-1");
    Dataset<Row> query =
        spark.sql(
            """
            WITH sums AS (SELECT l_order, sum(id) n FROM lines GROUP BY l_order)
            SELECT max(n) FROM sums JOIN orders ON l_order = o_id WHERE total < 20
            UNION ALL SELECT max(n) FROM sums JOIN orders ON l_order = o_id WHERE total > 1900
            """);
    assertThat(rows(query)).hasSize(2);
    assertThat(Queries.plan(query)).containsOnlyOnce("BatchScan c.db.lines");
  }

  @Test
  void keyIsNotComputedForRowsThatTheQueryRemoves() {
    spark.conf().set(THRESHOLD, "-1");
    spark.conf().set("spark.sql.ansi.enabled", true);
    assertThat(
            analyze(
                "SELECT sum(id) FROM lines JOIN (SELECT o_id, rank() OVER (ORDER BY o_id) r FROM orders WHERE total < 20) ON r > 1 AND l_order = 100000 div o_id",
                "lines"))
        .contains("l_order: no keys");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void keysPassFromABroadcastOnToAShuffle(boolean adaptive) {
    spark.conf().set(THRESHOLD, "-1");
    spark.conf().set("spark.sql.adaptive.enabled", adaptive);
    assertThat(
            analyze(
                "SELECT /*+ BROADCAST(shops) */ sum(id) FROM lines JOIN orders ON l_order = o_id JOIN shops ON o_shop = s_id WHERE s_region = 2",
                "lines"))
        .contains("l_order: 400 keys removed 48,000 rows");
  }

  /** Spark has 16 threads for subqueries. */
  @Test
  @Timeout(120)
  void subqueriesThatWaitForKeysDoNotStarveThem() {
    spark.conf().set(THRESHOLD, "-1");
    String sql =
        IntStream.rangeClosed(1, 17)
            .mapToObj(
                i ->
                    "(SELECT count(*) FROM lines JOIN orders ON l_order = o_id WHERE total < "
                        + i
                        + ")")
            .collect(Collectors.joining(" + ", "SELECT ", ""));
    assertThat(rows(spark, sql)).containsExactly(String.valueOf(30 * 17 * 18 / 2));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "WITH s AS (SELECT * FROM shops WHERE rand() < s_id + 2) SELECT /*+ BROADCAST(a, b) */ count(*), sum(via.x) FROM lines JOIN s a ON l_order = a.s_id JOIN s b ON via.shop = b.s_id WHERE b.s_name LIKE '%2'",
        "SELECT /*+ BROADCAST(s) */ count(*) FROM lines JOIN (SELECT * FROM shops WHERE rand() < s_id + 2 AND s_region = 1) s ON via.shop = s_id"
      })
  void randomBroadcastSideGivesNoKeys(String sql) {
    assertThat(analyze(sql, "lines")).contains("60,000 returned");
  }

  @Test
  void longKeysAreNotCollected() {
    spark.conf().set(THRESHOLD, "-1");
    String sql =
        "SELECT sum(id) FROM lines JOIN (SELECT max(s_name) || repeat('!', IF(s_id = 2, %d, 0)) name FROM shops WHERE s_region = 2 GROUP BY s_id) ON l_name = name";
    assertThat(analyze(sql.formatted(10), "lines")).contains("l_name: 20 keys");
    assertThat(analyze(sql.formatted(100), "lines")).contains("no keys, because some are too long");
  }
}

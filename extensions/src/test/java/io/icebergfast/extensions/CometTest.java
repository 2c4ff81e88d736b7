package io.icebergfast.extensions;

import static io.icebergfast.extensions.Queries.plan;
import static io.icebergfast.extensions.Queries.rows;
import static io.icebergfast.extensions.Queries.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.metrics.Metric;
import io.icebergfast.testkit.Directories;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real Comet above our scan, with no setting but those that load it. */
@Tag("comet")
final class CometTest {
  private static final String BRIDGE = "CometSparkColumnarToColumnar";
  private static final Path WAREHOUSE = Directories.temporary("comet");
  private static final String COLUMNS =
      """
      id, int(id % 10) day, id % 500 k, nullif('s' || id % 7, 's3') s, md5(string(id)) u, unhex(hex(id)) bytes,
      CAST(id / 100 AS DECIMAL(7, 2)) narrow, CAST(nullif(id % 9, 1) / 3 AS DECIMAL(15, 4)) middle, CAST(-id * 1E20 AS DECIMAL(30, 2)) wide,
      IF(id % 8 = 0, NULL, named_struct('b', id % 3 = 0, 'f', float(id / 4), 'd', nullif(id % 4, 1) / 2D, 'i', int(id), 'l', id,
        'on', date_add(DATE '2020-01-01', int(id % 99)), 'at', timestamp_seconds(id), 'in', named_struct('s', 'x' || id % 3))) st,
      IF(id % 5 = 0, NULL, slice(array('a', NULL, string(id)), 1, int(id % 4))) words,
      IF(id % 6 = 0, NULL, map('k', nullif(string(id % 3), '0'), 'id', string(id))) m, array(id) numbers
      """;

  private final SparkSession spark = Sessions.inWarehouse(Sessions.fresh(), WAREHOUSE);

  @BeforeAll
  static void createTables() {
    SparkSession spark = Sessions.inWarehouse(Sessions.fresh(), WAREHOUSE);
    spark.sql(
        "CREATE TABLE t USING iceberg PARTITIONED BY (day) AS SELECT "
            + COLUMNS
            + " FROM range(0, 60000, 1, 1)");
    spark.sql(
        "CREATE TABLE d USING iceberg AS SELECT int(id) day, id k, 'd' || id name FROM range(0, 500, 1, 1)");
  }

  private List<String> bySparkAndStock(String sql) {
    spark.conf().set("spark.comet.enabled", false);
    try {
      return Queries.withStock(spark, () -> rows(spark, sql));
    } finally {
      spark.conf().unset("spark.comet.enabled");
    }
  }

  /** Checks the rows, and returns the plan that gave them. */
  private String run(String sql) {
    Dataset<Row> query = spark.sql(sql);
    assertThat(rows(query)).isEqualTo(bySparkAndStock(sql));
    return plan(query);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void everyTypeThatTheBridgeTakesArrivesWhole(boolean adaptive) {
    spark.conf().set("spark.sql.adaptive.enabled", adaptive);
    assertThat(
            run(
                "SELECT id + 1, s, u, hex(bytes), narrow, middle, wide, st, words, m FROM t WHERE day < 2 DISTRIBUTE BY k"))
        .contains(Queries.FAST, BRIDGE, "CometProject");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void dynamicPruningAndJoinKeysSurviveTheBridge(boolean adaptive) {
    spark.conf().set("spark.sql.adaptive.enabled", adaptive);
    String join =
        "SELECT %s name, sum(narrow) FROM t JOIN d USING (%s) WHERE name IN ('d1', 'd2') GROUP BY 1";
    for (String hint : List.of("", "/*+ MERGE(d) */")) {
      assertThat(run(join.formatted(hint, "day"))).containsPattern("Comet\\w+Join");
      assertThat(
              Queries.onlyScan(spark.sql(join.formatted(hint, "day")), "t").get(Metric.FILES_READ))
          .isEqualTo(2);
      assertThat(run(join.formatted(hint, "k"))).containsPattern("Comet\\w+Join");
      assertThat(
              Queries.onlyScan(spark.sql(join.formatted(hint, "k")), "t").get(Metric.ROWS_RETURNED))
          .isEqualTo(240);
    }
  }

  /** Pruning by one run of such a side, and joining with another, could lose rows. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT day FROM d WHERE day < 10 AND name LIKE 'd%' ORDER BY k DESC LIMIT 3",
        "SELECT day FROM t GROUP BY day HAVING count(*) > 2 LIMIT 3"
      })
  void sideThatPrunesAnotherScanIsReadOnce(String side) {
    for (boolean adaptive : List.of(true, false)) {
      spark.conf().set("spark.sql.adaptive.enabled", adaptive);
      assertThat(
              run("SELECT /*+ BROADCAST(s) */ count(id) FROM t JOIN (" + side + ") s USING (day)"))
          .contains("dynamicpruningexpression(day", "ReusedExchange");
    }
  }

  @Test
  void aggregateKeepsItsVectorsWhereTheUserBridgesEveryScan() {
    spark.conf().set("spark.comet.sparkToColumnar.enabled", true);
    spark.conf().set("spark.comet.sparkToColumnar.supportedOperatorList", "BatchScan");
    assertThat(run("SELECT sum(k) FROM t")).contains("IcebergFastAggregate");
  }

  @ParameterizedTest
  @ValueSource(strings = {"SELECT max(day) last FROM t WHERE k < 3", "SELECT max(day) last FROM t"})
  void joinWithAnAggregateStaysComets(String side) {
    assertThat(run("SELECT sum(id) FROM t JOIN (" + side + ") ON day = last"))
        .containsPattern("Comet\\w+Join");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void fewGroupsAreAggregatedInTheScanAndManyByComet(boolean adaptive) {
    spark.conf().set("spark.sql.adaptive.enabled", adaptive);
    spark.sql(
        """
        CREATE TABLE IF NOT EXISTS groups USING iceberg AS
        SELECT id, id % 500 k, nullif('s' || id % 7, 's3') s, md5(string(id)) u, format_string('n%06d', id) sorted,
          format_string('https://example.com/item/%09d', id) url,
          CAST(id / 100 AS DECIMAL(7, 2)) narrow
        FROM range(0, 80000, 1, 4)
        """);
    String sql = "SELECT %s, %s FROM groups GROUP BY 1 ORDER BY 1";
    // Comet finishes some functions of another engine, and leaves others to Spark.
    for (String functions :
        List.of(
            "sum(id)",
            "min(narrow), max(id)",
            "avg(id)",
            "sum(narrow), avg(narrow)",
            "count(u), max(u)",
            "count(DISTINCT id % 3), sum(id)")) {
      for (String key : List.of("s", "k")) {
        String plan = run(sql.formatted(key, functions));
        assertThat(plan.contains("IcebergFastAggregate"))
            .as(plan)
            .isEqualTo(!functions.contains("DISTINCT"));
      }
    }
    assertThat(run("SELECT s, count(DISTINCT day), sum(id) FROM t GROUP BY s"))
        .contains("IcebergFastAggregate");
    for (String key : List.of("id", "u", "sorted", "url", "id % 3")) {
      assertThat(run(sql.formatted(key, "sum(k)"))).contains(BRIDGE, "CometHashAggregate");
    }
  }

  /** Comet merges the groups of these functions, from buffers that it did not fill. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void nullsAndNansOfFewGroupsSurviveCometsMerge(boolean ansi) {
    spark.conf().set("spark.sql.ansi.enabled", ansi);
    spark.sql(
        """
        CREATE TABLE IF NOT EXISTS odd USING iceberg TBLPROPERTIES ('read.split.open-file-cost' = '134217728') AS
        SELECT nullif(id % 6, 5) k, IF(id % 6 = 0 OR (id % 6 = 1 AND id < 300), NULL, id) l,
          CASE WHEN id % 6 = 0 THEN NULL WHEN id % 6 = 2 OR id = 3 THEN double('NaN')
            WHEN id % 6 = 4 THEN double('-Infinity') ELSE id / 4D END d
        FROM range(0, 600, 1, 4)
        """);
    for (String function :
        List.of("sum(l)", "avg(l)", "min(l), max(l)", "sum(d)", "avg(d)", "min(d), max(d)")) {
      assertThat(run("SELECT k, " + function + " FROM odd GROUP BY k"))
          .contains("IcebergFastAggregate");
    }
  }

  @Test
  void longRepeatedStringsAreNotCopiedOnTheHeap() {
    spark.sql(
        "CREATE TABLE repeats USING iceberg AS SELECT id, repeat(string(id % 3), 10000) s FROM range(0, 2000, 1, 1)");
    assertThat(run("SELECT sum(length(s)), max(hash(s)) FROM repeats GROUP BY id % 2"))
        .contains(BRIDGE);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void fewFirstRowsStaySparksUnlessTheyAreJoined(boolean adaptive) {
    spark.conf().set("spark.sql.adaptive.enabled", adaptive);
    String latest = "SELECT id, k, m FROM t ORDER BY id DESC LIMIT 10";
    assertThat(run(latest)).contains(Queries.FAST).doesNotContain("Comet");
    assertThat(text(spark, "EXPLAIN ANALYZE " + latest)).contains("not used, because a LIMIT");
    assertThat(run("SELECT id FROM t ORDER BY u LIMIT 55000")).contains(BRIDGE);
    assertThat(run("SELECT id, name FROM (" + latest + ") JOIN d USING (k)"))
        .containsPattern("Comet\\w+Join");
  }

  @Test
  void cachedTableHasItsRows() {
    String sql = "SELECT id, s, narrow, wide, st, m FROM t WHERE k = 7";
    List<String> expected = bySparkAndStock(sql);
    Dataset<Row> cached = spark.sql(sql).cache();
    try {
      assertThat(rows(cached)).isEqualTo(expected);
    } finally {
      cached.unpersist();
    }
  }

  @Test
  void otherSourcesKeepTheUsersSettings() {
    String folder = Directories.temporary("json").resolve("rows").toString();
    spark.range(3).write().json(folder);
    spark.conf().set("spark.sql.sources.useV1SourceList", "");
    spark.read().json(folder).createOrReplaceTempView("other");
    assertThat(run("SELECT id + 1 FROM other UNION ALL SELECT id + 1 FROM t WHERE id < 3"))
        .containsOnlyOnce("CometSpark");
  }

  @Test
  void columnsThatTheBridgeCannotTakeAreReadByComet() {
    String sql = "SELECT numbers FROM t WHERE id < 3";
    assertThat(run(sql)).contains("CometIcebergNativeScan").doesNotContain(Queries.FAST);
    assertThat(text(spark, "EXPLAIN ANALYZE " + sql))
        .contains("left to Comet", "its bridge cannot take numbers, of type ARRAY<BIGINT>");
    spark.conf().set("spark.icebergfast.enabled", true);
    assertThat(run(sql)).contains(Queries.FAST).doesNotContain(BRIDGE);
  }

  @Test
  void equalityDeletesStayWithTheFastScanWhateverTheColumns() throws Exception {
    spark.sql("CREATE TABLE e USING iceberg AS SELECT id, array(id) numbers FROM range(10)");
    EqualityDeletes.ofFirstIds(spark, "c.db.e", 3);
    assertThat(run("SELECT numbers FROM e")).contains(Queries.FAST).doesNotContain(BRIDGE);
  }

  @Test
  void analyzeSaysWhichWayAScanWent() {
    assertThat(text(spark, "EXPLAIN ANALYZE SELECT upper(u) FROM t WHERE id < 3"))
        .contains("Comet       its operators take the rows");
    String total = "SELECT count(s), sum(k), avg(narrow), max(u) FROM t";
    assertThat(run(total)).contains("IcebergFastAggregate").doesNotContain(BRIDGE);
    assertThat(text(spark, "EXPLAIN ANALYZE " + total))
        .contains("not used on the rows, because an aggregate with few groups");
    String files = "SELECT DISTINCT input_file_name() FROM t WHERE day = 1";
    assertThat(run(files)).doesNotContain(BRIDGE);
    assertThat(text(spark, "EXPLAIN ANALYZE " + files))
        .contains("Comet       not used, because the query asks for the name of the file");
  }

  @Test
  void eitherCanBeSwitchedOff() {
    String sql = "SELECT s, sum(k) FROM t GROUP BY s";
    assertThat(Queries.withStock(spark, () -> plan(spark.sql(sql))))
        .contains("CometIcebergNativeScan")
        .doesNotContain(Queries.FAST);
    spark.conf().set("spark.comet.enabled", false);
    assertThat(run(sql)).contains("IcebergFastAggregate").doesNotContain("Comet");
  }

  @Test
  void readsAreLeftToCometIfItsRulesRunFirst() {
    SparkConf conf = spark.sparkContext().conf();
    String usual = conf.get("spark.sql.extensions");
    conf.set("spark.sql.extensions", "org.apache.comet.CometSparkSessionExtensions," + usual);
    try {
      assertThat(text(spark, "EXPLAIN ANALYZE SELECT k FROM d"))
          .contains("Comet's extension comes before")
          .doesNotContain(Queries.FAST);
    } finally {
      conf.set("spark.sql.extensions", usual);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy-on-write", "merge-on-read"})
  void mergeChangesTheRightRows(String mode) {
    spark.sql(
        "CREATE OR REPLACE TABLE target USING iceberg TBLPROPERTIES ('write.merge.mode' = '"
            + mode
            + "') AS SELECT id, 0L v FROM range(0, 8000, 1, 8)");
    spark.sql(
        "MERGE INTO target t USING (SELECT k * 4000 id, k v FROM d WHERE k IN (1, 2)) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *");
    assertThat(bySparkAndStock("SELECT count(*), sum(v * id) FROM target"))
        .containsExactly("8001|20000");
  }
}

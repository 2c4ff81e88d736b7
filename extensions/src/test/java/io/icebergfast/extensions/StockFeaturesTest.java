package io.icebergfast.extensions;

import static io.icebergfast.extensions.Queries.FAST;
import static io.icebergfast.extensions.Queries.onlyScan;
import static io.icebergfast.extensions.Queries.plan;
import static io.icebergfast.extensions.Queries.rows;
import static io.icebergfast.extensions.Queries.scans;
import static io.icebergfast.extensions.Queries.withStock;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.icebergfast.metrics.Metric;
import io.icebergfast.report.ScanRecord;
import io.icebergfast.spark.FastRuntime;
import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.Releases;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.spark.SparkCatalog;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What Spark does for stock's scan, it does for ours. */
final class StockFeaturesTest {
  private static final String JOIN =
      "SELECT id, name FROM sales JOIN days USING (day) WHERE name = 'd2'";

  private final SparkSession spark = Shop.session();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT * FROM sales",
        "SELECT id FROM sales WHERE day = 1",
        "SELECT id FROM sales WHERE item = 1",
        "SELECT price FROM sales WHERE id > 250 AND day < 3",
        "SELECT day FROM days WHERE name = 'd1'",
        "SELECT id, _file FROM sales VERSION AS OF 'early'",
        JOIN
      })
  void sizeEstimatesAreStocks(String sql) {
    Supplier<Long> size =
        () -> spark.sql(sql).queryExecution().optimizedPlan().stats().sizeInBytes().toLong();
    // Spark rounds at each projection.
    assertThat(size.get()).isCloseTo(withStock(spark, size), within(2L));
  }

  @ParameterizedTest
  @CsvSource({"10m, BroadcastHashJoin", "200, BroadcastHashJoin", "20, SortMergeJoin"})
  void joinStrategiesAreStocks(String threshold, String strategy) {
    spark.conf().set("spark.sql.autoBroadcastJoinThreshold", threshold);
    assertThat(plan(spark.sql(JOIN))).contains(strategy, FAST);
    assertThat(withStock(spark, () -> plan(spark.sql(JOIN)))).contains(strategy);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        JOIN,
        "SELECT id FROM sales WHERE day IN (SELECT day FROM days WHERE name = 'd2')"
      })
  void joinKeysPrunePartitions(String sql) {
    ScanRecord sales = onlyScan(spark.sql(sql), "sales");
    assertThat(sales.get(Metric.FILES_READ)).isEqualTo(1);
    assertThat(sales.get(Metric.ROWS_RETURNED)).isEqualTo(100);
  }

  /** Spark copies the subquery into both sides of the union, and with it one scan object. */
  @ParameterizedTest
  @ValueSource(strings = {"WHERE name = 'd2'", ""})
  void keysOfOneJoinDoNotPruneAnotherThatSharesItsScan(String secondFilter) {
    spark.conf().set("spark.sql.optimizer.dynamicPartitionPruning.reuseBroadcastOnly", false);
    String sql =
        """
        SELECT * FROM (SELECT day FROM days WHERE name = 'd1' UNION ALL SELECT day FROM days %s)
        WHERE day IN (SELECT day FROM sales)\
        """
            .formatted(secondFilter);
    assertThat(plan(spark.sql(sql))).contains("dynamicpruning");
    assertThat(rows(spark, sql))
        .isEqualTo(secondFilter.isEmpty() ? List.of("0", "1", "1", "2", "3") : List.of("1", "2"));
  }

  @Test
  void sparksBloomFilterJoinSurvives() {
    spark.conf().set("spark.sql.autoBroadcastJoinThreshold", -1);
    spark.conf().set("spark.sql.optimizer.runtime.bloomFilter.applicationSideScanSizeThreshold", 1);
    Dataset<Row> join =
        spark.sql("SELECT id FROM sales JOIN days d ON item = d.day WHERE name = 'd2'");
    assertThat(plan(join)).contains("might_contain", FAST);
    assertThat(rows(join)).hasSize(40);
  }

  @Test
  void storagePartitionedJoinNeedsNoShuffle() {
    spark.conf().set("spark.sql.autoBroadcastJoinThreshold", -1);
    spark.conf().set("spark.sql.iceberg.planning.preserve-data-grouping", true);
    spark.conf().set("spark.sql.requireAllClusterKeysForCoPartition", false);
    Dataset<Row> join =
        spark.sql(
            "SELECT a.id, b.price FROM sales a JOIN c.db.sales.branch_side b USING (day, id)");
    assertThat(rows(join)).hasSize(200);
    assertThat(plan(join)).contains("SortMergeJoin", FAST).doesNotContain("Exchange");
  }

  @Test
  void equalScansAndTheirExchangesRunOnce() {
    spark.conf().set("spark.sql.autoBroadcastJoinThreshold", -1);
    Dataset<Row> join = spark.sql("SELECT a.id FROM sales a JOIN sales b ON a.id = b.id");
    assertThat(onlyScan(join, "sales").get(Metric.ROWS_RETURNED)).isEqualTo(400);
    assertThat(plan(join)).contains("ReusedExchange");
    // Earlier, Spark merges no subqueries over a source of this kind.
    assumeTrue(Releases.sparkIsAtLeast("4.1"));
    Dataset<Row> twice =
        spark.sql("SELECT (SELECT sum(id) FROM sales), (SELECT avg(id) FROM sales)");
    assertThat(onlyScan(twice, "sales").get(Metric.ROWS_RETURNED)).isEqualTo(400);
  }

  @Test
  void scansThatDifferInAnythingPushedAreNotReused() {
    String union =
        Stream.of(
                "sales",
                "sales WHERE item = 1",
                "sales WHERE item < 2",
                "sales VERSION AS OF 'early'",
                "(SELECT id FROM sales LIMIT 3)",
                "(SELECT id FROM sales LIMIT 5)")
            .map(from -> "SELECT count(DISTINCT id) FROM " + from)
            .collect(Collectors.joining(" UNION ALL "));
    assertThat(rows(spark, union)).containsExactlyInAnyOrder("400", "40", "80", "200", "3", "5");
  }

  @Test
  void cachedTableIsFilledFastAndFollowsWritesAndRefreshes() {
    Path warehouse = Directories.temporary("cached");
    SparkSession reader = Sessions.inWarehouse(Sessions.fresh(), warehouse);
    reader.sql("CREATE TABLE t USING iceberg AS SELECT 1 id");
    try {
      reader.sql("CACHE TABLE t");
      assertThat(FastRuntime.get().history().of(reader)).hasSize(1);
      assertThat(plan(reader.table("t"))).contains("InMemoryRelation", FAST);
      assertThat(scans(reader, () -> rows(reader.table("t")))).isEmpty();
      reader.sql("INSERT INTO t VALUES (2)");
      assertThat(rows(reader.table("t"))).containsExactly("1", "2");

      // Earlier, Spark fills the cache again from the copy of the table that it had.
      assumeTrue(Releases.sparkIsAtLeast("4.1"));
      reader.conf().set("spark.sql.catalog.other", SparkCatalog.class.getName());
      reader.conf().set("spark.sql.catalog.other.type", "hadoop");
      reader.conf().set("spark.sql.catalog.other.warehouse", warehouse.toString());
      reader.sql("INSERT INTO other.db.t VALUES (3)");
      assertThat(rows(reader.table("t"))).containsExactly("1", "2");
      reader.sql("REFRESH TABLE t");
      assertThat(rows(reader.table("t"))).containsExactly("1", "2", "3");
      assertThat(plan(reader.table("t"))).contains("InMemoryRelation");
    } finally {
      reader.catalog().clearCache();
    }
  }

  @Test
  void insertAndRefreshReachACachedDataFrameOfOurFormat() {
    assumeTrue(Releases.sparkIsAtLeast("4.1"));
    SparkSession plain = Sessions.withEmptyWarehouse();
    plain.sql("CREATE TABLE t USING iceberg AS SELECT 1 id");
    Dataset<Row> cached =
        plain.read().format("iceberg-fast").load("c.db.t").where("id > 0").cache();
    try {
      assertThat(rows(cached)).containsExactly("1");
      plain.sql("INSERT INTO t VALUES (2)");
      assertThat(rows(cached.select("id"))).containsExactly("1", "2");
      assertThat(scans(plain, () -> rows(cached.select("id")))).isEmpty();
      plain.sql("REFRESH TABLE t");
      assertThat(scans(plain, () -> rows(cached.select("id")))).hasSize(1);
    } finally {
      plain.catalog().clearCache();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void inputFileNameIsEachRowsFile(boolean vectorized) {
    spark.conf().set("spark.sql.iceberg.vectorization.enabled", vectorized);
    String sql =
        "SELECT id, input_file_name(), input_file_name() = _file FROM sales WHERE item = 3";
    assertThat(rows(spark, sql))
        .hasSize(40)
        .allMatch(row -> row.endsWith(".parquet|true"))
        .isEqualTo(withStock(spark, () -> rows(spark, sql)));
  }

  @Test
  void ungroupedCountMinAndMaxComeFromManifests() {
    String sql = "SELECT count(*), count(item), min(id), max(id) FROM sales WHERE day >= 2";
    ScanRecord scan = onlyScan(spark.sql(sql), "sales");
    assertThat(scan.get(Metric.FILES_ANSWERED_FROM_METADATA)).isEqualTo(2);
    assertThat(scan.get(Metric.FILES_READ)).isZero();
    assertThat(rows(spark, sql)).containsExactly("200|200|200|399");
  }

  @ParameterizedTest
  @CsvSource({
    "count(*) FROM sales WHERE item = 3, 40",
    "max(d) FROM odd, NaN",
    "max(name) FROM days, d3",
    "sum(id) FROM sales, 79800",
    "count(DISTINCT id) FROM sales, 400"
  })
  void aggregatesInDoubtAreScanned(String query, String answer) {
    List<ScanRecord> scans =
        scans(spark, () -> assertThat(rows(spark, "SELECT " + query)).containsExactly(answer));
    assertThat(scans).singleElement().matches(scan -> scan.get(Metric.FILES_READ) > 0);
  }
}

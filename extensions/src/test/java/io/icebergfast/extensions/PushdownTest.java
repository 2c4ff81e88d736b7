package io.icebergfast.extensions;

import static io.icebergfast.extensions.Queries.FAST;
import static io.icebergfast.extensions.Queries.onlyScan;
import static io.icebergfast.extensions.Queries.plan;
import static io.icebergfast.extensions.Queries.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.icebergfast.metrics.Metric;
import io.icebergfast.report.ScanRecord;
import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.Releases;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which filters the scan takes from Spark, and which it must not. */
final class PushdownTest {
  private final SparkSession spark = Shop.session();

  @Test
  void filterIsClaimedWithoutAJoinSoThatTheLimitReachesTheScan() {
    Dataset<Row> query = spark.sql("SELECT id FROM sales WHERE item = 3 LIMIT 2");
    assertThat(plan(query)).contains("leftToSpark=[]", "limit=2").doesNotContain("Filter (");
    assertThat(rows(query)).hasSize(2).allMatch(id -> id.endsWith("3"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"ASC", "DESC"})
  void partitionsThatATopNDropsDoNotCountAsRead(String direction) {
    ScanRecord scan =
        onlyScan(spark.sql("SELECT id FROM sales ORDER BY id " + direction + " LIMIT 1"), "sales");
    assertThat(scan.get(Metric.PARTITIONS_READ)).isEqualTo(scan.get(Metric.FILES_READ)).isOne();
  }

  @Test
  void belowAJoinTheFilterStaysInThePlanAndIsAppliedInTheScanToo() {
    Dataset<Row> query =
        spark.sql("SELECT s.id FROM sales s JOIN range(400) USING (id) WHERE item = 3");
    assertThat(onlyScan(query, "sales").get(Metric.ROWS_RETURNED)).isEqualTo(40);
    assertThat(plan(query)).containsPattern("Filter .*item#\\d+ = 3");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "name LIKE '%d%1%'             | 1 | true",
        "name LIKE '_1%'               | 1 | true",
        "name NOT LIKE '%d%1%'         | 3 | true",
        "name NOT LIKE '%1%d%'         | 4 | true",
        "name NOT LIKE '%é%d_'         | 4 | true",
        "name LIKE '%!d%1_' ESCAPE 'x' | 0 | true",
        "name NOT LIKE '_%x%%' ESCAPE 'x' | 4 | false"
      })
  void likeAboveAScanLooksForAWordFirst(String condition, int count, boolean screened) {
    spark.conf().set("spark.sql.adaptive.enabled", true);
    Dataset<Row> query = spark.sql("SELECT /*+ REPARTITION(2) */ day FROM days WHERE " + condition);

    assertThat(rows(query)).hasSize(count);
    assertThat(query.queryExecution().executedPlan().toString().contains("Contains(name"))
        .isEqualTo(screened);
  }

  @Test
  void jarAloneClaimsWhatStockClaims() {
    Dataset<Row> query =
        Shop.sessionWith()
            .read()
            .format("iceberg-fast")
            .load("c.db.sales")
            .where("day = 1 AND item = 3");
    assertThat(plan(query))
        .contains(FAST)
        .containsPattern("Filter .*item#\\d+ = 3")
        .doesNotContainPattern("Filter .*day#\\d+ = 1");
    assertThat(rows(query)).hasSize(10);
  }

  @Test
  void scanThatGoesToStockAfterItsFiltersLosesNone() {
    assumeTrue(Releases.haveVariants());
    spark.conf().set("spark.icebergfast.fallback", "allow");
    Dataset<Row> variant = spark.sql("SELECT to_json(v) FROM loose WHERE id = 1");
    assertThat(rows(variant)).containsExactly("[7]");
    assertThat(plan(variant)).doesNotContain(FAST).containsPattern("Filter .*id#\\d+ = 1");
    assertThat(plan(spark.sql("SELECT id FROM loose"))).contains(FAST);
  }

  @Test
  void fileThatStockReadsIsFilteredByUs() {
    spark.conf().set("spark.icebergfast.fallback", "allow");
    Dataset<Row> query = spark.sql("SELECT id FROM orc WHERE id = 1");
    assertThat(plan(query)).contains("leftToSpark=[]");
    assertThat(rows(query)).containsExactly("1");
  }

  @Test
  void lossyLiteralsAndNegationsGiveSqlsRows() {
    Path warehouse = Directories.temporary("literals");
    SparkSession extended = Sessions.inWarehouse(Sessions.fresh(), warehouse);
    extended.sql(
        """
        CREATE TEMP VIEW memory AS SELECT * FROM VALUES
          (1, DATE'1582-10-10', string(X'FF'), named_struct('a', 1)),
          (2, DATE'1582-10-15', string(X'EFBFBD'), named_struct('a', 2)),
          (3, NULL, NULL, NULL) t(k, d, s, r)\
        """);
    extended.sql("CREATE TABLE t USING iceberg AS SELECT /*+ COALESCE(1) */ * FROM memory");
    SparkSession alone = Sessions.inWarehouse(Sessions.withExtensions(), warehouse);
    for (String filter :
        List.of(
            "d = DATE'1582-10-10'",
            "d < DATE'1582-10-12'",
            "s = string(X'FF')",
            "s <> string(X'FF')",
            "r = named_struct('a', 2)",
            "NOT (d > DATE'2000-01-01')",
            "NOT (d > DATE'2000-01-01' AND k = 3)")) {
      List<String> expected = rows(extended.table("memory").where(filter).select("k"));
      assertThat(rows(extended.table("t").where(filter).select("k")))
          .as(filter)
          .isNotEmpty()
          .isEqualTo(expected);
      assertThat(rows(alone.read().format("iceberg-fast").load("c.db.t").where(filter).select("k")))
          .as(filter + ", with the jar alone")
          .isEqualTo(expected);
    }
  }

  @Test
  void nullFieldOfAStructInAListOrMapIsNullToARowTest() {
    SparkSession own = Sessions.withEmptyWarehouse();
    own.sql(
        "CREATE TABLE t USING iceberg AS SELECT id, array(s) items, map('k', s) m FROM (SELECT id, named_struct('qty', nullif(id, 1)) s FROM range(0, 3, 1, 1))");
    for (String filter : List.of("items[0].qty IS NULL", "coalesce(m['k'].qty, -1) = -1")) {
      assertThat(rows(own, "SELECT id FROM t WHERE " + filter + " ORDER BY id LIMIT 2"))
          .as(filter)
          .containsExactly("1");
    }
  }

  @Test
  void aggregatesOverNoRowsGiveOneRow() {
    assertThat(rows(spark, "SELECT count(*), max(id) FROM sales WHERE day = 9"))
        .containsExactly("0|null");
    assertThat(rows(spark, "SELECT count(*), sum(id) FROM sales WHERE day = 9"))
        .containsExactly("0|null");
  }
}

package io.icebergfast.extensions;

import static io.icebergfast.extensions.Queries.FAST;
import static io.icebergfast.extensions.Queries.plan;
import static io.icebergfast.extensions.Queries.rows;
import static io.icebergfast.extensions.Queries.text;
import static io.icebergfast.extensions.Queries.withStock;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.icebergfast.testkit.Releases;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Samples and seeded functions draw the rows that they draw without us. */
final class SamplesTest {
  private final SparkSession spark = Shop.session();

  /** One manifest, because stock lists the files of several in whichever order they arrive. */
  @BeforeEach
  void readOneCommit() {
    spark.sql("CREATE TEMP VIEW sales AS SELECT * FROM c.db.sales VERSION AS OF 'early'");
  }

  @Test
  void dataFramesDrawStocksRowsAndTheirParentStaysFast() {
    for (Dataset<Row> sales :
        List.of(
            spark.table("sales"),
            spark
                .read()
                .format("iceberg-fast")
                .option("versionAsOf", "early")
                .load("c.db.sales"))) {
      assertStocks(() -> sales.sample(0.3, 42));
      assertStocks(() -> sales.randomSplit(new double[] {0.8, 0.2}, 42)[1]);
      assertStocks(() -> sales.stat().sampleBy("item", Map.of(1, 0.5, 2, 0.5), Long.MAX_VALUE));
      assertThat(plan(sales.select("id"))).contains(FAST);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT id FROM sales TABLESAMPLE (30 PERCENT) REPEATABLE (7)",
        "SELECT id, randn(42) FROM sales",
        "SELECT id FROM sales ORDER BY rand(42) LIMIT 9",
        "SELECT (SELECT sum(id) FROM sales WHERE rand(42) < 0.5)",
        "SELECT id, rand(42) FROM range(500) WHERE id IN (SELECT id FROM sales)",
        "WITH a AS (TABLE sales), b AS (SELECT id FROM a) SELECT id, rand(42) FROM b",
        "WITH a AS (TABLE sales) SELECT id, rand(42) FROM a UNION ALL SELECT id, rand(1) FROM a",
        "SELECT id, rand(42) FROM plain",
        "SELECT * FROM drawn"
      })
  void queriesDrawStocksRows(String sql) {
    spark.sql("CREATE TEMP VIEW plain AS TABLE sales");
    spark.sql("CREATE TEMP VIEW drawn AS SELECT id FROM sales WHERE rand(42) < 0.5");
    assertStocks(() -> spark.sql(sql));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"uniform(0, 99%s)", "randstr(5%s)", "shuffle(array(id, 1, 2)%s)", "uuid(%s)"})
  void newerFunctionsAreStocksOnlyWithASeed(String call) {
    assumeTrue(Releases.sparkIsAtLeast("4.0"));
    String sql = "SELECT id, " + call + " FROM sales";
    assertStocks(() -> spark.sql(sql.formatted(call.startsWith("uuid") ? "42" : ", 42")));
    assertThat(plan(spark.sql(sql.formatted("")))).contains(FAST);
  }

  @Test
  void otherScansStayFastAndExplainSaysWhyOneIsNot() {
    assertThat(
            plan(spark.sql("SELECT rand(), uuid(), monotonically_increasing_id(), id FROM sales")))
        .contains(FAST);
    assertThat(
            text(
                spark,
                "EXPLAIN ANALYZE SELECT * FROM sales JOIN days TABLESAMPLE (99 PERCENT) USING (day)"))
        .contains(FAST + " c.db.sales", "Stock Iceberg scan of c.db.days", "under a sample")
        .doesNotContain("fallback", FAST + " c.db.days");
  }

  @Test
  void sampleOfACachedTableStillReadsTheCache() {
    spark.sql("CACHE LAZY TABLE days");
    try {
      assertThat(plan(spark.table("days").sample(0.5, 42))).contains("InMemoryRelation");
    } finally {
      spark.catalog().clearCache();
    }
  }

  private void assertStocks(Supplier<Dataset<Row>> query) {
    Dataset<Row> ours = query.get();
    assertThat(plan(ours)).contains("BatchScan").doesNotContain(FAST);
    assertThat(rows(ours)).isNotEmpty().isEqualTo(withStock(spark, () -> rows(query.get())));
  }
}

package io.icebergfast.extensions;

import static io.icebergfast.extensions.Queries.count;
import static io.icebergfast.extensions.Queries.rows;
import static io.icebergfast.extensions.Queries.text;
import static io.icebergfast.extensions.Queries.withStock;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.icebergfast.extensions.explain.Determinism;
import io.icebergfast.spark.FastRuntime;
import io.icebergfast.testkit.Releases;
import org.apache.iceberg.Table;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF0;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** EXPLAIN VERIFY. */
final class VerifyTest {
  private final SparkSession spark = Shop.session();

  @Test
  void sameRowsGetBothTimesAndAVerdict() {
    int persisted = spark.sparkContext().getPersistentRDDs().size();
    assertThat(verify("SELECT item, name FROM sales JOIN days USING (day) WHERE id < 150"))
        .matches(
            """
            iceberg-fast   150 rows in [\\d,]+ ms
            stock Iceberg  150 rows in [\\d,]+ ms
            Verdict: SAME rows as stock Iceberg.
            """);
    assertThat(FastRuntime.get().history().of(spark))
        .as("only one of the two runs is ours")
        .hasSize(2);
    assertThat(spark.sparkContext().getPersistentRDDs().size()).isEqualTo(persisted);
  }

  @Test
  void catchesTheNanThatStockLoses() {
    assertThat(verify("SELECT * FROM odd WHERE d > 100"))
        .contains(
            """
            Verdict: DIFFERENT rows from stock Iceberg.
            Rows that only iceberg-fast returned: 1
              (2, NaN)
            Rows that only stock Iceberg returned: 0
            """);
  }

  @Test
  void comparesMultisetsAndShowsOnlyAFewRows() {
    String text =
        verify(
            "SELECT id FROM range(50) UNION ALL SELECT id FROM range(50) WHERE EXISTS (SELECT 1 FROM odd WHERE d > 100)");
    assertThat(text).contains("DIFFERENT", "only iceberg-fast returned: 50");
    assertThat(count(text, "\n  (")).isEqualTo(5);
  }

  @Test
  void showsNestedAndBinaryValues() {
    assumeTrue(Releases.haveVariants());
    assertThat(
            verify(
                "SELECT map(k, array(\"it's\", NULL)), struct(X'FF', DATE'2020-01-02', 1.50), parse_json('[1]') FROM odd WHERE d > 100"))
        .contains("({2: ['it\\'s', NULL]}, (X'ff', 2020-01-02, 1.50), [1])");
  }

  @Test
  void allowsForTheRoundingOfSumsButNotForALostRow() {
    // Stock misses the NaN, which here moves each sum by the given amount.
    String query =
        "SELECT day, sum(price) + (SELECT count(k) FROM odd WHERE d > 100) * %s FROM sales GROUP BY day";
    assertThat(verify(query.formatted("1E-11")))
        .contains("SAME", "rounding of floating-point sums");
    assertThat(verify(query.formatted("1E-3")))
        .contains("DIFFERENT", "only stock Iceberg returned: 4");
  }

  @Test
  void tellsTheTwoZerosApart() {
    // Stock misses the NaN, and so gets the other zero.
    String zero = "(0.5D - (SELECT count(k) FROM odd WHERE d > 100)) * 0D";
    assertThat(verify("SELECT " + zero)).contains("DIFFERENT", "(-0.0)", "(0.0)");
    assertThat(verify("SELECT (SELECT sum(price) FROM sales), " + zero)).contains("DIFFERENT");
    assertThat(verify("SELECT min(z) FROM (SELECT " + zero + " z FROM days)"))
        .contains("INCONCLUSIVE", "either of -0.0 and 0.0");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "price, row_number() OVER (PARTITION BY day ORDER BY id) | DIFFERENT",
        "day, row_number() OVER (ORDER BY day) | DIFFERENT",
        "id, lag(price) OVER (ORDER BY day) | INCONCLUSIVE",
        "sum(id) OVER (ORDER BY day ROWS 1 PRECEDING) | INCONCLUSIVE"
      })
  void windowIsInDoubtOnlyIfRowsTieInItsOrder(String columns, String verdict) {
    assertThat(
            verify(
                "WITH s AS (TABLE sales) SELECT %s, (SELECT count(k) FROM odd WHERE d > 100) FROM s"
                    .formatted(columns)))
        .contains("Verdict: " + verdict);
  }

  @Test
  void queryWithoutASingleAnswerIsNotCalledDifferent() {
    assertThat(verify("SELECT k, rand() FROM odd WHERE d > 100"))
        .contains("INCONCLUSIVE", "rand() is not deterministic");
    assertThat(verify("SELECT * FROM days LIMIT 9"))
        .contains("SAME", "LIMIT or OFFSET without a total order");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "SELECT * FROM sales ORDER BY day LIMIT 5 | LIMIT",
        "SELECT * FROM sales WHERE id IN (SELECT id FROM sales LIMIT 5) | LIMIT",
        "SELECT * FROM sales TABLESAMPLE (10 PERCENT) | sample",
        "SELECT day, first(id) FROM sales GROUP BY day | first()",
        "SELECT uuid() FROM sales | uuid()",
        "SELECT id FROM sales ORDER BY id LIMIT 5 OFFSET 2 | ",
        "SELECT day, count(*) n FROM sales GROUP BY day ORDER BY n, day LIMIT 2 | ",
        "SELECT day, count(*) n FROM sales GROUP BY day HAVING n > 1 ORDER BY n, day LIMIT 2 | ",
        "SELECT count(*) FROM sales LIMIT 1 | ",
        "SELECT input_file_name() FROM sales | "
      })
  void tellsWhichQueriesHaveNoSingleAnswer(String sql, String cause) {
    String doubt =
        Determinism.whyNoSingleAnswer(spark.sql(sql).queryExecution().analyzed(), window -> true);
    if (cause == null) {
      assertThat(doubt).isNull();
    } else {
      assertThat(doubt).contains(cause);
    }
  }

  @Test
  void bothRunsSeeOneSnapshotAndOneClock() throws Exception {
    SparkSession session = Sessions.withEmptyWarehouse();
    session.sql("CREATE TABLE t USING iceberg AS SELECT 1 id");
    session.sql("CREATE TEMP VIEW v AS SELECT * FROM t");
    Emptier.table = Spark3Util.loadIcebergTable(session, "c.db.t");
    session.udf().register("empty_the_table", new Emptier(), DataTypes.IntegerType);
    assertThat(text(session, "EXPLAIN VERIFY SELECT id, now(), empty_the_table() FROM v"))
        .contains("stock Iceberg  1 row", "SAME");
    assertThat(rows(session.table("t"))).isEmpty();
  }

  /** Commits in the middle of the first run. */
  private static final class Emptier implements UDF0<Integer> {
    private static final long serialVersionUID = 1;
    private static Table table;

    @Override
    public Integer call() {
      table
          .newDelete()
          .deleteFromRowFilter(org.apache.iceberg.expressions.Expressions.alwaysTrue())
          .commit();
      return 0;
    }
  }

  @Test
  void branchesAndTagsKeepTheirSnapshots() {
    assertThat(
            verify(
                "SELECT id FROM sales VERSION AS OF 'early' UNION ALL SELECT id FROM c.db.sales.branch_side"))
        .contains("stock Iceberg  400 rows", "SAME");
    assertThat(IcebergFast.explainVerify(spark.read().option("branch", "side").table("sales")))
        .contains("stock Iceberg  200 rows", "SAME");
  }

  @Test
  void cachedDataIsNotComparedWithItself() {
    spark.sql("CACHE LAZY TABLE odd");
    try {
      assertThat(verify("SELECT * FROM odd WHERE d > 100")).contains("DIFFERENT");
    } finally {
      spark.catalog().clearCache();
    }
  }

  @Test
  void saysWhenItProvesNothing() {
    assertThat(verify("SELECT max(_pos) FROM days")).contains("failed: ", "NOT COMPARED");
    spark.conf().set("spark.icebergfast.fallback", "allow");
    assertThat(verify("TABLE orc")).contains("c.db.orc fell back", "ORC");
    assertThat(withStock(spark, () -> verify("TABLE days")))
        .contains("no scan ran through iceberg-fast");
  }

  private String verify(String query) {
    return text(spark, "EXPLAIN VERIFY " + query);
  }
}

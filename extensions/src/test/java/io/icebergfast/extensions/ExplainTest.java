package io.icebergfast.extensions;

import static io.icebergfast.extensions.Queries.FAST;
import static io.icebergfast.extensions.Queries.count;
import static io.icebergfast.extensions.Queries.rows;
import static io.icebergfast.extensions.Queries.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.icebergfast.config.Options;
import io.icebergfast.spark.FastRuntime;
import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.Releases;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** EXPLAIN, EXPLAIN ANALYZE, and what both of our forms accept. */
final class ExplainTest {
  private final SparkSession spark = Shop.session();

  @Test
  void explainShowsWhatTheScanWasAskedFor() {
    String snapshot =
        rows(spark, "SELECT snapshot_id FROM c.db.sales.refs WHERE name = 'main'").get(0);
    String head = FAST + "(table=c.db.sales, snapshot=" + snapshot;
    for (String form : List.of("EXPLAIN", "EXPLAIN FORMATTED")) {
      assertThat(text(spark, form + " SELECT id FROM sales WHERE item = 3 LIMIT 7"))
          .contains(
              head
                  + ", columns=[id], pushed=[item IS NOT NULL, item = 3], leftToSpark=[], limit=7)");
    }
    assertThat(text(spark, "EXPLAIN SELECT id FROM sales WHERE item = 3 AND id + 1 > 5"))
        .containsPattern("pushed=\\[[^]]*item = 3[^]]*], leftToSpark=\\[\\(id \\+ 1\\) > 5]");
    assertThat(text(spark, "EXPLAIN SELECT count(*) FROM sales WHERE day = 1"))
        .contains(head + ", columns=[count(1)], pushed=[(day IS NOT NULL), (day = 1)]");
  }

  @Test
  void setListsOurSettings() {
    spark.sql("SET spark.icebergfast.io.concurrency = 7");
    assertThat(rows(spark.sql("SET -v").where("key LIKE 'spark.icebergfast.%'")))
        .hasSize(Options.byKey().size())
        .anyMatch(row -> row.startsWith("spark.icebergfast.io.concurrency|7|Storage requests"))
        .anyMatch(row -> row.startsWith("spark.icebergfast.verify.share|0|"));
  }

  @Test
  void explainShowsDatesAndTimesAsPeopleWriteThem() {
    spark.sql("CREATE TABLE times (d DATE, ts TIMESTAMP, local TIMESTAMP_NTZ) USING iceberg");
    assertThat(
            text(
                spark,
                "EXPLAIN SELECT * FROM times WHERE d IN (DATE'2025-03-01', DATE'2025-03-02') AND ts > '2025-03-01 10:00' AND local < '2025-03-01 11:00'"))
        .contains(
            "d IN (2025-03-01, 2025-03-02)",
            "ts > 2025-03-01T10:00:00Z",
            "local < 2025-03-01T11:00");
  }

  @Test
  void analyzeShowsAFunnel() {
    Dataset<Row> result =
        spark.sql("EXPLAIN ANALYZE SELECT id FROM sales WHERE day < 2 AND id < 30");
    assertThat(result.columns()).containsExactly("plan");
    assertThat(result.first().getString(0).replaceAll(" +", " "))
        .startsWith("The query returned 30 rows in ")
        .containsSubsequence(
            FAST + " c.db.sales, snapshot ",
            " columns id\n",
            "day < 2, id < 30\n",
            " read skipped\n",
            " manifests 1 1 1 by partition\n",
            " files 1 1 1 by bounds\n",
            " row groups 1 0\n",
            " pages 1 0\n",
            " rows 100 0 then 70 filtered, 0 deleted, 30 returned\n")
        .doesNotContain("Advice", "fallback");
    assertThat(FastRuntime.get().history().of(spark)).as("runs of the query").hasSize(1);
  }

  @Test
  void analyzeShowsEachScanOfJoinsAndSubqueries() {
    String text =
        analyze(
            "SELECT id, (SELECT count(*) FROM odd) FROM sales JOIN days USING (day) WHERE name = 'd2'");
    assertThat(text)
        .contains("100 rows", "c.db.sales,", "c.db.days,", "c.db.odd,", "1 answered from metadata");
    assertThat(count(text, FAST)).isEqualTo(3);
    assertThat(text).doesNotContain("not pushed");
  }

  @Test
  void analyzeSaysWhyAScanWasNotOurs() {
    assumeTrue(Releases.haveVariants());
    spark.conf().set("spark.icebergfast.fallback", "allow");
    assertThat(analyze("TABLE loose"))
        .contains("Stock Iceberg scan of c.db.loose", "column v is a variant")
        .doesNotContain(FAST);
    assertThat(analyze("TABLE orc")).contains(FAST, "1 of the files to read is ORC or Avro");
    assertThat(analyze("VALUES (1)")).contains("1 row in", "No scan ran through iceberg-fast");
  }

  @Test
  void analyzeTellsTheFiltersThatTheScanTestsFromThoseThatItCannotUse() {
    assertThat(
            analyze("SELECT * FROM sales WHERE id % 100 = 1 AND day = (SELECT max(day) FROM days)")
                .replaceAll(" +", " "))
        .contains("\n row tests ((id % 100L) = 1L)\n", "\n not pushed (day = scalarsubquery())\n");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "explain analyze select * from days;",
        "-- why\n/* so */ EXPLAIN\n  /* slow */ ANALYZE -- ?\n SELECT * FROM days",
        "EXPLAIN ANALYZE(SELECT * FROM days)",
        "EXPLAIN ANALYZE WITH d AS (TABLE days) SELECT * FROM d",
        "EXPLAIN ANALYZE FROM days SELECT name"
      })
  void queriesWorkAsPeopleTypeThem(String sql) {
    assertThat(text(spark, sql)).startsWith("The query returned 4 rows");
  }

  @Test
  void parametersAreBound() {
    assumeTrue(Releases.sparkIsAtLeast("4.1"));
    assertThat(
            spark
                .sql("EXPLAIN ANALYZE SELECT * FROM days WHERE day < :n", Map.of("n", 3))
                .first()
                .getString(0))
        .contains("3 rows");
    assertThat(
            spark
                .sql("EXPLAIN VERIFY SELECT * FROM days WHERE day < ?", new Object[] {2})
                .first()
                .getString(0))
        .contains("2 rows", "SAME");
    assertThat(rows(spark.sql("SELECT name FROM days WHERE day = :n", Map.of("n", 3))))
        .containsExactly("d3");
  }

  @Test
  void mistakesInTheQueryKeepTheirPositions() {
    assertThatThrownBy(() -> spark.sql("EXPLAIN ANALYZE\nSELECT nope FROM days"))
        .isInstanceOf(AnalysisException.class)
        .hasMessageContainingAll("nope", "line 2 pos 7");
    assertThatThrownBy(() -> spark.sql("EXPLAIN VERIFY SELEC 1"))
        .isInstanceOf(ParseException.class)
        .hasMessageContainingAll("SELEC", "line 1, pos 15");
  }

  @Test
  void explainOfAnalyzeTableIsStillSparks() {
    spark.sql("CREATE TABLE spark_catalog.default.analyzed (id INT) USING parquet");
    try {
      assertThat(
              text(
                  spark, "EXPLAIN ANALYZE TABLE spark_catalog.default.analyzed COMPUTE STATISTICS"))
          .contains("AnalyzeTableCommand");
    } finally {
      spark.sql("DROP TABLE spark_catalog.default.analyzed");
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void bothFormsRunOnlyTheReadsOfAWriteAndRefuseOtherCommands(boolean oursFirst) {
    SparkSession session =
        Sessions.inWarehouse(
            oursFirst
                ? Sessions.withExtensions(
                    IcebergFastExtensions.class, IcebergSparkSessionExtensions.class)
                : Sessions.fresh(),
            Directories.temporary("refused"));
    session.sql("CREATE TABLE t USING iceberg AS SELECT 1 id");
    Path directory = Directories.temporary("unwritten");
    for (String form : List.of("EXPLAIN ANALYZE", "EXPLAIN VERIFY")) {
      for (String statement :
          List.of(
              "INSERT INTO t VALUES (2)",
              "INSERT OVERWRITE t VALUES (2)",
              "INSERT OVERWRITE IDENTIFIER('t') VALUES (2)",
              "CREATE TABLE IDENTIFIER('u') AS SELECT 1",
              "WITH s AS (SELECT 2) INSERT INTO t SELECT * FROM s",
              "FROM range(2) INSERT INTO t SELECT id INSERT INTO t SELECT id",
              "FROM range(2) INSERT OVERWRITE DIRECTORY '%s' USING csv SELECT id"
                  .formatted(directory),
              "DELETE FROM t WHERE id % 2 = 1",
              "WITH s AS (SELECT 1 id) UPDATE t SET id = 2",
              "WITH s AS (TABLE t) MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN DELETE",
              "MERGE INTO t USING t s ON true WHEN MATCHED THEN DELETE",
              "REPLACE TABLE t USING iceberg AS SELECT id + 1 id FROM t",
              "CREATE TABLE u AS SELECT 1")) {
        assertThat(text(session, form + " " + statement))
            .as(statement)
            .contains("row", "Nothing was written");
      }
      for (String statement :
          List.of(
              "DELETE FROM t",
              "CREATE TABLE u (id INT)",
              "CREATE TEMPORARY VIEW v AS TABLE t",
              "DROP TABLE t",
              "ALTER TABLE t ADD COLUMN more INT",
              "CACHE TABLE t",
              "SET x = 1",
              "CALL c.system.rewrite_data_files(table => 'db.t', options => map('rewrite-all', 'true'))",
              "EXECUTE IMMEDIATE 'DELETE FROM t'",
              "BEGIN DELETE FROM t; END")) {
        // Older Sparks cannot parse the last two at all.
        assertThatThrownBy(() -> session.sql(form + " " + statement), form + " " + statement)
            .hasMessageMatching(
                "(?s)"
                    + form
                    + ".*only a query.*"
                    + (Releases.sparkIsAtLeast("4.1")
                        ? ""
                        : "|.*(PARSE_SYNTAX_ERROR|SQL_SCRIPTING).*"));
      }
    }
    assertThat(rows(session, "SELECT operation FROM c.db.t.snapshots")).hasSize(1);
    assertThat(rows(session, "SHOW TABLES")).hasSize(1);
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void mergeThatWouldChangeTheSchemaIsRefused() {
    assumeTrue(Releases.sparkIsAtLeast("4.0"));
    assertThatThrownBy(
            () ->
                analyze(
                    "MERGE WITH SCHEMA EVOLUTION INTO days t USING sales s ON false WHEN NOT MATCHED THEN INSERT *"))
        .hasMessageContaining("cannot take WITH SCHEMA EVOLUTION");
  }

  @Test
  void dataFramesTakeOneLineEvenWithTheJarAlone() {
    for (Dataset<Row> sales :
        List.of(
            spark.table("sales"),
            Shop.sessionWith().read().format("iceberg-fast").load("c.db.sales"))) {
      Dataset<Row> query = sales.where("day = 1").groupBy("item").count();
      assertThat(IcebergFast.explainAnalyze(query)).contains("10 rows", FAST + " c.db.sales");
      assertThat(IcebergFast.explainVerify(query))
          .contains("10 rows", "SAME")
          .doesNotContain("Note");
    }
    assertThatThrownBy(() -> IcebergFast.explainAnalyze(spark.readStream().table("c.db.sales")))
        .hasMessageContaining("Cannot explain a stream");
  }

  @Test
  void dataFrameOfAWriteDoesNotWriteAgain() {
    spark.sql("CREATE TABLE once (id INT) USING iceberg");
    Dataset<Row> insert = spark.sql("INSERT INTO once VALUES (1)");
    assertThat(IcebergFast.explainAnalyze(insert)).contains("No scan ran");
    assertThat(IcebergFast.explainVerify(insert)).contains("no scan ran");
    assertThat(rows(spark.table("once"))).containsExactly("1");
  }

  private String analyze(String query) {
    return text(spark, "EXPLAIN ANALYZE " + query);
  }
}

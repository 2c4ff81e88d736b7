package io.icebergfast.extensions;

import static io.icebergfast.extensions.Queries.rows;
import static io.icebergfast.extensions.Queries.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.icebergfast.spark.FastRuntime;
import io.icebergfast.testkit.Directories;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.spark.SparkCatalog;
import org.apache.spark.api.java.function.FilterFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.util.LongAccumulator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Verification by settings, and the report. Stock Iceberg misses the NaN of {@code odd}, which
 * plants a difference.
 */
final class VerifyQueriesTest {
  private static final String DIFFERS = "SELECT k, 'hush' note FROM c.db.odd WHERE d > 100";

  private final SparkSession spark = Shop.session();
  private final Path reports = Directories.temporary("reports");

  VerifyQueriesTest() {
    spark.conf().set("spark.sql.catalog.w", SparkCatalog.class.getName());
    spark.conf().set("spark.sql.catalog.w.type", "hadoop");
    spark.conf().set("spark.sql.catalog.w.warehouse", Directories.temporary("targets").toString());
    spark.conf().set("spark.icebergfast.verify.share", "100 %");
    spark.conf().set("spark.icebergfast.report.dir", reports.toString());
  }

  private Dataset<Row> report() {
    FastRuntime.get().history().report(spark).publish();
    return spark.read().json(reports.toString());
  }

  private List<String> checks() {
    return rows(report().where("kind = 'checks'").select("verdict", "reason", "queries"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy-on-write", "merge-on-read"})
  void differenceStopsEveryKindOfWriteAndAgreementLetsItWriteOnce(String mode) {
    spark.conf().set("spark.icebergfast.verify.on-difference", "Fail");
    spark.sql(
        "CREATE TABLE w.db.t USING iceberg TBLPROPERTIES ('write.merge.mode' = '%s', 'write.delete.mode' = '%1$s', 'write.update.mode' = '%1$s') AS SELECT 2 k, 'old' note"
            .formatted(mode));
    Path files = Directories.temporary("files");
    spark.range(1).write().mode("overwrite").parquet(files.toString());
    String merge =
        "MERGE INTO w.db.t t USING (%s) s ON t.k = s.k WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *";
    Stream<Runnable> statements =
        Stream.of(
                "%s",
                "INSERT OVERWRITE w.db.t %s",
                "CREATE TABLE w.db.u USING iceberg AS %s",
                "REPLACE TABLE w.db.t USING iceberg AS %s",
                merge,
                "DELETE FROM w.db.t WHERE k IN (SELECT k FROM (%s))",
                "UPDATE w.db.t SET k = 3 WHERE k IN (SELECT k FROM (%s))",
                "UPDATE w.db.t SET note = (SELECT max(note) FROM (%s)) WHERE k = 2")
            .map(sql -> () -> spark.sql(sql.formatted(DIFFERS)).collect());
    Stream.concat(
            statements,
            Stream.of(() -> spark.sql(DIFFERS).write().mode("overwrite").parquet(files.toString())))
        .forEach(
            statement ->
                assertThatThrownBy(statement::run)
                    .hasMessageContainingAll("different rows", "c.db.odd", "was not run")
                    .hasMessageNotContaining("hush"));
    assertThat(rows(spark, "SELECT operation FROM w.db.t.snapshots")).hasSize(1);
    assertThat(rows(spark, "SHOW TABLES IN w.db")).hasSize(1);
    assertThat(rows(spark.read().parquet(files.toString()))).containsExactly("0");

    spark.sql(merge.formatted("SELECT day k, name note FROM c.db.days WHERE day > 1"));
    spark.sql("INSERT INTO w.db.t SELECT * FROM c.db.days WHERE day = 0");
    spark.sql("CREATE TABLE w.db.u USING iceberg AS TABLE w.db.t");
    assertThat(rows(spark, "TABLE w.db.u")).containsExactly("0|d0", "2|d2", "3|d3");
    assertThat(rows(report().where("kind = 'checks'").groupBy("verdict").sum("queries")))
        .containsExactly("different|9", "same|4");
  }

  @Test
  void differenceIsOnlyReportedByDefaultAndWithoutLiterals() {
    assertThat(rows(spark, DIFFERS + " AND string(k) != 'hush'")).containsExactly("2|hush");
    Dataset<Row> report = report();
    assertThat(
            rows(
                report
                    .where("kind = 'checks'")
                    .selectExpr("tables[0]", "verdict", "rows_only_fast", "rows_only_stock")))
        .containsExactly("c.db.odd|different|1|0");
    assertThat(
            rows(
                report
                    .where("kind = 'scans'")
                    .selectExpr(
                        "format_version", "`table`", "reader", "scans", "bytes_fetched > 0")))
        .containsExactly("1|c.db.odd|fast|1|true");
    assertThat(rows(spark.read().text(reports.toString())).toString())
        .doesNotContain("hush", "> 100");
  }

  @Test
  void usersCodeAndRandomFunctionsRunOnce() {
    LongAccumulator calls = spark.sparkContext().longAccumulator();
    spark
        .udf()
        .register(
            "counted",
            (UDF1<Integer, Integer>)
                day -> {
                  calls.add(1);
                  return day;
                },
            DataTypes.IntegerType);
    rows(spark, "SELECT (SELECT max(counted(day)) FROM days)");
    rows(
        spark
            .table("days")
            .filter(
                (FilterFunction<Row>)
                    row -> {
                      calls.add(1);
                      return true;
                    }));
    rows(spark, "SELECT rand() FROM days");
    rows(spark, "SELECT c.system.bucket(4, day), now(), sum(day / 3D) FROM days GROUP BY 1");
    assertThat(calls.sum()).isEqualTo(8);
    assertThat(checks())
        .containsExactly(
            "same|null|1",
            "unchecked|it has a function that is not deterministic|1",
            "unchecked|it has a user-defined function|1",
            "unchecked|it reads an RDD or runs a user's code|1");
  }

  @Test
  void onlyStatementsThatRunOurScansAreDrawn() {
    spark.conf().set("spark.icebergfast.verify.on-difference", "fail");
    assertThat(Queries.plan(spark.sql(DIFFERS))).contains(Queries.FAST);
    text(spark, "EXPLAIN " + DIFFERS);
    text(spark, "EXPLAIN ANALYZE " + DIFFERS);
    IcebergFast.explainVerify(spark.sql(DIFFERS));
    spark.sql("CREATE TEMPORARY VIEW v AS " + DIFFERS);
    Queries.withStock(spark, () -> rows(spark, DIFFERS));
    rows(spark, "SELECT 1");
    rows(spark, DIFFERS + " LIMIT 5");
    spark.conf().set("spark.icebergfast.verify.share", "0");
    rows(spark, DIFFERS);
    assertThat(checks())
        .containsExactly("inconclusive|it has a LIMIT or OFFSET without a total order|1");
  }

  @Test
  void writeIsNotVerifiedAgainWhenSparkRefreshesItsCache() {
    spark.sql("CREATE TABLE w.db.t USING iceberg AS SELECT 1 k");
    Dataset<Row> cached = spark.table("w.db.t").cache();
    spark.sql("INSERT INTO w.db.t SELECT k + 1 FROM w.db.t");
    spark.sql("DELETE FROM w.db.t WHERE k = 1");
    cached.unpersist();
    assertThat(checks()).containsExactly("same|null|1");
  }

  @Test
  void queryThatFailsGivesItsOwnError() {
    assertThatThrownBy(() -> rows(spark, "SELECT raise_error(name) FROM days WHERE day = 3"))
        .hasMessageContaining("d3");
    assertThat(checks()).containsExactly("unchecked|a run failed|1");
  }

  @Test
  void reportNamesScansLeftToStockAndSurvivesAFolderThatCannotBeWritten() throws IOException {
    spark.conf().set("spark.icebergfast.verify.share", "0");
    rows(spark.table("days").sample(0.5, 1));
    spark
        .conf()
        .set(
            "spark.icebergfast.report.dir",
            Files.createFile(Directories.temporary("taken").resolve("file")).toString());
    rows(spark, "TABLE sales");
    assertThat(rows(report().selectExpr("`table`", "reader", "reason", "table_bytes > 0")))
        .containsExactly("c.db.days|stock|it lies under a sample or a seed|true");
    assertThat(FastRuntime.get().history().report(spark).publish())
        .containsPattern("Fast scans: [\\d,]+, which fetched .* left to stock Iceberg: [1-9]");
  }
}

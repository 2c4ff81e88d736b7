package io.icebergfast.extensions;

import static io.icebergfast.extensions.Queries.rows;
import static io.icebergfast.extensions.Queries.scans;
import static io.icebergfast.extensions.Queries.text;
import static io.icebergfast.extensions.Queries.withStock;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.icebergfast.metrics.Metric;
import io.icebergfast.report.ScanRecord;
import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.Releases;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.function.VoidFunction2;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.streaming.Trigger;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.util.LongAccumulator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The source's keys narrow the target of a MERGE, UPDATE or DELETE. */
final class RowChangesTest {
  private static final String UPSERT =
      "MERGE INTO t USING batch s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *";
  private static final String SUMS = "SELECT count(*), sum(v) FROM t";

  private final SparkSession spark = Sessions.withEmptyWarehouse();

  /**
   * Eight files of 1,000 ids. The batch has an id of the second, one of the seventh, and a new one.
   */
  private void create(String mode, int version, String properties) {
    // Spark would broadcast so small a target.
    spark.conf().set("spark.sql.autoBroadcastJoinThreshold", "1k");
    spark.sql(
        """
        CREATE TABLE t USING iceberg TBLPROPERTIES ('format-version' = '%d', 'write.delete.mode' = '%2$s',
          'write.update.mode' = '%2$s', 'write.merge.mode' = '%2$s' %3$s)
        AS SELECT id, 0L v FROM range(0, 8000, 1, 8)
        """
            .formatted(versionThatWeRead(mode, version), mode, properties));
    spark.sql(
        "CREATE TEMPORARY VIEW batch AS VALUES (1500L, 1L), (6500L, 10L), (9000L, 100L) AS b(id, v)");
  }

  /** With Iceberg 1.10, a target with deletion vectors is left to stock. */
  static int versionThatWeRead(String mode, int version) {
    return mode.equals("merge-on-read") && !Releases.icebergIsAtLeast("1.11") ? 2 : version;
  }

  private List<ScanRecord> targetScans(Runnable change) {
    return scans(spark, change).stream().filter(scan -> scan.table().equals("c.db.t")).toList();
  }

  private void assertSkipsSixFiles(Runnable change) {
    assertThat(targetScans(change))
        .isNotEmpty()
        .allSatisfy(
            scan -> {
              assertThat(scan.fallback()).isNull();
              assertThat(scan.get(Metric.FILES_SKIPPED_BY_BOUNDS)).isGreaterThanOrEqualTo(6);
            });
  }

  private String sums() {
    return withStock(spark, () -> rows(spark, SUMS)).get(0);
  }

  @ParameterizedTest
  @CsvSource({"copy-on-write, 2", "merge-on-read, 3"})
  void keysSkipTheFilesBetweenThem(String mode, int version) {
    create(mode, version, "");
    assertThat(text(spark, "EXPLAIN " + UPSERT))
        .containsPattern(
            "IcebergFastScan.table=c.db.t.*RuntimeFilters: .dynamicpruningexpression.id#");
    assertSkipsSixFiles(
        () ->
            spark.sql("MERGE INTO t USING batch s ON t.id = s.id WHEN NOT MATCHED THEN INSERT *"));
    assertThat(sums()).isEqualTo("8001|100");
    assertSkipsSixFiles(() -> spark.sql(UPSERT));
    assertThat(sums()).isEqualTo("8001|111");
    spark.sql("UPDATE t SET v = 2 * v WHERE id IN (SELECT id FROM batch)");
    assertThat(sums()).isEqualTo("8001|222");
    assertThat(targetScans(() -> spark.sql("DELETE FROM t WHERE id IN (SELECT id FROM batch)")))
        .singleElement()
        .satisfies(
            scan -> assertThat(scan.get(Metric.FILES_SKIPPED_BY_BOUNDS)).isGreaterThanOrEqualTo(5));
    assertThat(sums()).isEqualTo("7998|0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy-on-write", "merge-on-read"})
  void explainRunsTheReadsOfAChangeAsNarrowly(String mode) {
    create(mode, 3, "");
    assertThat(text(spark, "EXPLAIN ANALYZE " + UPSERT))
        .containsPattern("files +2 +6 ")
        .contains("1,998 filtered");
    assertThat(text(spark, "EXPLAIN VERIFY " + UPSERT)).contains("SAME").doesNotContain("Note");
    assertThat(text(spark, "EXPLAIN VERIFY DELETE FROM t WHERE id IN (SELECT id FROM batch)"))
        .contains("2 rows", "SAME");
    assertThat(sums()).isEqualTo("8000|0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy-on-write", "merge-on-read"})
  void sourceThatChangesIsEvaluatedOnce(String mode) {
    create(mode, 2, "");
    LongAccumulator calls = spark.sparkContext().longAccumulator();
    spark
        .udf()
        .register(
            "drawn",
            (UDF1<Long, Long>)
                id -> {
                  calls.add(1);
                  return id * 5000 + 1000 + ThreadLocalRandom.current().nextInt(1000);
                },
            DataTypes.LongType);
    Dataset<Row> drawn = spark.sql("SELECT drawn(id) id, 1L v FROM range(0, 2, 1, 1)");
    spark.createDataFrame(drawn.rdd(), drawn.schema()).createOrReplaceTempView("batch");
    text(spark, "EXPLAIN " + UPSERT);
    assertThat(calls.value()).isZero();
    assertSkipsSixFiles(() -> spark.sql(UPSERT));
    assertThat(calls.value()).isEqualTo(2);
    assertThat(sums()).isEqualTo("8000|2");
  }

  @Test
  void sourceTooLargeToHoldGivesNoKeys() {
    create("merge-on-read", 2, "");
    // Each of 64 partitions may hold a 64th of the limit, and these keys lie after that.
    Dataset<Row> wide =
        spark.sql(
            "SELECT id * 100 id, 1L v, repeat('x', IF(id = 0, 600000, 1)) note FROM range(0, 64, 1, 64)");
    spark.createDataFrame(wide.rdd(), wide.schema()).createOrReplaceTempView("batch");
    assertThat(targetScans(() -> spark.sql(UPSERT)))
        .singleElement()
        .satisfies(scan -> assertThat(scan.get(Metric.FILES_SKIPPED_BY_BOUNDS)).isZero());
    assertThat(sums()).isEqualTo("8000|64");
  }

  @Test
  void batchOfAStreamNarrowsTheTarget() throws Exception {
    create("merge-on-read", 2, "");
    spark.sql("CREATE TABLE events USING iceberg AS SELECT * FROM batch");
    List<ScanRecord> read = new CopyOnWriteArrayList<>();
    VoidFunction2<Dataset<Row>, Long> upsert =
        (rows, number) -> {
          rows.dropDuplicates("id").createOrReplaceTempView("batch");
          read.addAll(
              scans(
                  rows.sparkSession(),
                  () -> rows.sparkSession().sql(UPSERT.replace("INTO t", "INTO c.db.t t"))));
        };
    spark
        .readStream()
        .table("c.db.events")
        .writeStream()
        .foreachBatch(upsert)
        .trigger(Trigger.AvailableNow())
        .start()
        .awaitTermination();
    assertThat(read)
        .singleElement()
        .satisfies(scan -> assertThat(scan.get(Metric.FILES_SKIPPED_BY_BOUNDS)).isEqualTo(6));
    spark.sql("REFRESH TABLE t");
    assertThat(sums()).isEqualTo("8001|111");
  }

  @Test
  void failedOrCancelledStatementLeavesTheTable() {
    create("merge-on-read", 3, "");
    assertThatThrownBy(
            () ->
                spark.sql(
                    UPSERT.replace(
                        "USING batch",
                        "USING (SELECT * FROM batch UNION ALL SELECT * FROM batch)")))
        .hasStackTraceContaining("MERGE_CARDINALITY_VIOLATION");
    String update = "MERGE INTO t USING batch s ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = ";
    assertThatThrownBy(() -> spark.sql(update + "IF(t.id > 6000, raise_error('no more'), 1)"))
        .hasStackTraceContaining("no more");
    spark
        .udf()
        .register(
            "cancel",
            (UDF1<Long, Long>)
                id -> {
                  SparkContext.getOrCreate().cancelAllJobs();
                  Thread.sleep(500);
                  return id;
                },
            DataTypes.LongType);
    assertThatThrownBy(() -> spark.sql(update + "cancel(t.id)"))
        .hasStackTraceContaining("cancelled");
    assertThat(rows(spark, "SELECT operation FROM c.db.t.snapshots")).hasSize(1);
    assertThat(sums()).isEqualTo("8000|0");
  }

  @Test
  void branchesAndAuditsKeepTheirMeaning() {
    create("merge-on-read", 3, ", 'write.wap.enabled' = 'true'");
    spark.sql("ALTER TABLE t CREATE BRANCH side");
    assertSkipsSixFiles(() -> spark.sql(UPSERT.replace("INTO t", "INTO c.db.t.branch_side t")));
    spark.conf().set("spark.wap.branch", "side");
    assertThat(
            targetScans(
                () -> spark.sql("UPDATE t SET v = 2 * v WHERE id IN (SELECT id FROM batch)")))
        .hasSize(1);
    assertThat(sums()).isEqualTo("8001|222");
    spark.conf().unset("spark.wap.branch");
    assertThat(sums()).isEqualTo("8000|0");
  }

  @Test
  void targetIsLeftToStockInDoubt() {
    create("merge-on-read", 3, "");
    spark.sql("ALTER TABLE t ADD COLUMN d DOUBLE");
    Predicate<String> isOurs = sql -> text(spark, "EXPLAIN " + sql).contains(Queries.FAST);
    String delete = "DELETE FROM t WHERE id % 7 = 0";
    assertThat(isOurs).accepts(delete).rejects(delete + " AND d > 100");
    Map.of(
            "spark.icebergfast.skip.row-changes",
            "false",
            "spark.sql.iceberg.distribution-mode",
            "none")
        .forEach(
            (key, value) -> {
              spark.conf().set(key, value);
              assertThat(isOurs).as(key).rejects(delete);
              spark.conf().unset(key);
            });
    spark.sql("ALTER TABLE t SET TBLPROPERTIES ('schema.name-mapping.default' = '[]')");
    assertThat(isOurs).rejects(delete);
  }

  @Test
  void fileThatSeveralTasksChangeStaysReadable() {
    spark.sql(
        "CREATE TABLE t USING iceberg TBLPROPERTIES ('format-version' = '3', 'write.delete.mode' = 'merge-on-read') AS SELECT id, 1L v, sha2(string(id), 512) note FROM range(0, 150000, 1, 1)");
    spark.conf().set("spark.sql.iceberg.advisory-partition-size", 65536);
    spark.sql("DELETE FROM t WHERE hash(note) % 2 = 0");
    assertThat(rows(spark, "SELECT count(*) FROM c.db.t.delete_files")).containsExactly("1");
    assertThat(
            withStock(
                spark,
                () -> rows(spark, "SELECT count(*) > 0, count_if(hash(note) % 2 = 0) FROM t")))
        .containsExactly("true|0");
  }

  @Test
  void heldRowsAreNotAskedForTheirFile() {
    create("merge-on-read", 2, "");
    String folder = Directories.temporary("source").resolve("rows").toString();
    spark.table("batch").write().parquet(folder);
    Dataset<Row> files = spark.read().parquet(folder);
    spark.createDataFrame(files.rdd(), files.schema()).createOrReplaceTempView("files");
    spark.sql(
        UPSERT.replace("batch", "(SELECT id, IF(input_file_name() = '', 0L, 1L) v FROM files)"));
    assertThat(sums()).isEqualTo("8001|3");
  }

  @Test
  void columnsMayDifferOnlyInCase() {
    spark.conf().set("spark.sql.caseSensitive", true);
    create("merge-on-read", 2, "");
    spark.sql("ALTER TABLE t ADD COLUMN V BIGINT");
    assertThat(targetScans(() -> spark.sql("UPDATE t SET v = 5 WHERE id = 1"))).hasSize(1);
    assertThat(sums()).isEqualTo("8000|5");
  }

  @Test
  void tableThatIsItsOwnSourceIsNotReadAtAnEarlierSnapshot() {
    create("merge-on-read", 2, "");
    String merge = UPSERT.replace("batch", "(SELECT id, v + 1 v FROM t WHERE id < 9)");
    assertThat(targetScans(() -> spark.sql(merge))).hasSize(Releases.sparkIsAtLeast("4.1") ? 2 : 1);
    assertThat(sums()).isEqualTo("8000|9");
  }
}

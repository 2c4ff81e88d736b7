package io.icebergfast.extensions;

import static io.icebergfast.extensions.Queries.FAST;
import static io.icebergfast.extensions.Queries.count;
import static io.icebergfast.extensions.Queries.plan;
import static io.icebergfast.extensions.Queries.rows;
import static io.icebergfast.extensions.Queries.scans;
import static io.icebergfast.extensions.Queries.text;
import static io.icebergfast.extensions.Queries.withStock;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.icebergfast.report.ScanRecord;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What stays stock Iceberg's does the same with us on and off. */
final class WritesTest {
  private static final String ROWS =
      "SELECT int(id) id, int(id % 2) p, id * 1D v FROM range(0, 12, 1, 1)";
  private static final List<String> CHANGES =
      List.of(
          "INSERT INTO t SELECT id + 100, p, v FROM t WHERE id < 3",
          "DELETE FROM t WHERE id IN (SELECT day FROM days WHERE name = 'd1')",
          "UPDATE t SET v = -v WHERE id > 9 AND p = 0",
          """
          MERGE INTO t USING (SELECT day * 7 id, 2 p, 0.5D v FROM days) s ON t.id = s.id
          WHEN MATCHED THEN UPDATE SET v = s.v WHEN NOT MATCHED THEN INSERT *\
          """,
          "DELETE FROM t WHERE p = 2 AND id > 0",
          "CALL c.system.rewrite_data_files(table => 'db.t', options => map('rewrite-all', 'true'))");

  @ParameterizedTest
  @CsvSource({"copy-on-write, 2", "merge-on-read, 3"})
  void changesLeaveTheSameRowsOnAndOff(String mode, int version) {
    List<List<String>> on = history(true, mode, version);
    assertThat(on).isEqualTo(history(false, mode, version));
    assertThat(on.get(CHANGES.size() - 1))
        .hasSize(14)
        .contains("0|0|0.5", "7|1|0.5", "10|0|-10.0", "101|1|1.0")
        .doesNotContain("1|1|1.0");
  }

  @Test
  @Tag("slow")
  void changesByPositionDeletesLeaveTheSameRowsOnAndOff() {
    changesLeaveTheSameRowsOnAndOff("merge-on-read", 2);
  }

  /** The rows after each change. */
  private static List<List<String>> history(boolean enabled, String mode, int version) {
    SparkSession spark = Sessions.withEmptyWarehouse();
    spark.conf().set("spark.icebergfast.enabled", enabled);
    spark.conf().set("spark.sql.shuffle.partitions", 1);
    spark.sql(
        "CREATE TABLE days USING iceberg AS SELECT int(id) day, 'd' || id name FROM range(0, 4, 1, 1)");
    spark.sql(
        """
        CREATE TABLE t USING iceberg PARTITIONED BY (p) TBLPROPERTIES ('format-version' = '%d',
          'write.delete.mode' = '%2$s', 'write.update.mode' = '%2$s', 'write.merge.mode' = '%2$s')
        AS %3$s\
        """
            .formatted(RowChangesTest.versionThatWeRead(mode, version), mode, ROWS));
    List<List<String>> history = new ArrayList<>();
    for (String change : CHANGES) {
      List<String> fast =
          scans(spark, () -> spark.sql(change)).stream().map(ScanRecord::table).toList();
      // Iceberg drops whole files for the last DELETE, without a scan.
      if (enabled && CHANGES.indexOf(change) < CHANGES.size() - 2) {
        assertThat(fast).as(change).contains("c.db.t");
      } else {
        assertThat(fast).as(change).isEmpty();
      }
      history.add(rows(spark.table("t")));
    }
    return history;
  }

  /** We would refuse to read this table, so any swap of a target raises. */
  @Test
  void targetsAndProceduresAreNeverFallbacks() {
    SparkSession spark = Sessions.withEmptyWarehouse();
    spark.sql(
        "CREATE TABLE t USING iceberg TBLPROPERTIES ('write.format.default' = 'avro') AS " + ROWS);
    spark.sql("DELETE FROM t WHERE id > 2");
    spark.sql("UPDATE t SET v = 9 WHERE id = 1");
    String merge =
        "MERGE INTO t USING (SELECT explode(array(2, %d)) id, 0 p, 0D v) s ON t.id = s.id ";
    spark.sql(merge.formatted(3) + "WHEN NOT MATCHED THEN INSERT *");
    spark.sql(
        "WITH unused AS (SELECT 1) "
            + merge.formatted(4)
            + "WHEN NOT MATCHED AND s.id < 0 THEN INSERT * WHEN NOT MATCHED THEN INSERT *");
    spark.sql(merge.formatted(5) + "WHEN MATCHED THEN DELETE");
    spark.sql("CALL c.system.compute_table_stats('db.t')");
    assertThat(withStock(spark, () -> rows(spark.table("t"))))
        .containsExactly("0|0|0.0", "1|1|9.0", "3|0|0.0", "4|0|0.0");
  }

  @Test
  void switchLeavesTheTargetOfAMergeIntoItselfToStock() {
    SparkSession spark = Shop.session();
    spark.conf().set("spark.icebergfast.skip.row-changes", false);
    String plan =
        text(
            spark,
            "EXPLAIN MERGE INTO days t USING days s ON t.day = s.day + 1 WHEN NOT MATCHED THEN INSERT *");
    assertThat(count(plan, "BatchScan")).isEqualTo(2);
    assertThat(count(plan, FAST)).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT file_path, record_count FROM c.db.sales.files",
        "SELECT snapshot_id FROM c.db.sales.snapshots",
        "SELECT partition.day, record_count FROM c.db.sales.partitions",
        "SELECT id, _change_type, _change_ordinal FROM c.db.sales.changes"
      })
  void metadataTablesAndChangelogsStayStocks(String sql) {
    SparkSession spark = Shop.session();
    assertThat(plan(spark.sql(sql))).doesNotContain(FAST);
    assertThat(rows(spark, sql)).isNotEmpty().isEqualTo(withStock(spark, () -> rows(spark, sql)));
  }

  @Test
  void streamStaysStocksAndItsStaticSideIsFast() {
    SparkSession spark = Shop.session();
    assertThat(scans(spark, () -> stream(spark, "with_us")))
        .extracting(ScanRecord::table)
        .containsOnly("c.db.days");
    spark.conf().set("spark.icebergfast.enabled", false);
    stream(spark, "without_us");
    assertThat(rows(spark.table("with_us")))
        .hasSize(400)
        .isEqualTo(rows(spark.table("without_us")));
  }

  private static void stream(SparkSession spark, String into) {
    assertThatCode(
            () ->
                spark
                    .readStream()
                    .table("c.db.sales")
                    .join(spark.table("days"), "day")
                    .writeStream()
                    .format("memory")
                    .queryName(into)
                    .trigger(Trigger.AvailableNow())
                    .start()
                    .awaitTermination())
        .doesNotThrowAnyException();
  }
}

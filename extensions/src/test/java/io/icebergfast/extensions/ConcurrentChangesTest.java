package io.icebergfast.extensions;

import static io.icebergfast.extensions.Queries.rows;
import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.testkit.Directories;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.QueryExecution;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Another writer commits after a MERGE has chosen its snapshot, and before it commits. */
@Tag("slow")
final class ConcurrentChangesTest {
  private static final String MERGE =
      """
      MERGE INTO t USING (VALUES (150L, 1L), (900L, 10L) AS b(id, v)) s ON t.id = s.id
      WHEN MATCHED THEN UPDATE SET v = t.v + s.v WHEN NOT MATCHED THEN INSERT *
      """;
  private static final String CHANGED = "SELECT id, v FROM t WHERE v != 0 OR id IN (150, 350)";
  private static final List<String> CONFLICT = List.of("conflict");
  private static final List<String> OTHERS =
      List.of(
          "INSERT INTO t VALUES (901, 5)",
          "DELETE FROM t WHERE id = 150",
          "UPDATE t SET v = 100 WHERE id = 150",
          "UPDATE t SET v = 100 WHERE id = 350",
          "CALL c.system.rewrite_data_files(table => 'db.t', options => map('rewrite-all', 'true'))");

  @ParameterizedTest
  @CsvSource({
    "copy-on-write, 2, serializable",
    "copy-on-write, 3, snapshot",
    "merge-on-read, 2, serializable",
    "merge-on-read, 3, snapshot"
  })
  void eachEndsAsItDoesWithStock(String mode, int version, String isolation) throws Exception {
    Path warehouse = Directories.temporary("concurrent");
    SparkSession other = Sessions.inWarehouse(Sessions.fresh(), warehouse);
    other.conf().set("spark.icebergfast.enabled", false);
    other.sql(
        """
        CREATE TABLE t USING iceberg TBLPROPERTIES ('format-version' = '%d', 'write.delete.mode' = '%2$s',
          'write.update.mode' = '%2$s', 'write.merge.mode' = '%2$s', 'write.merge.isolation-level' = '%3$s')
        AS SELECT id, 0L v FROM range(0, 400, 1, 4)
        """
            .formatted(RowChangesTest.versionThatWeRead(mode, version), mode, isolation));
    Table table = Spark3Util.loadIcebergTable(other, "c.db.t");
    long first = table.currentSnapshot().snapshotId();
    List<List<String>> outcomes = new ArrayList<>();
    for (String change : OTHERS) {
      QueryExecution ours = plan(warehouse, true);
      QueryExecution stocks = plan(warehouse, false);
      assertThat(ours.executedPlan().toString()).contains(Queries.FAST);
      assertThat(stocks.executedPlan().toString()).doesNotContain(Queries.FAST);
      SparkSession.setActiveSession(other);
      other.sql("REFRESH TABLE t");
      other.sql(change);
      table.refresh();
      long between = table.currentSnapshot().snapshotId();
      List<String> expected = outcome(stocks, other);
      reset(table, between);
      assertThat(outcome(ours, other)).as(change).isEqualTo(expected);
      outcomes.add(expected);
      reset(table, first);
    }
    assertThat(outcomes.get(0))
        .isEqualTo(
            isolation.equals("snapshot") ? List.of("150|1", "350|0", "900|10", "901|5") : CONFLICT);
    assertThat(List.of(outcomes.get(1), outcomes.get(2), outcomes.get(4))).containsOnly(CONFLICT);
  }

  /** In a session of its own, as another application's would be. */
  private static QueryExecution plan(Path warehouse, boolean enabled) throws ParseException {
    SparkSession spark = Sessions.inWarehouse(Sessions.fresh(), warehouse);
    spark.conf().set("spark.icebergfast.enabled", enabled);
    return spark
        .sessionState()
        .executePlan(
            spark.sessionState().sqlParser().parsePlan(MERGE), CommandExecutionMode.SKIP());
  }

  private static List<String> outcome(QueryExecution merge, SparkSession reader) {
    try {
      Plans.run(merge, "merge", merge.executedPlan()::executeCollect);
    } catch (Exception e) {
      assertThat(ExceptionUtils.getRootCause(e)).isInstanceOf(ValidationException.class);
      return CONFLICT;
    }
    SparkSession.setActiveSession(reader);
    reader.sql("REFRESH TABLE t");
    return rows(reader, CHANGED);
  }

  private static void reset(Table table, long snapshotId) {
    table.refresh();
    table.manageSnapshots().setCurrentSnapshot(snapshotId).commit();
  }
}

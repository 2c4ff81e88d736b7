package io.icebergfast.benchmarks.tables;

import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.parser.ParseException;

/** A table to change, in both write modes, and the batches that change it. */
public final class Accounts {
  public static final int BATCHES = 16;
  private static final long ROWS = 12_800_000;
  private static final int FILES = 64;
  private static final int OLD_IDS = 5_000;
  private static final int NEW_IDS = 1_000;

  private Accounts() {}

  static void write(SparkSession spark, String name, String mode, double scale) throws Exception {
    DeletedRows.rows(spark.range(0, (long) (ROWS * scale), 1, FILES))
        .writeTo(name)
        .using("iceberg")
        .tableProperty("write.delete.mode", mode)
        .tableProperty("write.merge.mode", mode)
        .create();
  }

  /** Each batch has a partition. Its old ids are spread over one file of the accounts. */
  static void writeBatches(SparkSession spark, String name, double scale) {
    long perFile = (long) (ROWS * scale) / FILES;
    spark.sql(
        """
        CREATE TABLE %s USING iceberg PARTITIONED BY (batch) AS
        SELECT b.id batch, IF(r.id < %d, (b.id * 3 + 5) * %d + r.id * %d, %d + r.id) id,
          'region-0' region, r.id amount, 'changed' note
        FROM range(%d) b, range(%d) r
        """
            .formatted(
                name, OLD_IDS, perFile, perFile / OLD_IDS, ROWS, BATCHES, OLD_IDS + NEW_IDS));
  }

  /** Takes a table back to its first snapshot, and removes the others with their files. */
  public static void restore(SparkSession spark, String name) {
    Table table;
    try {
      table = Spark3Util.loadIcebergTable(spark, name);
    } catch (ParseException | NoSuchTableException e) {
      throw new IllegalStateException("Cannot load " + name, e);
    }
    table.refresh();
    for (Snapshot snapshot = table.currentSnapshot();
        snapshot.parentId() != null;
        snapshot = table.currentSnapshot()) {
      table.manageSnapshots().rollbackTo(snapshot.parentId()).commit();
      table.expireSnapshots().expireSnapshotId(snapshot.snapshotId()).commit();
    }
    spark.sql("REFRESH TABLE " + name);
  }
}

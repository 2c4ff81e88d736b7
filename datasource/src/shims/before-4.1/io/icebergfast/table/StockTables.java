package io.icebergfast.table;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.spark.SparkReadConf;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.iceberg.util.SnapshotUtil;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/** Stock's tables before Spark 4.1: each follows its commits, and a scan chooses the snapshot. */
public final class StockTables {
  public static final boolean PINNED_AT_LOAD = false;
  private static final List<String> VERSION_OPTIONS =
      List.of(
          "snapshot-id",
          "as-of-timestamp",
          "branch",
          "tag",
          "start-snapshot-id",
          "end-snapshot-id",
          "start-timestamp",
          "end-timestamp");

  private StockTables() {}

  /** What stock would read now under these options, which it checks. */
  public static ReadVersion versionToRead(
      SparkSession spark, SparkTable stock, CaseInsensitiveStringMap options) {
    if (!ReadVersion.isOfKnownClass(stock)) {
      return ReadVersion.ofUnknownClass(stock);
    }
    // This refreshes a table that no catalog caches.
    var builder = stock.newScanBuilder(options);
    if (stock.branch() != null || VERSION_OPTIONS.stream().anyMatch(options::containsKey)) {
      // Only here does stock check them. It plans nothing yet.
      var unused = builder.build();
    }
    return versionAsItIs(spark, stock, options);
  }

  /** The same without a check or a call to the catalog, for any thread. */
  public static ReadVersion versionAsItIs(
      SparkSession spark, SparkTable stock, CaseInsensitiveStringMap options) {
    if (!ReadVersion.isOfKnownClass(stock)) {
      return ReadVersion.ofUnknownClass(stock);
    }
    Table table = asItIs(stock);
    SparkReadConf conf = new SparkReadConf(spark, table, stock.branch(), options);
    Long chosen = stock.snapshotId() != null ? stock.snapshotId() : chosenBy(conf, table);
    String branch = conf.startSnapshotId() == null ? conf.branch() : null;
    Snapshot head = branch == null ? table.currentSnapshot() : table.snapshot(branch);
    Schema schema =
        stock.branch() != null
            ? SnapshotUtil.schemaFor(table, stock.branch())
            : SnapshotUtil.schemaFor(table, stock.snapshotId(), null);
    return new ReadVersion(
        stock,
        schema,
        chosen != null || head == null ? chosen : Long.valueOf(head.snapshotId()),
        chosen != null,
        ReadVersion.obstacleIn(
            stock,
            hasColumns(SparkSchemaUtil.convert(schema), stock.schema())
                ? null
                : "the table's columns have changed since the query was made"));
  }

  private static @Nullable Long chosenBy(SparkReadConf conf, Table table) {
    if (conf.asOfTimestamp() != null) {
      return SnapshotUtil.snapshotIdAsOfTime(table, conf.asOfTimestamp());
    }
    return conf.tag() == null
        ? conf.snapshotId()
        : Long.valueOf(table.snapshot(conf.tag()).snapshotId());
  }

  private static boolean hasColumns(StructType now, StructType analyzed) {
    return Stream.of(analyzed.fields())
        .allMatch(
            old ->
                Arrays.stream(now.fields())
                    .anyMatch(
                        column ->
                            column.name().equals(old.name())
                                && column.dataType().sameType(old.dataType())
                                && (old.nullable() || !column.nullable())));
  }

  private static BaseTable asItIs(SparkTable stock) {
    BaseTable table = (BaseTable) stock.table();
    return new BaseTable(
        new StaticTableOperations(
            table.operations().current(), WatchedOperations.unwatch(table).io(), null),
        table.name(),
        table.reporter());
  }

  /** A table that no later commit moves, whoever scans it. */
  public static SparkTable frozen(SparkTable stock) {
    var unused = stock.newScanBuilder(CaseInsensitiveStringMap.empty());
    if (ReadVersion.obstacleIn(stock, null) != null) {
      // A copy would lose its keys or its server.
      return stock;
    }
    WatchedOperations.mayGrow((BaseTable) stock.table());
    return stock.branch() == null
        ? new SparkTable(asItIs(stock), stock.snapshotId(), false)
        : new SparkTable(asItIs(stock), stock.branch(), false);
  }

  /** The scan finds {@code spark.wap.branch} itself. */
  public static SparkTable onAuditBranch(SparkTable stock) {
    return stock;
  }

  /** Stock still takes all its options for time travel. */
  public static void refuseRemovedOptions(CaseInsensitiveStringMap options) {}
}

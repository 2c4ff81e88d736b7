package io.icebergfast.scan;

import io.icebergfast.config.Settings;
import io.icebergfast.metrics.Counters;
import io.icebergfast.plan.Planner;
import io.icebergfast.report.ScanHistory;
import io.icebergfast.table.PinnedTable;
import io.icebergfast.table.ReadVersion;
import java.util.Arrays;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.spark.SparkReadConf;
import org.apache.iceberg.util.SerializableSupplier;
import org.apache.iceberg.util.SnapshotUtil;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/** What a scan reads from. The environment is that of whichever JVM asks for it. */
public record ScanSource(
    SerializableSupplier<ScanEnvironment> environment,
    SparkSession spark,
    ReadVersion version,
    Planner planner,
    SparkReadConf readConf,
    CaseInsensitiveStringMap options) {
  public static ScanSource of(
      SerializableSupplier<ScanEnvironment> environment,
      SparkSession spark,
      ReadVersion version,
      PinnedTable table,
      CaseInsensitiveStringMap options,
      Counters counters) {
    SparkReadConf readConf = new SparkReadConf(spark, table.table(), options);

    return new ScanSource(
        environment,
        spark,
        version,
        new Planner(table, increment(table, readConf), counters),
        readConf,
        options);
  }

  private static Planner.@Nullable Increment increment(PinnedTable table, SparkReadConf readConf) {
    Long after = readConf.startSnapshotId();
    if (after == null) {
      return null;
    }
    Long end = readConf.endSnapshotId();
    Snapshot last = end == null ? table.snapshot() : table.metadata().snapshot(end);
    if (last == null || !SnapshotUtil.isParentAncestorOf(table.table(), last.snapshotId(), after)) {
      String cause =
          last == null
              ? "its end snapshot does not exist"
              : "snapshot " + after + " is not an ancestor of snapshot " + last.snapshotId();
      throw new IllegalArgumentException(
          "Cannot read the appends to %s: %s. The table's history metadata table lists its snapshots."
              .formatted(table.name(), cause));
    }
    return new Planner.Increment(after, last.snapshotId());
  }

  public PinnedTable table() {
    return planner.table();
  }

  ScanHistory history() {
    return environment.get().history();
  }

  Settings settings() {
    return table().settings();
  }

  public Counters counters() {
    return planner.counters();
  }

  /** Equal for two sources that hold the same rows and are read in the same way. */
  Object identity() {
    return Arrays.asList(
        version.identity(),
        table().metadata().uuid(),
        table().scope().catalog(),
        planner.increment(),
        options);
  }
}

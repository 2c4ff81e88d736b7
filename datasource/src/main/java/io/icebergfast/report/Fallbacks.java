package io.icebergfast.report;

import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import io.icebergfast.table.ReadVersion;
import org.apache.spark.sql.SparkSession;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Leaves a read to stock Iceberg, never silently. */
public final class Fallbacks {
  private static final Logger LOG = LoggerFactory.getLogger(Fallbacks.class);

  private Fallbacks() {}

  /** Announces that a whole scan goes to stock, or refuses it. */
  public static void handOver(
      ScanHistory history,
      SparkSession spark,
      ReadVersion version,
      Settings settings,
      String reason) {
    announce(version.stock().name(), settings, reason);
    history.add(spark, settings, ScanRecord.ofStock(version.stock(), version.snapshotId(), reason));
  }

  public static void announce(String table, Settings settings, String reason) {
    if (settings.get(Options.FALLBACK) == Options.Fallback.ERROR) {
      throw new UnsupportedOperationException(
          "Cannot read %s on the fast path: %s. Set %s%s=allow to leave that to stock Iceberg."
              .formatted(table, reason, Settings.SESSION_PREFIX, Options.FALLBACK.key()));
    }
    LOG.warn("Falling back to stock Iceberg for {}: {}.", table, reason);
  }
}

package io.icebergfast.table;

import java.util.Objects;
import org.apache.iceberg.Schema;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.iceberg.spark.SparkTableUtil;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** Stock's tables since Spark 4.1: each is pinned when it is loaded, and Spark loads it again. */
public final class StockTables {
  public static final boolean PINNED_AT_LOAD = true;

  private StockTables() {}

  /** What stock would read under these options, which it checks. */
  public static ReadVersion versionToRead(
      SparkSession spark, SparkTable stock, CaseInsensitiveStringMap options) {
    var unused = stock.newScanBuilder(options);
    return versionAsItIs(spark, stock, options);
  }

  /** The same without a check or a call to the catalog, for any thread. */
  public static ReadVersion versionAsItIs(
      SparkSession spark, SparkTable stock, CaseInsensitiveStringMap options) {
    if (!ReadVersion.isOfKnownClass(stock)) {
      return ReadVersion.ofUnknownClass(stock);
    }
    // A column that was dropped and added again looks the same to Spark.
    Schema schema = IcebergInternals.pinnedSchema(stock);
    if (schema == null) {
      return ReadVersion.unknown(
          stock, "this Iceberg release does not say which version the read has");
    }
    return new ReadVersion(
        stock,
        schema,
        stock.snapshotId(),
        IcebergInternals.isTimeTravel(stock),
        ReadVersion.obstacleIn(stock, null));
  }

  /** A table that no later commit moves, whoever scans it. */
  public static SparkTable frozen(SparkTable stock) {
    return stock;
  }

  /** Iceberg's extension sends only its own tables to {@code spark.wap.branch}. */
  public static SparkTable onAuditBranch(SparkTable stock) {
    if (IcebergInternals.isTimeTravel(stock)) {
      return stock;
    }
    String branch =
        SparkTableUtil.determineReadBranch(
            SparkSession.active(), stock, CaseInsensitiveStringMap.empty());
    if (Objects.equals(branch, stock.branch())) {
      return stock;
    } else if (IcebergInternals.pinnedSchema(stock) == null || !ReadVersion.isOfKnownClass(stock)) {
      // A copy could lose the version that was asked for.
      throw new UnsupportedOperationException(
          "Cannot read branch %s of %s with the iceberg-fast format, which cannot tell this table's version. Read it with spark.table."
              .formatted(branch, stock.name()));
    }
    return stock.copyWithBranch(branch);
  }

  /** Refuses the options for time travel that stock no longer takes. */
  public static void refuseRemovedOptions(CaseInsensitiveStringMap options) {
    Spark3Util.validateNoLegacyTimeTravel(options);
  }
}

package io.icebergfast.catalog;

import io.icebergfast.table.ReadVersion;
import io.icebergfast.table.StockTables;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/** Reloads a cached table whose snapshot has been expired, before the scan starts. */
public final class ExpiredVersions {
  // Each query has its own, so that all its scans move to the same version.
  private final Map<Object, SparkTable> successors = new ConcurrentHashMap<>();

  /** The reloaded table, or null unless only its snapshot has changed. */
  public @Nullable ReadVersion successor(
      CatalogPlugin owner,
      @Nullable Identifier name,
      ReadVersion stale,
      CaseInsensitiveStringMap options) {
    if (name == null || stale.isTimeTravel() || !(owner instanceof TableCatalog catalog)) {
      return null;
    }
    SparkTable reloaded =
        successors.computeIfAbsent(
            stale.identity(), version -> reload(catalog, name, stale.stock()));
    ReadVersion current =
        reloaded == null
            ? null
            : StockTables.versionToRead(SparkSession.active(), reloaded, options);
    return current == null || Objects.equals(current.snapshotId(), stale.snapshotId())
        ? null
        : current;
  }

  private static @Nullable SparkTable reload(
      TableCatalog catalog, Identifier name, SparkTable stale) {
    catalog.invalidateTable(name);
    try {
      if (!(catalog.loadTable(name) instanceof SparkTable loaded)) {
        return null;
      }
      SparkTable current =
          Objects.equals(loaded.branch(), stale.branch())
              ? loaded
              : loaded.copyWithBranch(stale.branch());
      return Objects.equals(uuidOf(current), uuidOf(stale))
              && Arrays.equals(current.columns(), stale.columns())
          ? current
          : null;
    } catch (NoSuchTableException dropped) {
      return null;
    }
  }

  private static @Nullable String uuidOf(SparkTable table) {
    return ((BaseTable) table.table()).operations().current().uuid();
  }
}

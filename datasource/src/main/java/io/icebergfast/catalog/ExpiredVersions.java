package io.icebergfast.catalog;

import io.icebergfast.table.PinnedTable;
import io.icebergfast.table.ReadVersion;
import io.icebergfast.table.StockTables;
import io.icebergfast.table.WatchedOperations;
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
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds what became of a cached table whose files are gone: expired, or dropped and replaced. */
public final class ExpiredVersions {
  private static final Logger LOG = LoggerFactory.getLogger(ExpiredVersions.class);

  // Each query has its own, so that all its scans move to the same version.
  private final Map<Object, SparkTable> reloaded = new ConcurrentHashMap<>();

  /** Lets a pinned version ask its catalog, and tell it, when files turn out to be missing. */
  public PinnedTable watch(
      CatalogPlugin owner, @Nullable Identifier name, ReadVersion version, PinnedTable pinned) {
    if (name == null || !(owner instanceof TableCatalog catalog)) {
      return pinned;
    }
    // Stock's cache keeps a table for as long as it is used, so every later query would fail too.
    Runnable forget =
        ((BaseTable) version.stock().table()).operations() instanceof WatchedOperations
            ? pinned.onStale()
            : () -> catalog.invalidateTable(name);
    return pinned.named(forget, () -> isReplaced(catalog, name, version));
  }

  private boolean isReplaced(TableCatalog catalog, Identifier name, ReadVersion stale) {
    try {
      SparkTable loaded = reload(catalog, name, stale);
      return loaded != null && !Objects.equals(uuidOf(loaded), uuidOf(stale.stock()));
    } catch (RuntimeException e) {
      // The missing file is the failure to report.
      LOG.debug("Could not load {} again", name, e);
      return false;
    }
  }

  /** The reloaded table, or null unless only its snapshot has changed. */
  public @Nullable ReadVersion successor(
      CatalogPlugin owner,
      @Nullable Identifier name,
      ReadVersion stale,
      CaseInsensitiveStringMap options) {
    if (name == null || stale.isTimeTravel() || !(owner instanceof TableCatalog catalog)) {
      return null;
    }
    SparkTable old = stale.stock();
    SparkTable loaded = reload(catalog, name, stale);
    if (loaded == null || !Objects.equals(uuidOf(loaded), uuidOf(old))) {
      return null;
    }
    SparkTable onBranch =
        Objects.equals(loaded.branch(), old.branch())
            ? loaded
            : loaded.copyWithBranch(old.branch());
    if (!Arrays.equals(onBranch.columns(), old.columns())) {
      return null;
    }
    ReadVersion current = StockTables.versionToRead(SparkSession.active(), onBranch, options);
    return Objects.equals(current.snapshotId(), stale.snapshotId()) ? null : current;
  }

  private @Nullable SparkTable reload(TableCatalog catalog, Identifier name, ReadVersion stale) {
    return reloaded.computeIfAbsent(stale.identity(), version -> loadAfresh(catalog, name));
  }

  private static @Nullable SparkTable loadAfresh(TableCatalog catalog, Identifier name) {
    catalog.invalidateTable(name);
    try {
      return catalog.loadTable(name) instanceof SparkTable loaded ? loaded : null;
    } catch (NoSuchTableException dropped) {
      return null;
    }
  }

  private static @Nullable String uuidOf(SparkTable table) {
    return ((BaseTable) table.table()).operations().current().uuid();
  }
}

package io.icebergfast.table;

import io.icebergfast.cache.CacheScope;
import io.icebergfast.cache.ReadResources;
import io.icebergfast.config.Settings;
import io.icebergfast.io.SerializedFileIO;
import io.icebergfast.io.UnreadableFileException;
import io.icebergfast.manifest.TableTypes;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import java.util.function.BooleanSupplier;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * One version of a table, which stays the same for the whole read.
 *
 * @param isReplaced asks the catalog whether another table now has this one's name
 */
public record PinnedTable(
    BaseTable table,
    TableMetadata metadata,
    @Nullable Snapshot snapshot,
    TableTypes types,
    SerializedFileIO storage,
    CacheScope scope,
    ReadResources resources,
    Runnable onStale,
    BooleanSupplier isReplaced) {
  /** Pins a readable version. {@code instance} tells catalogs of one name apart. */
  public static PinnedTable of(
      ReadVersion version,
      String catalog,
      String instance,
      Settings settings,
      ReadResources resources) {
    BaseTable loaded = (BaseTable) version.stock().table();
    if (version.isTimeTravel()) {
      WatchedOperations.mayGrow(loaded);
    }
    BaseTable table = WatchedOperations.unwatch(loaded);
    TableMetadata metadata = table.operations().current();
    Long snapshotId = version.snapshotId();
    Snapshot snapshot = snapshotId == null ? null : metadata.snapshot(snapshotId);
    if (snapshotId != null && snapshot == null) {
      throw new IllegalArgumentException(
          "Cannot read snapshot %d of %s: it has been expired since the query was made. Make the query again."
              .formatted(snapshotId, table.name()));
    }
    SerializedFileIO storage = resources.storage().serialize(table.io(), instance);
    // The first version 1 tables have no UUID.
    String identity =
        metadata.uuid() != null
            ? metadata.uuid()
            : metadata.location() + "@" + metadata.lastUpdatedMillis();
    return new PinnedTable(
        table,
        metadata,
        snapshot,
        new TableTypes(metadata, version.schema()),
        storage,
        new CacheScope(catalog, identity, storage.id(), settings),
        resources,
        loaded.operations() instanceof WatchedOperations watched ? watched.onStale() : () -> {},
        () -> false);
  }

  /** This version as a catalog has named it. {@code forget} empties that catalog's cache of it. */
  public PinnedTable named(Runnable forget, BooleanSupplier replaced) {
    return new PinnedTable(
        table, metadata, snapshot, types, storage, scope, resources, forget, replaced);
  }

  /** Blames a missing file on the table's replacement, if the catalog confirms that. */
  public UnreadableFileException explain(UnreadableFileException failure) {
    return failure.isMissing() && isReplaced.getAsBoolean() ? failure.ofReplacedTable() : failure;
  }

  /** After a missing or refused file, has the table loaded and its storage checked afresh. */
  public void noteFailure(Throwable failure) {
    if (UnreadableFileException.suggestsStaleTable(failure)) {
      markStale();
    }
  }

  public void markStale() {
    resources.cache().view(scope, new Counters(), Metric.Side.DRIVER).noteAccess(false);
    onStale.run();
  }

  public String name() {
    return table.name();
  }

  public Schema schema() {
    return types.schema();
  }

  public Settings settings() {
    return scope.settings();
  }
}

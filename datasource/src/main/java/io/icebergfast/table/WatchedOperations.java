package io.icebergfast.table;

import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.encryption.EncryptionManager;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;

/** Iceberg's operations, which tell the cache when the table may grow or is stale. */
public record WatchedOperations(
    BaseTable unwatched,
    Runnable onGrowth,
    Runnable onCommit,
    Runnable onStale,
    CommitTracker tracker,
    AtomicLong unreportedNanos)
    implements TableOperations {

  /** The table without this wrapper. Our reads add nothing to its weight. */
  public static BaseTable unwatch(BaseTable table) {
    return table.operations() instanceof WatchedOperations watched ? watched.unwatched : table;
  }

  /** Tells the cache, if it holds the table, that a read may build more of its indexes. */
  static void mayGrow(BaseTable table) {
    if (table.operations() instanceof WatchedOperations watched) {
      watched.onGrowth.run();
    }
  }

  /** Adds a catalog call that has just ended to what the table's next scan will report. */
  public static void chargeLoad(Table table, long startNanos) {
    if (table instanceof BaseTable base && base.operations() instanceof WatchedOperations watched) {
      watched.unreportedNanos.addAndGet(System.nanoTime() - startNanos);
    }
  }

  public BaseTable watched() {
    return IcebergInternals.HAS_LABELS
        ? new BaseTable(this, unwatched.name(), unwatched.reporter(), unwatched.labels())
        : new BaseTable(this, unwatched.name(), unwatched.reporter());
  }

  @Override
  public TableMetadata current() {
    if (!StockTables.PINNED_AT_LOAD) {
      tracker.catchUp(unwatched.operations().current(), this::refresh);
    }
    return unwatched.operations().current();
  }

  @Override
  public TableMetadata refresh() {
    onGrowth.run();
    return unwatched.operations().refresh();
  }

  @Override
  public void commit(TableMetadata base, TableMetadata metadata) {
    try {
      unwatched.operations().commit(base, metadata);
    } finally {
      tracker.noteCommit(metadata);
      onCommit.run();
    }
  }

  /** A snapshot keeps the manifest list that stock reads through this. */
  @Override
  public FileIO io() {
    onGrowth.run();
    return unwatched.io();
  }

  @Override
  public EncryptionManager encryption() {
    return unwatched.encryption();
  }

  @Override
  public String metadataFileLocation(String fileName) {
    return unwatched.operations().metadataFileLocation(fileName);
  }

  @Override
  public LocationProvider locationProvider() {
    return unwatched.locationProvider();
  }

  @Override
  public TableOperations temp(TableMetadata uncommitted) {
    onGrowth.run();
    return unwatched.operations().temp(uncommitted);
  }

  @Override
  public long newSnapshotId() {
    return unwatched.operations().newSnapshotId();
  }

  @Override
  public boolean requireStrictCleanup() {
    return unwatched.operations().requireStrictCleanup();
  }
}

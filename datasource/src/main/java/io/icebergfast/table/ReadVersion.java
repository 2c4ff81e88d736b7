package io.icebergfast.table;

import java.util.Arrays;
import org.apache.iceberg.BaseMetadataTable;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.encryption.PlaintextEncryptionManager;
import org.apache.iceberg.spark.source.SparkTable;
import org.jspecify.annotations.Nullable;

/**
 * The snapshot and the schema that one read of stock's table is to see.
 *
 * @param obstacle why the fast path cannot do this read, or null if it can
 */
public record ReadVersion(
    SparkTable stock,
    Schema schema,
    @Nullable Long snapshotId,
    boolean isTimeTravel,
    @Nullable String obstacle) {
  private static final int NEWEST_FORMAT = 3;

  /** Whether this is a table of rows, and not one of stock's views of its metadata. */
  public static boolean holdsRows(SparkTable stock) {
    return !(stock.table() instanceof BaseMetadataTable);
  }

  /** A subclass may keep its version, or rules on who sees what, where we do not look. */
  static boolean isOfKnownClass(SparkTable stock) {
    return stock.getClass() == SparkTable.class && stock.table() instanceof BaseTable;
  }

  /** A read whose version only the table itself knows. */
  static ReadVersion unknown(SparkTable stock, String obstacle) {
    return new ReadVersion(stock, new Schema(), null, false, obstacle);
  }

  static ReadVersion ofUnknownClass(SparkTable stock) {
    return unknown(
        stock, unknownClass(stock.getClass() == SparkTable.class ? stock.table() : stock));
  }

  private static String unknownClass(Object table) {
    return "the catalog returns a table of the unknown class " + table.getClass().getName();
  }

  /** What keeps every read of a table off the fast path, else {@code otherwise}. */
  static @Nullable String obstacleIn(SparkTable stock, @Nullable String otherwise) {
    if (!isOfKnownClass(stock)) {
      return ofUnknownClass(stock).obstacle();
    }
    BaseTable table = (BaseTable) stock.table();
    TableMetadata metadata = table.operations().current();
    if (metadata.formatVersion() > NEWEST_FORMAT) {
      return "the table has format version " + metadata.formatVersion();
    } else if (IcebergInternals.isPlannedByServer(table)) {
      return "the catalog plans this table's scans on its server";
    } else if (table.getClass() != BaseTable.class) {
      return unknownClass(table);
    } else if (metadata.properties().containsKey(TableProperties.ENCRYPTION_TABLE_KEY)
        || !(table.encryption() instanceof PlaintextEncryptionManager)) {
      return "the table is encrypted";
    }
    return otherwise;
  }

  /** Equal for two versions with the same rows. Stock's own equality may go by the name alone. */
  public Object identity() {
    return Arrays.asList(stock, snapshotId, schema.schemaId());
  }

  /**
   * The time of the catalog's calls for this table that no scan has yet reported. Only our catalog
   * measures them; for another, the answer is {@code otherwise}.
   */
  public long claimCatalogNanos(long otherwise) {
    return ((BaseTable) stock.table()).operations() instanceof WatchedOperations watched
        ? watched.unreportedNanos().getAndSet(0)
        : otherwise;
  }
}

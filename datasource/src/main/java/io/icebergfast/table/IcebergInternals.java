package io.icebergfast.table;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.iceberg.BaseMetastoreCatalog;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.MetadataTableType;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.common.DynClasses;
import org.apache.iceberg.common.DynMethods;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.rest.HTTPClient;
import org.apache.iceberg.rest.responses.LoadTableResponse;
import org.apache.iceberg.shaded.org.apache.hc.client5.http.HttpRequestRetryStrategy;
import org.apache.iceberg.shaded.org.apache.hc.client5.http.impl.classic.HttpRequestRetryExec;
import org.apache.iceberg.spark.SparkCatalog;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.connector.read.Scan;
import org.jspecify.annotations.Nullable;

/**
 * All that is reached by reflection: Iceberg's private members, and those that only some releases
 * have. Those of a fixed class are looked up once, at the start. Where one is missing, its method
 * says so, and the caller does without.
 */
public final class IcebergInternals {
  private static final String BATCH_SCAN = "org.apache.iceberg.spark.source.SparkBatchQueryScan";
  private static final @Nullable Field SCHEMA = field(SparkTable.class, "schema");
  private static final @Nullable Field TIME_TRAVEL = field(SparkTable.class, "timeTravel");
  private static final @Nullable Field CATALOG = field(SparkCatalog.class, "icebergCatalog");
  private static final @Nullable Field SNAPSHOTS = field(TableMetadata.class, "snapshots");
  private static final @Nullable Field LOADED =
      field(LoadTableResponse.class, "metadataWithLocation");
  private static final DynMethods.UnboundMethod NEW_OPERATIONS =
      method(BaseMetastoreCatalog.class, "newTableOps", TableIdentifier.class);
  private static final DynMethods.UnboundMethod IS_VALID =
      method(BaseMetastoreCatalog.class, "isValidIdentifier", TableIdentifier.class);
  private static final DynMethods.UnboundMethod REPORTER =
      method(BaseMetastoreCatalog.class, "metricsReporter");
  private static final DynMethods.UnboundMethod PLANS_HERE =
      method(BaseTable.class, "allowDistributedPlanning");

  private static final DynMethods.UnboundMethod SCAN_SNAPSHOT =
      DynMethods.builder("snapshotId")
          .hiddenImpl(
              DynClasses.builder()
                  .loader(Schema.class.getClassLoader())
                  .impl(BATCH_SCAN)
                  .orNull()
                  .build())
          .orNoop()
          .build();

  /** Since Iceberg 1.12. */
  static final boolean HAS_LABELS = !method(BaseTable.class, "labels").isNoop();

  /** Since Iceberg 1.11. */
  public static final boolean HAS_FORMAT_REGISTRY =
      DynClasses.builder()
              .loader(Schema.class.getClassLoader())
              .impl("org.apache.iceberg.formats.FormatModelRegistry")
              .orNull()
              .build()
          != null;

  private IcebergInternals() {}

  private static @Nullable Field field(Class<?> owner, String name) {
    return FieldUtils.getDeclaredField(owner, name, true);
  }

  private static DynMethods.UnboundMethod method(
      Class<?> owner, String name, Class<?>... parameters) {
    return DynMethods.builder(name)
        .impl(owner, parameters)
        .hiddenImpl(owner, parameters)
        .orNoop()
        .build();
  }

  private static @Nullable Object read(@Nullable Field field, Object owner) {
    try {
      return field == null ? null : field.get(owner);
    } catch (IllegalAccessException e) {
      return null;
    }
  }

  private static boolean write(@Nullable Field field, Object owner, Object value) {
    try {
      FieldUtils.writeField(requireNonNull(field), owner, value);
      return true;
    } catch (IllegalAccessException | RuntimeException missingOrOfAnotherType) {
      return false;
    }
  }

  /** The schema that a table pinned when it was loaded, or null if its version cannot be read. */
  static @Nullable Schema pinnedSchema(SparkTable table) {
    return TIME_TRAVEL != null && read(SCHEMA, table) instanceof Schema schema ? schema : null;
  }

  static boolean isTimeTravel(SparkTable table) {
    return read(TIME_TRAVEL, table) != null;
  }

  /** The snapshot from which a merge-on-read change will validate, or null if that is unknown. */
  public static @Nullable Long snapshotOf(Scan scan) {
    return scan.getClass().getName().equals(BATCH_SCAN) ? SCAN_SNAPSHOT.invoke(scan) : null;
  }

  /** Before Iceberg 1.11 no catalog plans on its server. */
  static boolean isPlannedByServer(BaseTable table) {
    return !PLANS_HERE.isNoop() && !PLANS_HERE.<Boolean>invoke(table);
  }

  /** Replaces the {@code CachingCatalog} that the final {@code initialize} has made. */
  public static boolean replaceCatalog(SparkCatalog owner, Catalog catalog) {
    return write(CATALOG, owner, catalog);
  }

  /** The snapshots in memory. Asking the metadata would load those that were left out. */
  public static List<Snapshot> loadedSnapshots(TableMetadata metadata) {
    return read(SNAPSHOTS, metadata) instanceof List<?> loaded
        ? loaded.stream().map(Snapshot.class::cast).toList()
        : metadata.snapshots();
  }

  /** Stock's builder would copy the metadata, and so load its history. */
  public static boolean replaceMetadata(LoadTableResponse response, TableMetadata metadata) {
    return write(LOADED, response, metadata);
  }

  /** Iceberg's HTTP client offers no way to switch its retries off. */
  public static boolean replaceRetryStrategy(HTTPClient client, HttpRequestRetryStrategy strategy) {
    try {
      Object link =
          FieldUtils.readField(FieldUtils.readField(client, "httpClient", true), "execChain", true);
      while (!(FieldUtils.readField(link, "handler", true) instanceof HttpRequestRetryExec)) {
        link = FieldUtils.readField(link, "next", true);
      }
      return write(
          field(HttpRequestRetryExec.class, "retryStrategy"),
          FieldUtils.readField(link, "handler", true),
          strategy);
    } catch (IllegalAccessException | RuntimeException e) {
      return false;
    }
  }

  /**
   * Loads a table as its catalog would, but reads the metadata file through a wrapper of its
   * FileIO. Setting {@code io-impl} instead would put us in the way of every write. Returns null if
   * the catalog might do more than read a pointer and that file.
   */
  public static @Nullable BaseTable loadThrough(
      Catalog catalog, TableIdentifier name, UnaryOperator<FileIO> wrap) {
    if (MethodUtils.getAccessibleMethod(catalog.getClass(), "loadTable", TableIdentifier.class)
                .getDeclaringClass()
            != BaseMetastoreCatalog.class
        || Stream.of(NEW_OPERATIONS, IS_VALID, REPORTER).anyMatch(DynMethods.UnboundMethod::isNoop)
        || MetadataTableType.from(name.name()) != null
        || !IS_VALID.<Boolean>invoke(catalog, name)) {
      return null;
    }
    TableOperations operations = NEW_OPERATIONS.invoke(catalog, name);
    List<Field> fields = fieldsOfType(operations, FileIO.class);
    // Glue makes its FileIO on first use.
    FileIO io =
        fields.size() != 1
            ? null
            : read(fields.get(0), operations) instanceof FileIO own ? own : operations.io();
    if (io == null || !write(fields.get(0), operations, wrap.apply(io))) {
      return null;
    }
    try {
      if (operations.current() == null) {
        throw new org.apache.iceberg.exceptions.NoSuchTableException(
            "Table does not exist: %s", name);
      }
    } finally {
      var unused = write(fields.get(0), operations, io);
    }
    return new BaseTable(
        operations, CatalogUtil.fullTableName(catalog.name(), name), REPORTER.invoke(catalog));
  }

  /** What a wrapper, such as another extension's parser, keeps in its first field of this type. */
  public static <T> @Nullable T delegateOf(Object wrapper, Class<T> type) {
    return type.cast(read(fieldsOfType(wrapper, type).stream().findFirst().orElse(null), wrapper));
  }

  private static List<Field> fieldsOfType(Object owner, Class<?> type) {
    return FieldUtils.getAllFieldsList(owner.getClass()).stream()
        .filter(field -> field.getType() == type && field.trySetAccessible())
        .toList();
  }
}

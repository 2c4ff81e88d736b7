package io.icebergfast.catalog;

import io.icebergfast.cache.DiskCache;
import io.icebergfast.cache.MetadataCache;
import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.iceberg.BaseMetastoreCatalog;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.MetadataTableType;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.common.DynFields;
import org.apache.iceberg.common.DynMethods;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Loads from a catalog that returns only a pointer to the metadata file: Hive, Glue, JDBC, Hadoop
 * and their kin. For the one read of that file, the table's operations get a {@link MetadataFiles}
 * in place of their {@code FileIO}. Setting {@code io-impl} instead would put us in the way of
 * every write.
 */
final class MetastoreLoader implements TableLoader {
  private final Catalog catalog;
  private final CatalogContext context;
  private final String endpoint;
  private final DynMethods.UnboundMethod newOperations;
  private final DynMethods.UnboundMethod reporter;

  MetastoreLoader(Catalog catalog, CatalogContext context) {
    this.catalog = catalog;
    this.context = context;
    Map<String, String> options = context.options();
    this.endpoint =
        catalog.getClass().getName()
            + " "
            + options.getOrDefault(
                CatalogProperties.URI,
                options.getOrDefault(CatalogProperties.WAREHOUSE_LOCATION, ""));
    this.newOperations =
        DynMethods.builder("newTableOps")
            .hiddenImpl(BaseMetastoreCatalog.class, TableIdentifier.class)
            .orNoop()
            .build();
    this.reporter =
        DynMethods.builder("metricsReporter")
            .hiddenImpl(BaseMetastoreCatalog.class)
            .orNoop()
            .build();
  }

  @Override
  public @Nullable Loaded load(
      TableIdentifier name, @Nullable String known, MetadataCache.View cache, Runnable onGrowth) {
    Settings settings = context.settings().get();
    try {
      return EndpointLimits.call(
          endpoint,
          settings.get(Options.CATALOG_CONCURRENCY),
          () -> {
            Loaded loaded = loadsPlainly(name) ? loadThroughUs(name, known, cache, settings) : null;
            return loaded == null ? new Loaded(catalog.loadTable(name), null) : loaded;
          });
    } catch (Unchanged e) {
      return null;
    }
  }

  /** Whether stock's load would do nothing but read the pointer and the file. */
  private boolean loadsPlainly(TableIdentifier name) {
    return catalog instanceof BaseMetastoreCatalog
        && !newOperations.isNoop()
        && !reporter.isNoop()
        && MetadataTableType.from(name.name()) == null
        && inheritsLoad()
        && DynMethods.builder("isValidIdentifier")
            .hiddenImpl(BaseMetastoreCatalog.class, TableIdentifier.class)
            .build(catalog)
            .<Boolean>invoke(name);
  }

  private boolean inheritsLoad() {
    try {
      return catalog.getClass().getMethod("loadTable", TableIdentifier.class).getDeclaringClass()
          == BaseMetastoreCatalog.class;
    } catch (NoSuchMethodException e) {
      return false;
    }
  }

  private @Nullable Loaded loadThroughUs(
      TableIdentifier name, @Nullable String known, MetadataCache.View cache, Settings settings) {
    TableOperations operations = newOperations.invoke(catalog, name);
    List<java.lang.reflect.Field> fields =
        FieldUtils.getAllFieldsList(operations.getClass()).stream()
            .filter(field -> field.getType() == FileIO.class)
            .toList();
    if (fields.size() != 1) {
      return null;
    }
    String fullName = CatalogUtil.fullTableName(catalog.name(), name);
    DynFields.BoundField<FileIO> field =
        DynFields.builder()
            .hiddenImpl(fields.get(0).getDeclaringClass(), fields.get(0).getName())
            .build(operations);
    FileIO io = field.get();
    if (io == null) {
      // Glue makes its FileIO on first use.
      io = operations.io();
    }
    MetadataFiles files = new MetadataFiles(io, fullName, known, DiskCache.of(settings), cache);
    field.set(files);
    TableMetadata metadata;
    try {
      metadata = operations.current();
    } finally {
      field.set(io);
    }
    if (metadata == null) {
      throw new org.apache.iceberg.exceptions.NoSuchTableException(
          "Table does not exist: %s", name);
    }
    return new Loaded(
        new BaseTable(operations, fullName, reporter.invoke(catalog)), files.accept(metadata));
  }
}

package io.icebergfast.catalog;

import io.icebergfast.cache.MetadataCache;
import io.icebergfast.config.Options;
import io.icebergfast.table.IcebergInternals;
import java.util.Map;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** Loads from a catalog that stores a metadata location: Hive, Glue, JDBC or Hadoop. */
public record MetastoreLoader(Catalog catalog, CatalogContext context) implements TableLoader {
  @Override
  public @Nullable Loaded load(
      TableIdentifier name, @Nullable String known, MetadataCache.View cache, Runnable onGrowth) {
    Map<String, String> options = context.options();
    String address =
        options.getOrDefault(
            CatalogProperties.URI, options.getOrDefault(CatalogProperties.WAREHOUSE_LOCATION, ""));
    MetadataFiles files =
        new MetadataFiles(CatalogUtil.fullTableName(catalog.name(), name), known, cache);
    try {
      return context
          .endpoints()
          .call(
              catalog.getClass().getName() + " " + address,
              context.settings().get().get(Options.CATALOG_CONCURRENCY),
              () -> {
                BaseTable table = IcebergInternals.loadThrough(catalog, name, files::wrap);
                return table == null
                    ? new Loaded(catalog.loadTable(name), null)
                    : new Loaded(table, files.accept(table.operations().current()));
              });
    } catch (Unchanged e) {
      return null;
    }
  }
}

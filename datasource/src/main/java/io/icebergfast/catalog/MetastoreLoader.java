package io.icebergfast.catalog;

import io.icebergfast.cache.MetadataCache;
import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import io.icebergfast.table.IcebergInternals;
import java.util.Map;
import java.util.function.Supplier;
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
    try {
      return read(
          () -> {
            MetadataFiles files =
                new MetadataFiles(CatalogUtil.fullTableName(catalog.name(), name), known, cache);
            BaseTable table = IcebergInternals.loadThrough(catalog, name, files::wrap);
            return table == null
                ? new Loaded(catalog.loadTable(name), null)
                : new Loaded(table, files.accept(table.operations().current()));
          });
    } catch (Unchanged e) {
      return null;
    }
  }

  @Override
  public <T> T read(Supplier<T> call) {
    Map<String, String> options = context.options();
    String address =
        options.getOrDefault(
            CatalogProperties.URI, options.getOrDefault(CatalogProperties.WAREHOUSE_LOCATION, ""));
    Settings settings = context.settings().get();
    RetryPolicy policy =
        new RetryPolicy(
            settings.get(Options.CATALOG_MAX_RETRIES), context.backoff(), context.clock());
    return context
        .endpoints()
        .call(
            catalog.getClass().getName() + " " + address,
            settings.get(Options.CATALOG_CONCURRENCY),
            // By its name, because a JDBC address may hold a password.
            () -> policy.run(context.name(), () -> attempt(call)));
  }

  private static <T> T attempt(Supplier<T> call) {
    try {
      return call.get();
    } catch (RuntimeException e) {
      Throwable cause = MetastoreFailures.transientCause(e);
      throw cause == null
          ? e
          : new RetryPolicy.TransientFailure(cause.getClass().getSimpleName(), null, e);
    }
  }
}

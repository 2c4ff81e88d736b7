package io.icebergfast.catalog.rest;

import io.icebergfast.cache.MetadataCache;
import io.icebergfast.catalog.CatalogContext;
import io.icebergfast.catalog.TableLoader;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.rest.RESTCatalog;
import org.jspecify.annotations.Nullable;

/** Loads from stock's REST catalog, over our client. */
public final class RestLoader implements TableLoader {
  private final ConditionalLoads loads = new ConditionalLoads();
  private final RESTCatalog catalog;

  /** Whether stock would make its own REST catalog of these options. */
  public static boolean isRest(Map<String, String> options) {
    String type = options.get(CatalogUtil.ICEBERG_CATALOG_TYPE);
    String implementation = options.get(CatalogProperties.CATALOG_IMPL);
    return type == null
        ? RESTCatalog.class.getName().equals(implementation)
        : implementation == null && type.equalsIgnoreCase(CatalogUtil.ICEBERG_CATALOG_TYPE_REST);
  }

  public RestLoader(CatalogContext context, Object hadoopConf) {
    Map<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    options.putAll(context.options());
    // It would hold a second copy of each table, outside our limits.
    options.putIfAbsent("rest-table-cache.max-entries", "0");
    this.catalog = new RESTCatalog(properties -> PacedClient.of(properties, context, loads));
    catalog.setConf(hadoopConf);
    catalog.initialize(context.name(), options);
  }

  @Override
  public Catalog catalog() {
    return catalog;
  }

  /** The client paces and retries each request. */
  @Override
  public <T> T read(Supplier<T> call) {
    return call.get();
  }

  @Override
  public @Nullable Loaded load(
      TableIdentifier name, @Nullable String known, MetadataCache.View cache, Runnable onGrowth) {
    return loads.load(() -> catalog.loadTable(name), known, onGrowth);
  }
}

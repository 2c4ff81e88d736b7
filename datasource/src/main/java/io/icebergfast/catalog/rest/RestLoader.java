package io.icebergfast.catalog.rest;

import io.icebergfast.cache.MetadataCache;
import io.icebergfast.catalog.CatalogContext;
import io.icebergfast.catalog.TableLoader;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.rest.responses.LoadTableResponse;
import org.jspecify.annotations.Nullable;

/**
 * Loads from a REST catalog. Stock builds the table; the request that it makes meanwhile, on the
 * same thread, comes through {@link #intercept}, which adds the ETag and leaves out a long history.
 */
public final class RestLoader implements TableLoader {
  // About half a megabyte. Below it, the call that a write would need to get them back costs more.
  private static final int LONG_HISTORY = 500;
  private static final ThreadLocal<Exchange> LOADING = new ThreadLocal<>();

  interface Get<T> {
    T send(
        Map<String, String> query,
        Map<String, String> headers,
        Consumer<Map<String, String>> answerHeaders);
  }

  private record Exchange(@Nullable String known, Map<String, String> answer, Runnable onGrowth) {}

  private final Catalog catalog;

  public RestLoader(Catalog catalog) {
    this.catalog = catalog;
  }

  /** Whether stock would make its own REST catalog of these options. */
  public static boolean isRest(Map<String, String> options) {
    String type = options.get(CatalogUtil.ICEBERG_CATALOG_TYPE);
    String implementation = options.get(CatalogProperties.CATALOG_IMPL);
    return type == null
        ? RESTCatalog.class.getName().equals(implementation)
        : implementation == null && type.equalsIgnoreCase(CatalogUtil.ICEBERG_CATALOG_TYPE_REST);
  }

  /** Stock's REST catalog over our client. */
  public static RESTCatalog connect(CatalogContext context, Object hadoopConf) {
    Map<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    options.putAll(context.options());
    // It would hold a second copy of each table, outside our limits.
    options.putIfAbsent("rest-table-cache.max-entries", "0");
    RESTCatalog catalog = new RESTCatalog(properties -> PacedClient.of(properties, context));
    catalog.setConf(hadoopConf);
    catalog.initialize(context.name(), options);
    return catalog;
  }

  @Override
  public @Nullable Loaded load(
      TableIdentifier name, @Nullable String known, MetadataCache.View cache, Runnable onGrowth) {
    Exchange exchange = new Exchange(known, new TreeMap<>(String.CASE_INSENSITIVE_ORDER), onGrowth);
    LOADING.set(exchange);
    try {
      return new Loaded(catalog.loadTable(name), exchange.answer.get("ETag"));
    } catch (Unchanged e) {
      return null;
    } finally {
      LOADING.remove();
    }
  }

  @SuppressWarnings("unchecked") // A table is replaced by a table.
  static <T> T intercept(
      Get<T> get,
      Map<String, String> query,
      Map<String, String> headers,
      Consumer<Map<String, String>> answerHeaders) {
    Exchange exchange = LOADING.get();
    if (exchange == null) {
      return get.send(query, headers, answerHeaders);
    }
    T answer =
        get.send(
            query,
            exchange.known == null ? headers : Map.of("If-None-Match", exchange.known),
            exchange.answer::putAll);
    if (answer == null && exchange.known != null) {
      throw new Unchanged();
    }
    if (answer instanceof LoadTableResponse table
        && table.tableMetadata().snapshots().size() > LONG_HISTORY) {
      Runnable onGrowth = exchange.onGrowth;
      Map<String, String> whole = new HashMap<>(query);
      whole.put("snapshots", "all");
      return (T)
          withoutHistory(
              table,
              () -> {
                onGrowth.run();
                return ((LoadTableResponse) get.send(whole, Map.of(), ignored -> {}))
                    .tableMetadata()
                    .snapshots();
              });
    }
    return answer;
  }

  /**
   * Keeps the snapshots that refs name. A REST commit sends only its changes, so none can be lost
   * by this.
   */
  private static LoadTableResponse withoutHistory(
      LoadTableResponse table, Supplier<List<Snapshot>> history) {
    TableMetadata whole = table.tableMetadata();
    long[] ids = whole.snapshots().stream().mapToLong(Snapshot::snapshotId).sorted().toArray();
    TableMetadata.Builder slim = TableMetadata.buildFrom(whole).suppressHistoricalSnapshots();
    whole.statisticsFiles().forEach(slim::setStatistics);
    whole.partitionStatisticsFiles().forEach(slim::setPartitionStatistics);
    slim.withMetadataLocation(table.metadataLocation())
        .setPreviousFileLocation(null)
        .setSnapshotsSupplier(
            () ->
                history.get().stream()
                    .filter(snapshot -> Arrays.binarySearch(ids, snapshot.snapshotId()) >= 0)
                    .toList())
        .discardChanges();
    TableMetadata metadata = slim.build();
    try {
      // Stock's builder would copy the metadata, and so load its history.
      FieldUtils.writeField(table, "metadataWithLocation", metadata, true);
    } catch (IllegalAccessException | IllegalArgumentException e) {
      // This release keeps the whole history, which only weighs more.
    }
    return table;
  }
}

package io.icebergfast.catalog;

import io.icebergfast.cache.CacheStats;
import io.icebergfast.cache.ReadResources;
import io.icebergfast.catalog.rest.RestLoader;
import io.icebergfast.config.Settings;
import io.icebergfast.io.Backoff;
import io.icebergfast.testkit.Bucket;
import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.Lake;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.Schema;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Our table cache over a real catalog, without Spark, on a clock that the test moves. */
public final class Catalogs extends Clock {
  public static final Schema SCHEMA =
      new Schema(NestedField.optional(1, "id", Types.LongType.get()));
  private static final EndpointLimits ENDPOINTS = new EndpointLimits();
  private static final AtomicInteger NAMES = new AtomicInteger();

  public final Map<String, String> settings =
      new ConcurrentHashMap<>(Map.of("cache.disk.enabled", "false"));
  public final Map<String, String> options = new HashMap<>(Lake.shared().catalogProperties());
  public final String name = "catalog" + NAMES.incrementAndGet();

  final ReadResources resources = ReadResources.create();

  /** The statement that is being analyzed, if any. */
  public @Nullable Object query;

  /** Short, so that tests of retries are quick. */
  public Backoff backoff = new Backoff(1, 50, 1);

  private volatile Duration ahead = Duration.ZERO;

  /** A catalog of this type whose files are in the lake, or for Hadoop on the local disk. */
  public Catalogs(String type) {
    options.put("type", type);
    if (type.equals("jdbc")) {
      options.put("uri", "jdbc:sqlite:" + Directories.temporary("jdbc").resolve("catalog.db"));
      options.put("warehouse", "s3://" + Bucket.NAME + "/" + name);
    } else if (type.equals("hadoop")) {
      options.keySet().retainAll(Set.of("type"));
      options.put("warehouse", Directories.temporary("hadoop").toString());
    }
  }

  public TableCache ours() {
    return ours(this::stock);
  }

  TableCache ours(Supplier<Catalog> metastore) {
    CatalogContext context =
        new CatalogContext(
            name,
            Map.copyOf(options),
            () -> new Settings(settings, Map.of(), Map.of()),
            this,
            backoff,
            resources.cache(),
            ENDPOINTS);
    return new TableCache(
        RestLoader.isRest(options)
            ? new RestLoader(context, new Configuration())
            : new MetastoreLoader(metastore.get(), context),
        context,
        () -> query);
  }

  /** Another writer. */
  public Catalog stock() {
    Catalog catalog = CatalogUtil.buildIcebergCatalog(name, options, new Configuration());
    // Iceberg 1.10 keeps SQLite locked after it finds that its tables exist.
    options.put("jdbc.init-catalog-tables", "false");
    return catalog;
  }

  public TableIdentifier create(Catalog catalog) {
    Namespace namespace = Namespace.of(name);
    if (!((org.apache.iceberg.catalog.SupportsNamespaces) catalog).namespaceExists(namespace)) {
      ((org.apache.iceberg.catalog.SupportsNamespaces) catalog).createNamespace(namespace);
    }
    TableIdentifier table = TableIdentifier.of(namespace, "t" + NAMES.incrementAndGet());
    catalog.createTable(table, SCHEMA);
    return table;
  }

  public long cachedWeight() {
    return resources.cache().stats().stream()
        .filter(segment -> segment.catalog().equals(name))
        .mapToLong(CacheStats::weight)
        .sum();
  }

  public void advance(int seconds) {
    ahead = ahead.plusSeconds(seconds);
  }

  @Override
  public Instant instant() {
    return Instant.now().plus(ahead);
  }

  @Override
  public ZoneId getZone() {
    return ZoneOffset.UTC;
  }

  @Override
  public Clock withZone(ZoneId zone) {
    return this;
  }
}

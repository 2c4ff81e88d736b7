package io.icebergfast.spark;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.icebergfast.cache.MetadataCache;
import io.icebergfast.cache.ReadResources;
import io.icebergfast.catalog.EndpointLimits;
import io.icebergfast.catalog.QueryContexts;
import io.icebergfast.config.Internal;
import io.icebergfast.config.Settings;
import io.icebergfast.report.ScanHistory;
import io.icebergfast.scan.ScanEnvironment;
import io.icebergfast.table.PinnedTable;
import io.icebergfast.table.ReadVersion;
import java.lang.ref.Cleaner;
import java.util.Collections;
import java.util.Set;
import java.util.UUID;
import java.util.WeakHashMap;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerApplicationEnd;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;

/** Owns the JVM's pools, caches, clients and limits. Entry points hand them down. */
@Internal
public final class FastRuntime {
  private static final FastRuntime INSTANCE = new FastRuntime();

  private final ReadResources resources = ReadResources.create();
  private final EndpointLimits endpoints = new EndpointLimits();
  private final QueryContexts queries = new QueryContexts(resources);
  private final ScanEnvironment scans =
      new ScanEnvironment(
          resources,
          new ScanHistory(),
          SqlMetrics::declarations,
          Collections.synchronizedMap(new WeakHashMap<>()));
  private final LoadingCache<CatalogPlugin, String> catalogIds =
      Caffeine.newBuilder()
          .weakKeys()
          .executor(Runnable::run)
          .build(catalog -> UUID.randomUUID().toString());
  private final Set<SparkContext> watched = Collections.newSetFromMap(new WeakHashMap<>());
  // Spark never closes a session's catalogs.
  final Cleaner abandonedCatalogs = Cleaner.create();

  private FastRuntime() {
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(null, resources.cache()::flushDisks, "iceberg-fast-exit", 0, false));
  }

  public static FastRuntime get() {
    return INSTANCE;
  }

  static ScanEnvironment scanEnvironment() {
    return INSTANCE.scans;
  }

  public MetadataCache cache() {
    return resources.cache();
  }

  public QueryContexts queries() {
    return queries;
  }

  public ScanHistory history() {
    return scans.history();
  }

  EndpointLimits endpoints() {
    return endpoints;
  }

  public PinnedTable pin(ReadVersion version, CatalogPlugin catalog, Settings settings) {
    return PinnedTable.of(version, catalog.name(), catalogIds.get(catalog), settings, resources);
  }

  /** Or a JVM that outlives Spark would keep connections and renew credentials. */
  synchronized void closeClientsWith(SparkContext spark) {
    if (watched.add(spark)) {
      spark.addSparkListener(
          new SparkListener() {
            @Override
            public void onApplicationEnd(SparkListenerApplicationEnd end) {
              resources.storage().closeAll();
            }
          });
    }
  }
}

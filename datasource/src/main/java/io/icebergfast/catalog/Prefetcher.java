package io.icebergfast.catalog;

import static java.util.Objects.requireNonNull;

import io.icebergfast.cache.ReadResources;
import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import io.icebergfast.io.HadoopUser;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.table.ReadVersion;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.iceberg.CachingCatalog;
import org.apache.iceberg.spark.source.HasIcebergCatalog;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.SparkContext$;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.QueryPlanningTracker;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Loads one query's tables and manifests at once, ahead of Spark, which asks for them one by one.
 * Results reach the query only through the caches, and a failure is left for the query's own load
 * to raise.
 */
public final class Prefetcher {
  private static final Logger LOG = LoggerFactory.getLogger(Prefetcher.class);

  // Each holds a window of manifests, and a thread for each of its requests.
  private static final int TABLES_FETCHED_AT_ONCE = 16;

  /** It must not refer to its query, which would then never be collected. */
  static final class Progress {
    final Map<List<?>, CompletableFuture<Boolean>> asked = new ConcurrentHashMap<>();
    final ExpiredVersions expiredVersions = new ExpiredVersions();
    final AtomicInteger tables = new AtomicInteger();
    final AtomicInteger warmed = new AtomicInteger();
    final Map<List<?>, Executor> pools = new ConcurrentHashMap<>();
  }

  private final SparkSession spark;
  private final @Nullable String group;
  private final ReadResources resources;
  private final Map<Object, Counters> unclaimed;
  private final @Nullable QueryPlanningTracker query = QueryContexts.currentQuery();
  final Progress progress;

  Prefetcher(
      SparkSession spark,
      ReadResources resources,
      Map<Object, Counters> unclaimed,
      Progress progress) {
    this.spark = spark;
    this.group = spark.sparkContext().getLocalProperty(SparkContext$.MODULE$.SPARK_JOB_GROUP_ID());
    this.resources = resources;
    this.unclaimed = unclaimed;
    this.progress = progress;
  }

  public ExpiredVersions expiredVersions() {
    return progress.expiredVersions;
  }

  /** Whether a catalog would still have a table when the query asks for it. */
  public boolean isKeptBy(CatalogPlugin catalog) {
    return catalog instanceof HasIcebergCatalog iceberg
        && iceberg.icebergCatalog() instanceof CachingCatalog cache
        && (query != null || !(cache instanceof TableCache ours) || ours.keepsTables());
  }

  private Executor pool(List<?> key, int size) {
    return HadoopUser.current()
        .on(
            progress.pools.computeIfAbsent(
                key,
                unused -> resources.pools().bounded("prefetch", size, Duration.ofMillis(100))));
  }

  /** Loads a table once for each query, and runs {@code then}. False means a failure. */
  public CompletableFuture<Boolean> table(
      TableCatalog catalog,
      Identifier name,
      Settings settings,
      Function<SparkTable, CompletableFuture<Boolean>> then,
      Runnable ifMissing) {
    return progress.asked.computeIfAbsent(
        List.of(catalog.name(), name),
        key -> {
          progress.tables.incrementAndGet();
          return CompletableFuture.supplyAsync(
                  () ->
                      QueryPlanningTracker.withTracker(query, () -> load(catalog, name, ifMissing)),
                  pool(List.of(catalog.name()), settings.get(Options.CATALOG_CONCURRENCY)))
              .thenCompose(
                  table -> table.map(then).orElse(CompletableFuture.completedFuture(false)))
              .exceptionally(Prefetcher::ignore);
        });
  }

  private Optional<SparkTable> load(TableCatalog catalog, Identifier name, Runnable ifMissing) {
    SparkSession.setActiveSession(spark);
    try {
      Optional<SparkTable> table =
          catalog.loadTable(name) instanceof SparkTable iceberg
              ? Optional.of(iceberg)
              : Optional.empty();
      progress.warmed.incrementAndGet();
      return table;
    } catch (NoSuchTableException e) {
      progress.tables.decrementAndGet();
      ifMissing.run();
      return Optional.empty();
    } finally {
      SparkSession.clearActiveSession();
    }
  }

  /** Fetches some of a table's metadata, and counts the requests for the table's next scan. */
  public CompletableFuture<Boolean> metadata(
      ReadVersion version, boolean afresh, Consumer<Counters> fetch) {
    if (version.obstacle() != null) {
      return CompletableFuture.completedFuture(true);
    }
    // What is left unclaimed when a table is named again was for a query that never ran.
    Counters counters =
        requireNonNull(
            unclaimed.compute(
                version.stock().table(),
                (key, known) ->
                    afresh || known == null ? resources.cache().countingEachValueOnce() : known));

    return CompletableFuture.supplyAsync(
            () -> {
              // So that it is cancelled with its query.
              spark
                  .sparkContext()
                  .setLocalProperty(SparkContext$.MODULE$.SPARK_JOB_GROUP_ID(), group);
              fetch.accept(counters);
              return true;
            },
            pool(List.of(), TABLES_FETCHED_AT_ONCE))
        .exceptionally(Prefetcher::ignore);
  }

  private static boolean ignore(Throwable failure) {
    LOG.debug("A prefetch failed", failure);
    return false;
  }

  /** Leaves the requests of an attempt that came to nothing for the table's next scan to count. */
  public void handOn(SparkTable table, Counters counters) {
    List.of(Metric.TABLES_ASKED_FOR, Metric.TABLES_WARMED, Metric.CATALOG_TIME)
        .forEach(counters::reset);
    unclaimed.putIfAbsent(table.table(), counters);
  }

  /** The counters for a new scan. A table's first scan includes its prefetch. */
  public Counters countersFor(SparkTable table) {
    Counters counters =
        Objects.requireNonNullElseGet(unclaimed.remove(table.table()), Counters::new);
    counters.add(Metric.TABLES_ASKED_FOR, progress.tables.get());
    counters.add(Metric.TABLES_WARMED, progress.warmed.get());
    return counters;
  }
}

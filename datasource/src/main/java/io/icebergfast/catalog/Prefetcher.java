package io.icebergfast.catalog;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.icebergfast.cache.MetadataCache;
import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import io.icebergfast.io.Lane;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.plan.Planner;
import io.icebergfast.predicate.Condition;
import io.icebergfast.scan.PredicateTranslator;
import io.icebergfast.spark.Catalyst;
import io.icebergfast.spark.FastTable;
import io.icebergfast.table.ReadVersion;
import io.icebergfast.table.StockTables;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.iceberg.CachingCatalog;
import org.apache.iceberg.spark.SparkReadOptions;
import org.apache.iceberg.spark.source.HasIcebergCatalog;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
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
  private static final Cache<Object, Progress> BY_QUERY =
      Caffeine.newBuilder().weakKeys().executor(Runnable::run).build();

  // By Iceberg's table and not by query, because a DataFrame names its tables in one query and
  // scans them in another.
  private static final Map<Object, Counters> UNCLAIMED =
      Caffeine.newBuilder().weakKeys().executor(Runnable::run).<Object, Counters>build().asMap();

  private static final ThreadLocal<Progress> AHEAD = new ThreadLocal<>();
  // Each holds a window of manifests, and a thread for each of its requests.
  private static final int TABLES_FETCHED_AT_ONCE = 16;

  /** How much of a table to fetch. */
  public enum Depth {
    TABLE,
    MANIFEST_LIST,
    MANIFESTS
  }

  /** It must not refer to its query, which would then never be collected. */
  private static final class Progress {
    final Map<List<?>, CompletableFuture<Boolean>> asked = new ConcurrentHashMap<>();
    final Lane metadata = new Lane(TABLES_FETCHED_AT_ONCE);
    final AtomicInteger tables = new AtomicInteger();
    final AtomicInteger warmed = new AtomicInteger();
    final Map<String, Lane> lanes = new ConcurrentHashMap<>();
  }

  private final SparkSession spark;
  private final @Nullable Object query = Catalyst.currentQuery();
  private final Progress progress =
      query == null ? new Progress() : BY_QUERY.get(query, key -> adopt());

  /** The prefetcher of the query that this thread is working on. */
  public Prefetcher(SparkSession spark) {
    this.spark = spark;
  }

  /** Whether a catalog would still have a table when the query asks for it. */
  public boolean isKeptBy(CatalogPlugin catalog) {
    return catalog instanceof HasIcebergCatalog iceberg
        && iceberg.icebergCatalog() instanceof CachingCatalog cache
        && (query != null || !(cache instanceof TableCache ours) || ours.keepsTables());
  }

  /** Gives what has been started to the next query of this thread, which is still being parsed. */
  public void leaveToNextQuery() {
    AHEAD.set(progress);
  }

  private static Progress adopt() {
    Progress ahead = AHEAD.get();
    AHEAD.remove();
    return ahead == null ? new Progress() : ahead;
  }

  /** Starts to load a table, once for each query. The result says whether all went well. */
  public CompletableFuture<Boolean> table(
      TableCatalog catalog, Identifier name, Settings settings, Depth depth, Runnable ifMissing) {
    return progress.asked.computeIfAbsent(
        List.of(catalog.name(), name), key -> start(catalog, name, settings, depth, ifMissing));
  }

  private CompletableFuture<Boolean> start(
      TableCatalog catalog, Identifier name, Settings settings, Depth depth, Runnable ifMissing) {
    progress.tables.incrementAndGet();
    Lane lane =
        progress.lanes.computeIfAbsent(
            catalog.name(), key -> new Lane(settings.get(Options.CATALOG_CONCURRENCY)));
    return CompletableFuture.supplyAsync(
            () -> Catalyst.onBehalfOf(spark, query, () -> load(catalog, name, ifMissing)), lane)
        .thenCompose(
            table ->
                table.isPresent() && depth != Depth.TABLE && ReadVersion.holdsRows(table.get())
                    ? metadata(
                        catalog,
                        StockTables.versionAsItIs(
                            spark, table.get(), CaseInsensitiveStringMap.empty()),
                        settings,
                        /* afresh= */ true,
                        planner ->
                            planner.warm(
                                depth == Depth.MANIFESTS ? Condition.TRUE : Condition.FALSE,
                                Integer.MAX_VALUE))
                    : CompletableFuture.completedFuture(table.isPresent()))
        .exceptionally(Prefetcher::ignore);
  }

  private Optional<SparkTable> load(TableCatalog catalog, Identifier name, Runnable ifMissing) {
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
    }
  }

  /** Starts on the first manifests that a scan under these filters will open. */
  public void manifests(
      FastTable table, CaseInsensitiveStringMap options, List<Predicate> filters) {
    Settings settings = FastTable.settings(spark, table.catalog(), options);
    if (settings.get(Options.ENABLED)
        && settings.get(Options.PREFETCH)
        && !options.containsKey(SparkReadOptions.START_SNAPSHOT_ID)) {
      var unused =
          metadata(
              table.catalog(),
              table.versionToRead(options),
              settings,
              /* afresh= */ false,
              planner ->
                  planner.warm(
                      Condition.and(
                          filters.stream()
                              .map(
                                  filter ->
                                      PredicateTranslator.translate(
                                              filter, planner.table().schema())
                                          .condition())
                              .toList()),
                      2 * settings.get(Options.IO_CONCURRENCY)));
    }
  }

  private CompletableFuture<Boolean> metadata(
      CatalogPlugin catalog,
      ReadVersion version,
      Settings settings,
      boolean afresh,
      Consumer<Planner> fetch) {
    if (version.obstacle() != null) {
      return CompletableFuture.completedFuture(true);
    }
    // What is left unclaimed when a table is named again was for a query that never ran.
    Counters counters =
        requireNonNull(
            UNCLAIMED.compute(
                version.stock().table(),
                (key, known) ->
                    afresh || known == null
                        ? MetadataCache.SHARED.countingEachValueOnce()
                        : known));
    return CompletableFuture.supplyAsync(
            () -> {
              fetch.accept(new Planner(FastTable.pin(version, catalog, settings), null, counters));
              return true;
            },
            progress.metadata)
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
    UNCLAIMED.putIfAbsent(table.table(), counters);
  }

  /**
   * The counters for a new scan. A table's first scan answers for the requests that were made ahead
   * of it.
   */
  public Counters countersFor(SparkTable table) {
    Counters counters =
        Objects.requireNonNullElseGet(UNCLAIMED.remove(table.table()), Counters::new);
    counters.add(Metric.TABLES_ASKED_FOR, progress.tables.get());
    counters.add(Metric.TABLES_WARMED, progress.warmed.get());
    return counters;
  }
}

package io.icebergfast.catalog;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.icebergfast.cache.ReadResources;
import io.icebergfast.metrics.Counters;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.QueryPlanningTracker;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * What is known of each query while it is analyzed and optimized. Spark hands rules, catalogs and
 * scans no object of ours, so a query is recognized by the tracker that its thread has.
 */
public final class QueryContexts {
  private final ReadResources resources;
  private final Cache<Object, Prefetcher.Progress> byQuery =
      Caffeine.newBuilder().weakKeys().executor(Runnable::run).build();
  // By Iceberg's table, because a DataFrame names its tables in one query and scans them in
  // another.
  private final Map<Object, Counters> unclaimed =
      Caffeine.newBuilder().weakKeys().executor(Runnable::run).<Object, Counters>build().asMap();

  @SuppressWarnings("ThreadLocalUsage") // There is one of these in a JVM.
  private final ThreadLocal<Prefetcher.Progress> parsed = new ThreadLocal<>();

  public QueryContexts(ReadResources resources) {
    this.resources = resources;
  }

  /** Identifies the query that this thread is analyzing or optimizing, if there is one. */
  public static @Nullable QueryPlanningTracker currentQuery() {
    Option<QueryPlanningTracker> tracker = QueryPlanningTracker.get();
    return tracker.isEmpty() ? null : tracker.get();
  }

  /** The prefetcher of the current query. */
  public Prefetcher prefetcher(SparkSession spark) {
    Object query = currentQuery();
    return new Prefetcher(
        spark,
        resources,
        unclaimed,
        query == null ? new Prefetcher.Progress() : byQuery.get(query, key -> takeParsed()));
  }

  /** The prefetcher of the query that this thread is parsing, which has no tracker yet. */
  public Prefetcher parsersPrefetcher(SparkSession spark) {
    Prefetcher prefetcher = prefetcher(spark);
    parsed.set(prefetcher.progress);
    return prefetcher;
  }

  private Prefetcher.Progress takeParsed() {
    Prefetcher.Progress progress = parsed.get();
    parsed.remove();
    return progress == null ? new Prefetcher.Progress() : progress;
  }
}

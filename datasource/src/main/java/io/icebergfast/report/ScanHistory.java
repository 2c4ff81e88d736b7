package io.icebergfast.report;

import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.jspecify.annotations.Nullable;

/** Each session's most recent scans, and each application's report. */
public final class ScanHistory {
  private static final int KEPT = 1000;
  private static final String WATCH_PROPERTY = "iceberg-fast.watch";
  private final Map<String, List<ScanRecord>> watchers = new ConcurrentHashMap<>();
  private final Map<SparkContext, ApplicationReport> reports = new WeakHashMap<>();
  private final AtomicLong nextId = new AtomicLong();
  private final Map<SparkSession, Deque<Entry>> bySession = new WeakHashMap<>();

  /** A scan, with the id that the Spark UI gives its query, if that had begun to run. */
  public record Entry(long id, @Nullable Long queryId, Instant time, ScanRecord scan) {}

  /** Notes that a scan is left to stock because it lies under a sample. */
  public void addSampled(SparkSession spark, Settings settings, SparkTable stock) {
    add(spark, settings, ScanRecord.sampled(stock));
  }

  public synchronized void add(SparkSession spark, Settings settings, ScanRecord scan) {
    String queryId = spark.sparkContext().getLocalProperty(SQLExecution.EXECUTION_ID_KEY());
    Deque<Entry> entries = bySession.computeIfAbsent(asker(spark), session -> new ArrayDeque<>());
    entries.add(
        new Entry(
            nextId.getAndIncrement(),
            queryId == null ? null : Long.valueOf(queryId),
            Instant.now(),
            scan));
    if (entries.size() > KEPT) {
      entries.remove();
    }
    List<ScanRecord> watcher = watcher(spark);
    if (watcher != null) {
      watcher.add(scan);
    } else {
      report(spark).add(settings, scan);
    }
  }

  /** Whether this thread runs a query to examine it. Its scans are then no part of the report. */
  public boolean isWatching(SparkSession spark) {
    return watcher(spark) != null;
  }

  /** Whether anybody will read the advice on a scan. */
  public boolean wantsAdvice(SparkSession spark, Settings settings) {
    return isWatching(spark) || !settings.get(Options.REPORT_DIR).isEmpty();
  }

  private @Nullable List<ScanRecord> watcher(SparkSession spark) {
    return watchers.get(String.valueOf(spark.sparkContext().getLocalProperty(WATCH_PROPERTY)));
  }

  /** The application's report, which is published when it ends. */
  public synchronized ApplicationReport report(SparkSession spark) {
    return reports.computeIfAbsent(spark.sparkContext(), ApplicationReport::publishedAtEndOf);
  }

  /** The session whose query is running. Spark plans what it caches in a copy of that session. */
  private static SparkSession asker(SparkSession planner) {
    String id = planner.sparkContext().getLocalProperty(SQLExecution.EXECUTION_ROOT_ID_KEY());
    QueryExecution running = id == null ? null : SQLExecution.getQueryExecution(Long.parseLong(id));
    return running == null ? planner : running.sparkSession();
  }

  /** Runs an action, and collects the scans that it starts, on any of Spark's threads. */
  public <T> T watch(SparkSession spark, List<ScanRecord> into, Supplier<T> action) {
    String token = UUID.randomUUID().toString();
    String outer = spark.sparkContext().getLocalProperty(WATCH_PROPERTY);
    watchers.put(token, into);
    spark.sparkContext().setLocalProperty(WATCH_PROPERTY, token);
    try {
      return action.get();
    } finally {
      spark.sparkContext().setLocalProperty(WATCH_PROPERTY, outer);
      synchronized (this) {
        watchers.remove(token);
      }
    }
  }

  /** The session's scans, oldest first. */
  public synchronized List<Entry> of(SparkSession spark) {
    return List.copyOf(bySession.getOrDefault(spark, new ArrayDeque<>()));
  }
}

package io.icebergfast.report;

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
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.jspecify.annotations.Nullable;

/** Each session's most recent scans. */
public final class ScanHistory {
  private static final int KEPT = 1000;
  private static final String WATCH_PROPERTY = "iceberg-fast.watch";
  private final Map<String, List<ScanRecord>> watchers = new ConcurrentHashMap<>();
  private final AtomicLong nextId = new AtomicLong();
  private final Map<SparkSession, Deque<Entry>> bySession = new WeakHashMap<>();

  /** A scan, with the id that the Spark UI gives its query, if that had begun to run. */
  public record Entry(long id, @Nullable Long queryId, Instant time, ScanRecord scan) {}

  /** Notes that a scan is left to stock because it lies under a sample. */
  public void addSampled(SparkSession spark, String table) {
    add(spark, ScanRecord.sampled(table));
  }

  public synchronized void add(SparkSession spark, ScanRecord scan) {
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
    List<ScanRecord> watcher =
        watchers.get(String.valueOf(spark.sparkContext().getLocalProperty(WATCH_PROPERTY)));
    if (watcher != null) {
      watcher.add(scan);
    }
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
    watchers.put(token, into);
    spark.sparkContext().setLocalProperty(WATCH_PROPERTY, token);
    try {
      return action.get();
    } finally {
      spark.sparkContext().setLocalProperty(WATCH_PROPERTY, null);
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

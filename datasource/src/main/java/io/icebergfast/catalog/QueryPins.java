package io.icebergfast.catalog;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.lang.ref.WeakReference;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * The tables of the queries being analyzed, so that each sees one version of a table and loads it
 * once, whatever the cache keeps. Spark 4.1 asks again before it optimizes, outside the analysis;
 * that call gets the same table once, if it comes at once and from the same thread.
 */
final class QueryPins {
  private static final Duration AT_ONCE = Duration.ofSeconds(1);

  private static final class Pins {
    final Map<TableIdentifier, CompletableFuture<Table>> tables = new ConcurrentHashMap<>();
    volatile Instant lastUse = Instant.MIN;
  }

  private final Supplier<@Nullable Object> query;
  private final Clock clock;
  private final Cache<Object, Pins> byQuery =
      Caffeine.newBuilder()
          .weakKeys()
          .maximumSize(64)
          .expireAfterAccess(Duration.ofMinutes(5))
          .executor(Runnable::run)
          .build();

  @SuppressWarnings("ThreadLocalUsage") // Each catalog has its own.
  private final ThreadLocal<WeakReference<Object>> lastQuery =
      ThreadLocal.withInitial(() -> new WeakReference<>(null));

  QueryPins(Supplier<@Nullable Object> query, Clock clock) {
    this.query = query;
    this.clock = clock;
  }

  Table get(TableIdentifier name, Supplier<Table> load) {
    Object analyzing = query.get();
    if (analyzing != null) {
      lastQuery.set(new WeakReference<>(analyzing));
      Pins pins = byQuery.get(analyzing, key -> new Pins());
      // A failure is pinned too: Spark asks about a view's name again and again, and a query must
      // not sit through all retries twice.
      try {
        return once(pins.tables, name, new CompletableFuture<>(), load);
      } finally {
        pins.lastUse = clock.instant();
      }
    }
    Object last = lastQuery.get().get();
    Pins pins = last == null ? null : byQuery.getIfPresent(last);
    CompletableFuture<Table> pinned =
        pins == null || clock.instant().isAfter(pins.lastUse.plus(AT_ONCE))
            ? null
            : pins.tables.remove(name);
    return pinned != null && pinned.isDone() && !pinned.isCompletedExceptionally()
        ? pinned.join()
        : load.get();
  }

  /**
   * Unpins a table that has changed, with its metadata tables and branches, however it is spelt.
   */
  void release(TableIdentifier name) {
    String prefix = prefixOf(name);
    for (Pins pins : byQuery.asMap().values()) {
      pins.tables.keySet().removeIf(pinned -> prefixOf(pinned).startsWith(prefix));
    }
  }

  private static String prefixOf(TableIdentifier name) {
    return name.toLowerCase() + ".";
  }

  /** Loads on this thread, unless the map already has a load of that name to wait for. */
  static <K> Table once(
      Map<K, CompletableFuture<Table>> loads,
      K name,
      CompletableFuture<Table> ours,
      Supplier<Table> load) {
    CompletableFuture<Table> theirs = loads.putIfAbsent(name, ours);
    if (theirs != null) {
      try {
        return theirs.get();
      } catch (CancellationException e) {
        loads.remove(name, theirs);
        return once(loads, name, ours, load);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new CancellationException("The load of " + name + " was interrupted");
      } catch (ExecutionException e) {
        throw e.getCause() instanceof RuntimeException cause
            ? cause
            : new IllegalStateException(e.getCause());
      }
    }
    try {
      ours.complete(load.get());
      return ours.join();
    } catch (RuntimeException | Error e) {
      // That this caller was interrupted is no failure of those who wait.
      ours.completeExceptionally(
          Thread.currentThread().isInterrupted() ? new CancellationException() : e);
      throw e;
    }
  }
}

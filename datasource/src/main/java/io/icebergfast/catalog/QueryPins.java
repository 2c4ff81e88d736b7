package io.icebergfast.catalog;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.icebergfast.cache.SingleFlight;
import io.icebergfast.io.HadoopUser;
import java.lang.ref.WeakReference;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/**
 * The tables of the queries being analyzed, so that each sees one version of a table and loads it
 * once, whatever the cache keeps. Spark 4.1 asks again before it optimizes, outside the analysis;
 * that call gets the same table once, if it comes at once and from the same thread and user.
 */
final class QueryPins {
  private static final Duration AT_ONCE = Duration.ofSeconds(1);

  private static final class Pins {
    final SingleFlight<TableIdentifier, Table> tables = new SingleFlight<>(true);
    final String user = HadoopUser.current().id();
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
        return pins.tables.get(name, load);
      } finally {
        pins.lastUse = clock.instant();
      }
    }
    Object last = lastQuery.get().get();
    Pins pins = last == null ? null : byQuery.getIfPresent(last);
    CompletableFuture<Table> pinned =
        pins == null
                || !pins.user.equals(HadoopUser.current().id())
                || clock.instant().isAfter(pins.lastUse.plus(AT_ONCE))
            ? null
            : pins.tables.loads().remove(name);
    return pinned != null && pinned.isDone() && !pinned.isCompletedExceptionally()
        ? pinned.join()
        : load.get();
  }

  /** Unpins a changed table, with its metadata tables and branches, in any letter case. */
  void release(TableIdentifier name) {
    String prefix = prefixOf(name);
    for (Pins pins : byQuery.asMap().values()) {
      pins.tables.loads().keySet().removeIf(pinned -> prefixOf(pinned).startsWith(prefix));
    }
  }

  private static String prefixOf(TableIdentifier name) {
    return name.toLowerCase() + ".";
  }
}

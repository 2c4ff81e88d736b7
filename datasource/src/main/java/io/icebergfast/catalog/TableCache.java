package io.icebergfast.catalog;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.icebergfast.cache.CacheScope;
import io.icebergfast.cache.MetadataCache;
import io.icebergfast.cache.SingleFlight;
import io.icebergfast.config.CacheKind;
import io.icebergfast.io.HadoopUser;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.table.CommitTracker;
import io.icebergfast.table.WatchedOperations;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.CachingCatalog;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Catalog.TableBuilder;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/**
 * A catalog's tables, each checked once it has gone unchecked for an interval. Stock's class
 * supplies the invalidation on drop, rename, register and replace; its own map stays empty.
 *
 * <p>Every change through this catalog ends in {@link #forget}. A load that began before one is
 * handed to those who already wait for it, but is not kept.
 */
public final class TableCache extends CachingCatalog {
  private static final String FULL_LOAD_INTERVAL = "rest-table-cache.expire-after-write-ms";

  /** A table holds the credentials of whoever loaded it, so each user has a copy. */
  private record Key(TableIdentifier name, String user) {
    Key(TableIdentifier name) {
      this(name, HadoopUser.current().id());
    }
  }

  private final Catalog catalog;
  private final CatalogContext context;
  private final TableLoader loader;
  private final QueryPins pins;
  private final boolean caseSensitive;
  // Zero for no caching, and negative for no expiry.
  private final long intervalMillis;
  // That a table is unchanged says nothing of the credentials that come with it.
  private final long fullLoadMillis;
  private final String instance = UUID.randomUUID().toString();
  private final SingleFlight<Key, Table> loads = new SingleFlight<>(false);

  private final LoadingCache<TableIdentifier, Map<String, Long>> commits =
      Caffeine.newBuilder()
          .weakValues()
          .executor(Runnable::run)
          .build(name -> new ConcurrentHashMap<>());

  /** {@code query} identifies the statement that the calling thread is analyzing, if any. */
  public TableCache(TableLoader loader, CatalogContext context, Supplier<@Nullable Object> query) {
    super(
        loader.catalog(),
        true,
        CatalogProperties.CACHE_EXPIRATION_INTERVAL_MS_OFF,
        System::nanoTime);
    Map<String, String> options = context.options();
    this.catalog = loader.catalog();
    this.context = context;
    this.loader = loader;
    this.fullLoadMillis =
        PropertyUtil.propertyAsLong(
            catalog instanceof RESTCatalog rest ? rest.properties() : options,
            FULL_LOAD_INTERVAL,
            Duration.ofMinutes(5).toMillis());
    this.pins = new QueryPins(query, context.clock());
    this.caseSensitive =
        PropertyUtil.propertyAsBoolean(options, CatalogProperties.CACHE_CASE_SENSITIVE, true);
    this.intervalMillis =
        PropertyUtil.propertyAsBoolean(options, CatalogProperties.CACHE_ENABLED, true)
            ? PropertyUtil.propertyAsLong(
                options,
                CatalogProperties.CACHE_EXPIRATION_INTERVAL_MS,
                CatalogProperties.CACHE_EXPIRATION_INTERVAL_MS_DEFAULT)
            : 0;
  }

  /** Whether a table that is loaded outside any query is kept for the next. */
  public boolean keepsTables() {
    return intervalMillis != 0 && view().isOn(CacheKind.TABLES);
  }

  private TableIdentifier keyOf(TableIdentifier name) {
    return caseSensitive || intervalMillis == 0 ? name : name.toLowerCase();
  }

  private MetadataCache.View view() {
    return context
        .cache()
        .view(
            new CacheScope(context.name(), instance, instance, context.settings().get()),
            new Counters(),
            Metric.Side.DRIVER);
  }

  @Override
  public Table loadTable(TableIdentifier name) {
    return pins.get(keyOf(name), () -> recent(new Key(keyOf(name))));
  }

  private Table recent(Key name) {
    MetadataCache.View cache = view();
    if (intervalMillis == 0 || !cache.isOn(CacheKind.TABLES)) {
      return load(name, cache, false);
    }
    Table fresh = fresh(name, cache);
    if (fresh != null) {
      cache.countHit(CacheKind.TABLES);
      return fresh;
    }
    return loads.get(
        name,
        () -> Objects.requireNonNullElseGet(fresh(name, cache), () -> load(name, cache, true)));
  }

  private @Nullable Table fresh(Key name, MetadataCache.View cache) {
    Instant now = context.clock().instant();
    return cache.peek(CacheKind.TABLES, name) instanceof CachedTable cached
            && now.isBefore(cached.credentialsDue())
            && (intervalMillis < 0
                || (!now.isBefore(cached.checked())
                    && now.isBefore(cached.checked().plusMillis(intervalMillis))))
        ? cached.table().get()
        : null;
  }

  /** Loads a table, and with {@code keeps} caches it unless a change came in between. */
  private Table load(Key name, MetadataCache.View cache, boolean keeps) {
    Object ticket = keeps ? loads.loads().get(name) : null;
    long start = System.nanoTime();
    Instant now = context.clock().instant();
    CachedTable cached = !keeps ? null : (CachedTable) cache.peek(CacheKind.TABLES, name);
    Table known =
        cached == null
                || !now.isBefore(cached.credentialsDue())
                || !now.isBefore(cached.loaded().plusMillis(fullLoadMillis))
            ? null
            : cached.table().get();

    Growth growth = new Growth(name);
    CommitTracker tracker = new CommitTracker(commits.get(name.name));
    cache.countMiss(CacheKind.TABLES);
    CachedTable version = null;
    try {
      TableLoader.Loaded loaded =
          loader.load(
              name.name, cached == null || known == null ? null : cached.version(), cache, growth);
      if (loaded == null) {
        // It may have been weakened while the catalog was asked.
        version =
            cache.peek(CacheKind.TABLES, name) instanceof CachedTable still
                ? still.checkedAt(now)
                : null;
        WatchedOperations.chargeLoad(requireNonNull(known), start);

        return known;
      }
      Table table = watch(loaded.table(), name.name, growth, tracker);
      WatchedOperations.chargeLoad(table, start);
      if (keeps && table instanceof BaseTable rows) {
        version = CachedTable.of(rows, loaded.version(), now, context.options());
        version = rows.operations() instanceof WatchedOperations ? version : version.weakened();
      }
      return table;
    } finally {
      cache.countLoad(CacheKind.TABLES, start);
      keep(name, version, cache, ticket);
    }
  }

  /** A subclass, such as that for planning on the server, must stay itself. */
  private Table watch(Table table, TableIdentifier name, Growth growth, CommitTracker tracker) {
    if (table.getClass() != BaseTable.class) {
      return table;
    }
    BaseTable watched =
        new WatchedOperations(
                (BaseTable) table,
                growth,
                () -> forget(name),
                () -> evictStale(growth.name, table),
                tracker,
                new AtomicLong())
            .watched();
    growth.table = new WeakReference<>(watched);
    return watched;
  }

  @SuppressWarnings("ReferenceEquality")
  private synchronized void keep(
      Key name, @Nullable CachedTable version, MetadataCache.View cache, @Nullable Object ticket) {
    if (ticket == null || loads.loads().get(name) != ticket) {
      return;
    }
    if (version == null) {
      evictIf(name::equals);
    } else {
      cache.put(CacheKind.TABLES, name, version);
    }
  }

  /** A check that is under way may find the table unchanged, and must not put it back. */
  @SuppressWarnings("ReferenceEquality")
  private synchronized void evictStale(Key name, Table stale) {
    if (view().peek(CacheKind.TABLES, name) instanceof CachedTable cached
        && cached.table().get() instanceof BaseTable table
        && WatchedOperations.unwatch(table) == stale) {
      loads.loads().remove(name);
      evictIf(name::equals);
    }
  }

  /** Stops retaining a table whose weight no longer holds. */
  private final class Growth implements Runnable {
    private final Key name;
    private volatile WeakReference<Table> table = new WeakReference<>(null);

    Growth(Key name) {
      this.name = name;
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public void run() {
      Table grown = table.get();
      if (grown == null) {
        return;
      }
      table.clear();
      MetadataCache.View cache = view();
      synchronized (TableCache.this) {
        if (cache.peek(CacheKind.TABLES, name) instanceof CachedTable cached
            && cached.table().get() == grown) {
          cache.put(CacheKind.TABLES, name, cached.weakened());
        }
      }
    }
  }

  /** As in stock, older copies then follow no more commits: the name may cease to be theirs. */
  @Override
  public void invalidateTable(TableIdentifier name) {
    Map<String, Long> followed = commits.asMap().remove(keyOf(name));
    if (followed != null) {
      followed.clear();
    }
    forget(name);
  }

  private void forget(TableIdentifier name) {
    catalog.invalidateTable(name);
    tableCache.invalidateAll();
    synchronized (this) {
      loads.loads().keySet().removeIf(key -> key.name.equals(keyOf(name)));
      evictIf(key -> key.name.equals(keyOf(name)));
    }
    pins.release(name);
  }

  /** Empties this catalog's share of the cache, which would otherwise keep its clients alive. */
  public void releaseAll() {
    evictIf(key -> true);
  }

  private void evictIf(Predicate<Key> unwanted) {
    context
        .cache()
        .removeIf(context.name(), CacheKind.TABLES, instance, key -> unwanted.test((Key) key));
  }

  @Override
  public boolean tableExists(TableIdentifier name) {
    return fresh(new Key(keyOf(name)), view()) != null
        || loader.read(() -> catalog.tableExists(name));
  }

  @Override
  public List<TableIdentifier> listTables(Namespace namespace) {
    return loader.read(() -> catalog.listTables(namespace));
  }

  @Override
  public void renameTable(TableIdentifier from, TableIdentifier to) {
    super.renameTable(from, to);
    invalidateTable(to);
  }

  /** What is about to be created or replaced is not what the cache holds under that name. */
  @Override
  public TableBuilder buildTable(TableIdentifier name, Schema schema) {
    invalidateTable(name);
    return new WatchedBuilder(super.buildTable(name, schema), table -> adopt(table, name));
  }

  @Override
  public Table registerTable(TableIdentifier name, String metadataFile) {
    return adopt(super.registerTable(name, metadataFile), name);
  }

  @Override
  public Table registerTable(TableIdentifier name, String metadataFile, boolean overwrite) {
    return adopt(super.registerTable(name, metadataFile, overwrite), name);
  }

  /** Takes a new table out of stock's map, and makes sure of hearing of its commits. */
  private Table adopt(Table table, TableIdentifier name) {
    invalidateTable(name);
    return watch(
        table, name, new Growth(new Key(keyOf(name))), new CommitTracker(commits.get(keyOf(name))));
  }
}

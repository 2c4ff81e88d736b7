package io.icebergfast.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.icebergfast.config.CacheKind;
import io.icebergfast.config.CacheLimits;
import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import io.icebergfast.config.Sizes;
import io.icebergfast.config.Warnings;
import io.icebergfast.io.Pools;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The cache of metadata, bounded in bytes. Nothing in it expires. */
public final class MetadataCache {

  private record Key(String table, Object identity) {}

  private record Load(CacheSegment segment, Key key, String client) {}

  private final CacheSegments segments = new CacheSegments();
  private final AccessChecks access = new AccessChecks(System::nanoTime);
  private final SingleFlight<Object, Weighted> loads = new SingleFlight<>(false);
  private final Map<List<?>, DiskCache> disks = new ConcurrentHashMap<>();
  private final Pools pools;

  // Bounded, because counters live on in the history of scans.
  private final Cache<Counters, Set<Object>> counted =
      Caffeine.newBuilder().weakKeys().maximumSize(64).executor(Runnable::run).build();

  public MetadataCache(Pools pools) {
    this.pools = pools;
  }

  /** The disk cache that these settings name, or null if it is off or its folder is unfit. */
  public @Nullable DiskCache disk(Settings settings) {
    long limit = settings.get(Options.DISK_CACHE_MAX_SIZE);
    if (!settings.get(Options.DISK_CACHE) || limit == Sizes.OFF) {
      return null;
    }
    Path folder = DiskFolder.within(settings.get(Options.DISK_CACHE_DIR));
    DiskCache disk =
        disks.computeIfAbsent(
            List.of(folder, limit),
            key ->
                new DiskCache(new DiskFolder(folder, DiskFolder::hashed), limit, pools.waiting()));
    return disk.isUsable() ? disk : null;
  }

  /** Finishes the writes that are waiting. */
  public void flushDisks() {
    disks.values().forEach(DiskCache::flush);
  }

  /** Empties every folder that has been used. */
  public void clearDisks() {
    disks.values().forEach(DiskCache::clear);
  }

  /** Counters for a prefetch and then its scan, to which finding what was prefetched is no hit. */
  public Counters countingEachValueOnce() {
    Counters counters = new Counters();
    counted.put(counters, ConcurrentHashMap.newKeySet());
    return counters;
  }

  /** The cache as one task or planner sees it, counting its hits and misses. */
  public View view(CacheScope scope, Counters counters, Metric.Side side) {
    return new View(scope, counters, side);
  }

  /** Takes no settings, so that a bad one cannot keep a stale entry in. */
  public void removeIf(String catalog, CacheKind kind, String table, Predicate<Object> unwanted) {
    segments
        .of(catalog, kind)
        .removeIf(key -> ((Key) key).table.equals(table) && unwanted.test(((Key) key).identity));
  }

  public void clear() {
    segments.all().forEach(CacheSegment::clear);
  }

  public long weight() {
    return stats().stream().mapToLong(CacheStats::weight).sum();
  }

  public List<CacheStats> stats() {
    return segments.stats();
  }

  /** The entries of one table. An identity is a record of everything that its value depends on. */
  public final class View {
    private final CacheScope scope;
    private final Counters counters;
    private final Metric.Side side;
    private final CacheLimits limits;
    private final @Nullable Set<Object> seen;

    private View(CacheScope scope, Counters counters, Metric.Side side) {
      this.scope = scope;
      this.counters = counters;
      this.side = side;
      this.seen = counted.getIfPresent(counters);
      this.limits = new CacheLimits(scope.settings(), scope.catalog());
    }

    public boolean isOn(CacheKind kind) {
      return limits.of(kind) != Sizes.OFF;
    }

    /** Notes that storage has just answered this reader, or has failed it. */
    public void noteAccess(boolean granted) {
      if (granted) {
        access.grant(scope);
      } else {
        access.revoke(scope);
      }
    }

    /** Completes once storage has answered this reader, lately or else now, to {@code read}. */
    public CompletableFuture<?> checkAccess(Supplier<CompletableFuture<?>> read) {
      return access.check(scope, read);
    }

    private CacheSegment segment(CacheKind kind) {
      CacheSegment segment = segments.of(scope.catalog(), kind);
      if (segment.limit != limits.of(kind)) {
        if (segment.limit != Sizes.OFF && isOn(kind)) {
          Warnings.once(
              "The limit on cached %s of catalog %s has changed. The sessions of a JVM share one cache, and each holds it to its own cache.max-weight, so give them all the same."
                  .formatted(kind.label(), scope.catalog()));
        }
        segment.limit = limits.of(kind);
        if (isOn(kind)) {
          segments.makeRoom(segment, 0, limits);
        }
      }
      return segment;
    }

    /** The cached value, else the one that another reader is loading, else the loader's. */
    @SuppressWarnings("unchecked") // An identity's class decides its value's.
    public <T extends Weighted> CompletableFuture<T> get(
        CacheKind kind, Object identity, Supplier<CompletableFuture<T>> loader) {
      boolean first = seen == null || seen.add(identity);
      Weighted cached = peek(kind, identity);
      if (cached != null) {
        countHitIf(first, kind);
        return CompletableFuture.completedFuture((T) cached);
      }
      Object load =
          isOn(kind)
              ? new Load(segment(kind), new Key(scope.table(), identity), scope.client())
              : new Object();
      AtomicBoolean ours = new AtomicBoolean();
      CompletableFuture<Weighted> result =
          loads.join(
              load,
              () -> {
                ours.set(true);
                return load(kind, identity, loader);
              });
      countHitIf(first && !ours.get(), kind);
      return (CompletableFuture<T>) result;
    }

    private <T extends Weighted> CompletableFuture<Weighted> load(
        CacheKind kind, Object identity, Supplier<CompletableFuture<T>> loader) {
      countMiss(kind);
      long start = System.nanoTime();
      Weighted justLoaded = peek(kind, identity);
      return justLoaded != null
          ? CompletableFuture.completedFuture(justLoaded)
          : loader
              .get()
              .whenComplete((value, failure) -> countLoad(kind, start))
              .thenApply(
                  value -> {
                    put(kind, identity, value);
                    return value;
                  });
    }

    public @Nullable DiskCache disk() {
      return MetadataCache.this.disk(scope.settings());
    }

    /** Like {@link #get}, with the disk cache between memory and the loader. */
    public <T extends Weighted> CompletableFuture<T> get(
        CacheKind kind,
        Object identity,
        DiskCodec<T> codec,
        Supplier<CompletableFuture<T>> loader) {
      return get(
          kind,
          identity,
          () -> {
            DiskCache disk = disk();
            if (disk == null) {
              return loader.get();
            }
            String key = kind.label() + " " + new Key(scope.table(), identity);
            Function<@Nullable T, CompletableFuture<T>> orLoad =
                stored -> {
                  countDisk(kind, stored != null);
                  return stored != null
                      ? CompletableFuture.completedFuture(stored)
                      : loader
                          .get()
                          .whenComplete((value, failure) -> disk.writeLater(key, value, codec));
                };
            // A miss must not queue behind decoding, or its request would start late.
            return disk.mayHave(key)
                ? CompletableFuture.supplyAsync(() -> read(disk, key, codec), pools.decoding())
                    .thenCompose(orLoad)
                : orLoad.apply(null);
          });
    }

    private <T extends Weighted> @Nullable T read(DiskCache disk, String key, DiskCodec<T> codec) {
      long start = System.nanoTime();
      T stored = disk.read(key, codec);
      counters.add(Metric.METADATA_DISK_TIME, System.nanoTime() - start);
      return stored;
    }

    public @Nullable Weighted peek(CacheKind kind, Object identity) {
      return isOn(kind) ? segment(kind).get(new Key(scope.table(), identity)) : null;
    }

    public void put(CacheKind kind, Object identity, Weighted value) {
      if (isOn(kind)) {
        segments.put(segment(kind), new Key(scope.table(), identity), value, limits);
      }
    }

    private void countHitIf(boolean first, CacheKind kind) {
      if (first) {
        countHit(kind);
      }
    }

    public void countHit(CacheKind kind) {
      segment(kind).hits.increment();
      counters.increment(side.pick(Metric.METADATA_CACHE_HITS, Metric.CACHE_HITS));
    }

    public void countMiss(CacheKind kind) {
      segment(kind).misses.increment();
      counters.increment(side.pick(Metric.METADATA_CACHE_MISSES, Metric.CACHE_MISSES));
    }

    public void countLoad(CacheKind kind, long startNanos) {
      segment(kind).loadNanos.add(System.nanoTime() - startNanos);
    }

    public void countDisk(CacheKind kind, boolean hit) {
      (hit ? segment(kind).diskHits : segment(kind).diskMisses).increment();
      counters.add(Metric.METADATA_DISK_HITS, hit ? 1 : 0);
    }
  }
}

package io.icebergfast.cache;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.icebergfast.config.CacheKind;
import io.icebergfast.config.CacheLimits;
import io.icebergfast.config.Sizes;
import io.icebergfast.io.Pools;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The JVM's cache of metadata, bounded in bytes. Nothing in it expires. */
public final class MetadataCache {
  public static final MetadataCache SHARED = new MetadataCache();

  private record Key(String table, Object identity) {}

  private record Load(CacheSegment segment, Key key, String client) {}

  private final CacheSegments segments = new CacheSegments();
  private final AccessChecks access = new AccessChecks(System::nanoTime);
  private final ConcurrentMap<Load, CompletableFuture<Weighted>> loads = new ConcurrentHashMap<>();

  // Bounded, because counters live on in the history of scans.
  private final Cache<Counters, Set<Object>> counted =
      Caffeine.newBuilder().weakKeys().maximumSize(64).executor(Runnable::run).build();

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
  public void remove(String catalog, CacheKind kind, String table, Object identity) {
    segments.of(catalog, kind).remove(new Key(table, identity));
  }

  public void removeIf(String catalog, CacheKind kind, String table, Predicate<Object> unwanted) {
    segments
        .of(catalog, kind)
        .removeIf(key -> ((Key) key).table.equals(table) && unwanted.test(((Key) key).identity));
  }

  public void clear() {
    segments.all().forEach(CacheSegment::clear);
  }

  public long weight() {
    return figures().stream().mapToLong(CacheStats::weight).sum();
  }

  public List<CacheStats> figures() {
    return segments.figures();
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
      Load load = new Load(segment(kind), new Key(scope.table(), identity), scope.client());
      CompletableFuture<Weighted> ours = new CompletableFuture<>();
      CompletableFuture<Weighted> theirs = isOn(kind) ? loads.putIfAbsent(load, ours) : null;
      if (theirs != null) {
        countHitIf(first, kind);
        // The reader that began the load may stop early, which is no failure of ours.
        return ((CompletableFuture<T>) theirs)
            .exceptionallyCompose(
                failure ->
                    isCancellation(failure)
                        ? get(kind, identity, loader)
                        : CompletableFuture.failedFuture(failure));
      }
      countMiss(kind);
      long start = System.nanoTime();
      try {
        Weighted justLoaded = peek(kind, identity);
        CompletableFuture<T> loading =
            justLoaded == null ? loader.get() : CompletableFuture.completedFuture((T) justLoaded);
        var unused =
            loading.whenComplete(
                (value, failure) -> {
                  countLoad(kind, start);
                  finish(load, ours, value, failure);
                });
      } catch (RuntimeException | Error e) {
        finish(load, ours, null, e);
      }
      return (CompletableFuture<T>) ours;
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
            DiskCache disk = DiskCache.of(scope.settings());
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
                ? CompletableFuture.supplyAsync(() -> read(disk, key, codec), Pools.DECODERS)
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

    private void finish(
        Load load,
        CompletableFuture<Weighted> result,
        @Nullable Weighted value,
        @Nullable Throwable failure) {
      try {
        if (value != null) {
          put(load.segment.kind, load.key.identity, value);
        }
      } finally {
        loads.remove(load, result);
        if (value != null) {
          result.complete(value);
        } else {
          result.completeExceptionally(requireNonNull(failure));
        }
      }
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

  private static boolean isCancellation(Throwable failure) {
    return failure instanceof CancellationException
        || failure.getCause() instanceof CancellationException;
  }
}

package io.icebergfast.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Policy;
import io.icebergfast.config.CacheKind;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The entries of one kind in one catalog, from the least to the most recently used. */
final class CacheSegment {
  // The key, its path, Caffeine's node and its soft reference.
  private static final int ENTRY_OVERHEAD = 400;

  private static final class Entry {
    final Weighted value;
    final int weight;
    volatile long lastUse = System.nanoTime();

    Entry(Weighted value, int weight) {
      this.value = value;
      this.weight = weight;
    }
  }

  final String catalog;
  final CacheKind kind;
  final LongAdder hits = new LongAdder();
  final LongAdder misses = new LongAdder();
  final LongAdder diskHits = new LongAdder();
  final LongAdder diskMisses = new LongAdder();
  final LongAdder evictions = new LongAdder();
  final LongAdder rejections = new LongAdder();
  final LongAdder loadNanos = new LongAdder();
  volatile long limit;

  // Caffeine only orders and weighs. It would evict late and by one limit, so CacheSegments evicts.
  private final Cache<Object, Entry> entries =
      Caffeine.newBuilder()
          .maximumWeight(Long.MAX_VALUE)
          .<Object, Entry>weigher((key, entry) -> entry.weight)
          .softValues()
          .evictionListener((key, entry, collected) -> evictions.increment())
          .executor(Runnable::run)
          .build();
  private final Policy.Eviction<Object, Entry> order = entries.policy().eviction().orElseThrow();

  CacheSegment(String catalog, CacheKind kind) {
    this.catalog = catalog;
    this.kind = kind;
  }

  static long charge(Weighted value) {
    return ENTRY_OVERHEAD + value.weight();
  }

  @Nullable Weighted get(Object key) {
    Entry entry = entries.getIfPresent(key);
    if (entry == null) {
      return null;
    }
    entry.lastUse = System.nanoTime();
    return entry.value;
  }

  void put(Object key, Weighted value, int charge) {
    entries.put(key, new Entry(value, charge));
  }

  void remove(Object key) {
    entries.invalidate(key);
  }

  /** How long the least recently used entry had gone unused at a moment, or -1 if there is none. */
  long longestIdle(long now) {
    return order.coldest(1).values().stream()
        .mapToLong(entry -> Math.max(0, now - entry.lastUse))
        .max()
        .orElse(-1);
  }

  void evictColdest() {
    entries.invalidateAll(order.coldest(1).keySet());
    evictions.increment();
  }

  void removeIf(Predicate<Object> unwanted) {
    entries.asMap().keySet().removeIf(unwanted);
  }

  void clear() {
    entries.invalidateAll();
  }

  /** Also releases the weight of what the garbage collector took. */
  long weight() {
    entries.cleanUp();
    return order.weightedSize().orElseThrow();
  }

  long size() {
    return entries.estimatedSize();
  }
}

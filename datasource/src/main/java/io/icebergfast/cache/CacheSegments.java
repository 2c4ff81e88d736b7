package io.icebergfast.cache;

import io.icebergfast.config.CacheKind;
import io.icebergfast.config.CacheLimits;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/**
 * Holds all segments under the nested limits. Room is made before a value goes in, under one lock,
 * so no weight ever passes a limit. Reads take no lock.
 */
final class CacheSegments {
  private final Map<List<?>, CacheSegment> segments = new ConcurrentHashMap<>();

  CacheSegment of(String catalog, CacheKind kind) {
    return segments.computeIfAbsent(List.of(catalog, kind), key -> new CacheSegment(catalog, kind));
  }

  Collection<CacheSegment> all() {
    return segments.values();
  }

  /** Keeps a value if it can fit. Either way its older version goes. */
  synchronized void put(CacheSegment segment, Object key, Weighted value, CacheLimits limits) {
    long charge = CacheSegment.charge(value);
    segment.remove(key);
    if (charge > Math.min(Integer.MAX_VALUE, limits.of(segment.kind))) {
      segment.rejections.increment();
      return;
    }
    makeRoom(segment, charge, limits);
    segment.put(key, value, (int) charge);
  }

  /** The narrowest limit goes first, so that a full catalog evicts only its own entries. */
  @SuppressWarnings("ReferenceEquality")
  synchronized void makeRoom(CacheSegment segment, long charge, CacheLimits limits) {
    shrink(other -> other == segment, limits.of(segment.kind) - charge);
    shrink(other -> other.catalog.equals(segment.catalog), limits.ofCatalog() - charge);
    shrink(other -> other.kind == segment.kind, limits.ofJvm(segment.kind) - charge);
    shrink(other -> true, limits.ofJvm() - charge);
  }

  private void shrink(Predicate<CacheSegment> member, long most) {
    List<CacheSegment> members = all().stream().filter(member).toList();
    while (members.stream().mapToLong(CacheSegment::weight).sum() > most) {
      long now = System.nanoTime();
      Collections.max(members, Comparator.comparingLong(segment -> segment.longestIdle(now)))
          .evictColdest();
    }
  }

  synchronized List<CacheStats> stats() {
    return all().stream()
        .map(CacheStats::of)
        .sorted(Comparator.comparing(CacheStats::catalog).thenComparing(CacheStats::kind))
        .toList();
  }
}

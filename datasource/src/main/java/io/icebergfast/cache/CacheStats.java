package io.icebergfast.cache;

import io.icebergfast.config.CacheKind;

/** The state of one kind in one catalog's memory cache, and its counts since the JVM started. */
public record CacheStats(
    String catalog,
    CacheKind kind,
    long weight,
    long entries,
    long limit,
    long hits,
    long misses,
    long evictions,
    long rejections,
    long loadNanos,
    long diskHits,
    long diskMisses) {

  static CacheStats of(CacheSegment segment) {
    return new CacheStats(
        segment.catalog,
        segment.kind,
        segment.weight(),
        segment.size(),
        segment.limit,
        segment.hits.sum(),
        segment.misses.sum(),
        segment.evictions.sum(),
        segment.rejections.sum(),
        segment.loadNanos.sum(),
        segment.diskHits.sum(),
        segment.diskMisses.sum());
  }
}

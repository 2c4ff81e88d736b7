package io.icebergfast.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.icebergfast.config.CacheKind;
import io.icebergfast.config.Settings;
import io.icebergfast.io.Pools;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

final class MemoryLimitsTest {
  private static final int KIB = 1024;

  private record Value(long weight) implements Weighted {}

  private final MetadataCache cache = new MetadataCache(new Pools());

  /**
   * Settings as KEY=VALUE, where a leading "catalog:" gives one to that catalog and not to the
   * session.
   */
  private MetadataCache.View view(String catalog, String... settings) {
    Map<String, String> conf = new HashMap<>();
    for (String setting : settings) {
      String key = setting.substring(0, setting.indexOf('='));
      conf.put(
          key.startsWith("catalog:")
              ? key.replace("catalog:", "spark.sql.catalog." + catalog + ".fast.")
              : Settings.SESSION_PREFIX + key,
          setting.substring(key.length() + 1));
    }
    return cache.view(
        new CacheScope(catalog, "table", "client", Settings.resolve(conf, catalog, Map.of())),
        new Counters(),
        Metric.Side.DRIVER);
  }

  private long weight(java.util.function.Predicate<CacheStats> which) {
    return cache.stats().stream().filter(which).mapToLong(CacheStats::weight).sum();
  }

  @Test
  void underManyThreadsNoLimitIsEverPassedAndTheWeightReturnsToZero() {
    String[] limits = {
      "cache.max-weight=900k",
      "cache.footers.max-weight=500k",
      "catalog:cache.max-weight=600k",
      "catalog:cache.manifests.max-weight=200k"
    };
    CompletableFuture<?>[] threads = new CompletableFuture<?>[8];
    for (int thread = 0; thread < threads.length; thread++) {
      Random random = new Random(thread);
      MetadataCache.View view = view("c" + thread % 2, limits);
      threads[thread] =
          CompletableFuture.runAsync(
              () -> {
                for (int i = 0; i < 1500; i++) {
                  // Mostly small, and now and then larger than a limit.
                  Value value = new Value((long) Math.pow(700 * KIB, random.nextDouble()));
                  view.get(
                          List.of(CacheKind.values()).get(random.nextInt(5)),
                          random.nextInt(400),
                          () -> CompletableFuture.completedFuture(value))
                      .join();
                  List<CacheStats> now = cache.stats();
                  assertThat(now.stream().mapToLong(CacheStats::weight).sum())
                      .isLessThanOrEqualTo(900 * KIB);
                  assertThat(
                          now.stream()
                              .filter(segment -> segment.catalog().equals("c0"))
                              .mapToLong(CacheStats::weight)
                              .sum())
                      .isLessThanOrEqualTo(600 * KIB);
                  assertThat(
                          now.stream()
                              .filter(segment -> segment.kind() == CacheKind.FOOTERS)
                              .mapToLong(CacheStats::weight)
                              .sum())
                      .isLessThanOrEqualTo(500 * KIB);
                  assertThat(now)
                      .allMatch(
                          segment ->
                              segment.kind() != CacheKind.MANIFESTS
                                  || segment.weight() <= 200 * KIB);
                }
              },
              new Pools().waiting());
    }
    CompletableFuture.allOf(threads).join();
    assertThat(cache.stats())
        .anyMatch(segment -> segment.evictions() > 0)
        .anyMatch(segment -> segment.rejections() > 0)
        .anyMatch(segment -> segment.hits() > 0);
    cache.clear();
    assertThat(cache.weight()).isZero();
  }

  @Test
  void fullCatalogEvictsItsOwnLeastRecentlyUsed() {
    MetadataCache.View other = view("other");
    MetadataCache.View full = view("full", "catalog:cache.max-weight=250 KB");
    other.put(CacheKind.MANIFESTS, "oldest", new Value(100 * KIB));
    full.put(CacheKind.MANIFESTS, "used", new Value(100 * KIB));
    full.put(CacheKind.FOOTERS, "unused", new Value(100 * KIB));
    assertThat(full.peek(CacheKind.MANIFESTS, "used")).isNotNull();
    full.put(CacheKind.MANIFESTS, "new", new Value(100 * KIB));
    assertThat(full.peek(CacheKind.FOOTERS, "unused")).isNull();
    assertThat(full.peek(CacheKind.MANIFESTS, "used")).isNotNull();
    assertThat(other.peek(CacheKind.MANIFESTS, "oldest")).isNotNull();
  }

  @Test
  void valueThatCannotFitIsUsedAndTakesItsOlderVersionWithIt() {
    MetadataCache.View view = view("c", "catalog:cache.tables.max-weight=10k");
    view.put(CacheKind.TABLES, "t", new Value(KIB));
    view.put(CacheKind.TABLES, "t", new Value(20 * KIB));
    assertThat(view.peek(CacheKind.TABLES, "t")).isNull();
    assertThat(
            view.get(
                    CacheKind.TABLES,
                    "t",
                    () -> CompletableFuture.completedFuture(new Value(20 * KIB)))
                .join()
                .weight())
        .isEqualTo(20 * KIB);
    assertThat(cache.weight()).isZero();
  }

  @Test
  void unlimitedLeavesTheLimitsBelowItInForceAndLoweringALimitEvicts() {
    MetadataCache.View view =
        view("c", "cache.max-weight=unlimited", "catalog:cache.footers.max-weight=10k");
    view.put(CacheKind.MANIFESTS, "large", new Value(1L << 30));
    view.put(CacheKind.FOOTERS, "large", new Value(20 * KIB));
    assertThat(weight(segment -> segment.kind() == CacheKind.FOOTERS)).isZero();
    assertThat(cache.weight()).isGreaterThan(1L << 30);
    assertThat(view("c", "cache.max-weight=1m").peek(CacheKind.MANIFESTS, "large")).isNull();
  }

  @Test
  void failedLoadIsNotCached() {
    MetadataCache.View view = view("c");
    assertThat(
            view.get(
                CacheKind.MANIFESTS,
                "m",
                () -> CompletableFuture.<Value>failedFuture(new IOException())))
        .isCompletedExceptionally();
    assertThat(
            view.get(
                    CacheKind.MANIFESTS, "m", () -> CompletableFuture.completedFuture(new Value(7)))
                .join()
                .weight())
        .isEqualTo(7);
  }

  @Test
  void entriesAreCollectedWhenTheHeapRunsShort() {
    view("c").put(CacheKind.MANIFESTS, "m", new Value(KIB));
    // The JVM clears every soft reference before it refuses an allocation.
    assertThatThrownBy(() -> assertThat(new long[Integer.MAX_VALUE - 8]).isNull())
        .isInstanceOf(OutOfMemoryError.class);
    for (int wait = 0; wait < 200 && cache.weight() > 0; wait++) {
      LockSupport.parkNanos(10_000_000);
    }
    assertThat(cache.weight()).isZero();
  }

  @Test
  void limitAboveItsParentIsRefusedByName() {
    assertThatThrownBy(() -> view("c", "cache.max-weight=1m", "catalog:cache.max-weight=2m"))
        .hasMessageContainingAll(
            "spark.sql.catalog.c.fast.cache.max-weight",
            "spark.icebergfast.cache.max-weight",
            "1.0 MiB");
    assertThatThrownBy(
            () -> view("c", "catalog:cache.max-weight=1m", "catalog:cache.deletes.max-weight=2m"))
        .hasMessageContaining("spark.sql.catalog.c.fast.cache.deletes.max-weight");
    assertThatThrownBy(() -> view("c", "catalog:cache.manifest.max-weight=1m"))
        .hasMessageContaining("cache.manifests.max-weight");
    assertThatThrownBy(() -> view("c", "cache.max-weight=0"))
        .hasMessageContaining("unlimited or off");
    assertThat(
            view("c", "cache.max-weight=off", "catalog:cache.max-weight=2m")
                .isOn(CacheKind.MANIFESTS))
        .isFalse();
  }
}

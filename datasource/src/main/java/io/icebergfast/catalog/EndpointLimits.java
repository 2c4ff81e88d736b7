package io.icebergfast.catalog;

import io.github.resilience4j.bulkhead.Bulkhead;
import io.github.resilience4j.bulkhead.BulkheadConfig;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * One limit on calls in flight for each catalog endpoint, whichever sessions and catalogs call it.
 */
public final class EndpointLimits {
  private static final Map<String, Bulkhead> LIMITS = new ConcurrentHashMap<>();

  private EndpointLimits() {}

  /**
   * Makes a call once a slot is free. Where catalogs disagree on the limit, the latest caller's
   * holds.
   */
  public static <T> T call(String endpoint, int limit, Supplier<T> call) {
    Bulkhead slots = LIMITS.computeIfAbsent(endpoint, name -> Bulkhead.of(name, config(limit)));
    if (slots.getBulkheadConfig().getMaxConcurrentCalls() != limit) {
      slots.changeConfig(config(limit));
    }
    return slots.executeSupplier(call);
  }

  // Each call ahead has a deadline of its own, so the wait needs none.
  private static BulkheadConfig config(int limit) {
    return BulkheadConfig.custom()
        .maxConcurrentCalls(limit)
        .maxWaitDuration(Duration.ofDays(1))
        .build();
  }
}

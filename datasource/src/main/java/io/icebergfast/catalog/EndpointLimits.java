package io.icebergfast.catalog;

import io.github.resilience4j.bulkhead.BulkheadConfig;
import io.github.resilience4j.bulkhead.BulkheadRegistry;
import java.time.Duration;
import java.util.function.Supplier;

/** Limits the calls in flight to each catalog endpoint. Equal limits are shared. */
public final class EndpointLimits {
  private final BulkheadRegistry limits = BulkheadRegistry.ofDefaults();

  /** Makes a call once a slot is free. Each call ahead has a deadline, so the wait needs none. */
  public <T> T call(String endpoint, int limit, Supplier<T> call) {
    return limits
        .bulkhead(
            limit + " at " + endpoint,
            () ->
                BulkheadConfig.custom()
                    .maxConcurrentCalls(limit)
                    .maxWaitDuration(Duration.ofDays(1))
                    .build())
        .executeSupplier(call);
  }
}

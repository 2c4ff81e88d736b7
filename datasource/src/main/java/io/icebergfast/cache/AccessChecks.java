package io.icebergfast.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Ticker;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Records who has lately read a table's storage, and so may get its cached metadata. */
final class AccessChecks {
  private static final Duration GOOD_FOR = Duration.ofMinutes(5);

  private record Access(String client, String table) {
    Access(CacheScope scope) {
      this(scope.client(), scope.table());
    }
  }

  private final SingleFlight<Access, Boolean> checks = new SingleFlight<>(false);
  private final Cache<Access, Boolean> granted;

  AccessChecks(Ticker ticker) {
    this.granted =
        Caffeine.newBuilder()
            .ticker(ticker)
            .expireAfterWrite(GOOD_FOR)
            .maximumSize(10_000)
            .executor(Runnable::run)
            .build();
  }

  void grant(CacheScope scope) {
    granted.put(new Access(scope), true);
  }

  void revoke(CacheScope scope) {
    granted.invalidate(new Access(scope));
  }

  /** Fails as {@code read} does, which runs only if there has been no read lately. */
  CompletableFuture<Boolean> check(CacheScope scope, Supplier<CompletableFuture<?>> read) {
    Access access = new Access(scope);
    return granted.getIfPresent(access) != null
        ? CompletableFuture.completedFuture(true)
        : checks.join(
            access,
            () ->
                read.get()
                    .thenApply(
                        bytes -> {
                          grant(scope);
                          return true;
                        }));
  }
}

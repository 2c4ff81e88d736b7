package io.icebergfast.cache;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.config.Settings;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

final class AccessChecksTest {
  private final AtomicLong nanos = new AtomicLong();
  private final AtomicInteger reads = new AtomicInteger();
  private final AccessChecks checks = new AccessChecks(nanos::get);

  private int readsAfterCheck(String client, String table) {
    checks
        .check(
            new CacheScope("c", table, client, Settings.DEFAULTS),
            () -> CompletableFuture.completedFuture(reads.incrementAndGet()))
        .join();
    return reads.get();
  }

  @Test
  void aReadIsGoodForOneClientAndTableForFiveMinutes() {
    assertThat(readsAfterCheck("alice", "t")).isEqualTo(1);
    assertThat(readsAfterCheck("bob", "t")).isEqualTo(2);
    assertThat(readsAfterCheck("alice", "u")).isEqualTo(3);
    nanos.addAndGet(Duration.ofSeconds(299).toNanos());
    assertThat(readsAfterCheck("alice", "t")).isEqualTo(3);
    nanos.addAndGet(Duration.ofSeconds(1).toNanos());
    assertThat(readsAfterCheck("alice", "t")).isEqualTo(4);
  }
}

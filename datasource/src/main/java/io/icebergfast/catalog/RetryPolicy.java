package io.icebergfast.catalog;

import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import io.icebergfast.io.Backoff;
import java.time.Clock;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.apache.iceberg.exceptions.RESTException;
import org.jspecify.annotations.Nullable;

/** When and how often a read of a catalog, of any kind, is sent again. */
public record RetryPolicy(int maxRetries, Backoff backoff, Clock clock) {
  // Five retries, which is stock's default, outlast 3.8 s, and our ten end within the deadline.
  public static final Backoff BACKOFF = new Backoff(250, 8_000, 0.5);
  private static final Duration DEADLINE = Duration.ofSeconds(60);

  /** A failure that may pass. Its message says what the catalog answered. */
  public static final class TransientFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final @Nullable String retryAfter;

    public TransientFailure(String answer, @Nullable String retryAfter, RuntimeException stocks) {
      super(answer, stocks);
      this.retryAfter = retryAfter;
    }
  }

  /**
   * Repeats a request while it throws {@link TransientFailure}.
   *
   * @param catalog how an error names it, so without any secret
   */
  public <T> T run(String catalog, Supplier<T> request) {
    Instant end = clock.instant().plus(DEADLINE);
    AtomicInteger attempts = new AtomicInteger();
    AtomicLong wait = new AtomicLong();
    RetryConfig config =
        RetryConfig.custom()
            .maxAttempts((int) Math.min(Integer.MAX_VALUE, maxRetries + 1L))
            .retryOnException(
                thrown -> {
                  if (!(thrown instanceof TransientFailure failure)
                      || Thread.currentThread().isInterrupted()) {
                    return false;
                  }
                  wait.set(waitMillis(attempts.get(), failure.retryAfter));
                  return !clock.instant().plusMillis(wait.get()).isAfter(end);
                })
            .intervalBiFunction((attempt, outcome) -> wait.get())
            .build();
    try {
      return Retry.of(catalog, config)
          .executeSupplier(
              () -> {
                attempts.incrementAndGet();
                return request.get();
              });
    } catch (TransientFailure failure) {
      throw giveUp(catalog, attempts.get(), failure);
    }
  }

  /** Our back-off, or what the server asked for if that is longer. */
  public long waitMillis(int attempts, @Nullable String retryAfter) {
    return Math.max(
        backoff.millis(attempts), retryAfter == null ? 0 : askedMillis(retryAfter.strip()));
  }

  private long askedMillis(String retryAfter) {
    if (retryAfter.matches("\\d{1,12}")) {
      return Long.parseLong(retryAfter) * 1000;
    }
    try {
      Instant then = DateTimeFormatter.RFC_1123_DATE_TIME.parse(retryAfter, Instant::from);
      return Duration.between(clock.instant(), then).toMillis();
    } catch (DateTimeException malformed) {
      return 0;
    }
  }

  private RuntimeException giveUp(String catalog, int attempts, TransientFailure failure) {
    String wayOut =
        attempts > maxRetries
            ? "Try again later, lower spark.icebergfast.catalog.concurrency, or raise catalog.max-retries."
            : "Another attempt would come after the %d s allowed; try again later."
                .formatted(DEADLINE.toSeconds());
    String message =
        "Cannot read from the catalog %s: %s after %d %s. %s"
            .formatted(
                catalog,
                failure.getMessage(),
                attempts,
                attempts == 1 ? "attempt" : "attempts",
                wayOut);
    return failure.getCause() instanceof RESTException stocks
        ? new RESTException(stocks, "%s", message)
        : new IllegalStateException(message, failure.getCause());
  }
}

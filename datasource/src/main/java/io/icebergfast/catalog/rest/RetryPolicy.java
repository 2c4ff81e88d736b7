package io.icebergfast.catalog.rest;

import io.github.resilience4j.retry.Retry;
import io.github.resilience4j.retry.RetryConfig;
import io.icebergfast.io.Backoff;
import java.io.IOException;
import java.net.UnknownHostException;
import java.time.Clock;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.shaded.com.fasterxml.jackson.core.JsonProcessingException;
import org.jspecify.annotations.Nullable;

/** When and how often a read of a REST catalog is sent again. */
record RetryPolicy(int maxRetries, Duration deadline, Clock clock) {
  static final Duration DEADLINE = Duration.ofSeconds(60);
  private static final Backoff BACKOFF = new Backoff(250, 8_000, 0);
  // Stock repeats a read after any of these, and we must not give up sooner than it does.
  private static final Set<Integer> PASSING_STATUSES = Set.of(408, 429, 500, 502, 503, 504);

  /** One request that failed; its status is 0 if no answer came. */
  static final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    final int status;
    final @Nullable String retryAfter;
    final RuntimeException stocks;

    Failure(int status, @Nullable String retryAfter, RuntimeException stocks) {
      super(stocks);
      this.status = status;
      this.retryAfter = retryAfter;
      this.stocks = stocks;
    }

    boolean mayPass() {
      Throwable cause = stocks.getCause();
      return PASSING_STATUSES.contains(status)
          || (cause instanceof IOException
              && !(cause instanceof UnknownHostException
                  || cause instanceof javax.net.ssl.SSLException
                  || cause instanceof JsonProcessingException));
    }
  }

  /** Retries a request that throws {@link Failure}. A permanent error is rethrown as is. */
  <T> T run(String endpoint, Supplier<T> request) {
    Instant end = clock.instant().plus(deadline);
    AtomicInteger attempts = new AtomicInteger();
    AtomicLong wait = new AtomicLong();
    RetryConfig config =
        RetryConfig.custom()
            .maxAttempts((int) Math.min(Integer.MAX_VALUE, maxRetries + 1L))
            .retryOnException(
                thrown -> {
                  if (!(thrown instanceof Failure failure)
                      || !failure.mayPass()
                      || Thread.currentThread().isInterrupted()) {
                    return false;
                  }
                  wait.set(waitMillis(attempts.get(), failure.retryAfter));
                  return !clock.instant().plusMillis(wait.get()).isAfter(end);
                })
            .intervalBiFunction((attempt, outcome) -> wait.get())
            .build();
    try {
      return Retry.of(endpoint, config)
          .executeSupplier(
              () -> {
                attempts.incrementAndGet();
                return request.get();
              });
    } catch (Failure failure) {
      throw failure.mayPass() ? giveUp(endpoint, attempts.get(), failure) : failure.stocks;
    }
  }

  /** What the server asked for, else our back-off. */
  long waitMillis(int attempts, @Nullable String retryAfter) {
    String asked = retryAfter == null ? "" : retryAfter.strip();
    try {
      return asked.matches("\\d{1,12}")
          ? Long.parseLong(asked) * 1000
          : Math.max(
              0,
              Duration.between(
                      clock.instant(),
                      DateTimeFormatter.RFC_1123_DATE_TIME.parse(asked, Instant::from))
                  .toMillis());
    } catch (DateTimeException notGiven) {
      return BACKOFF.millis(attempts);
    }
  }

  private RuntimeException giveUp(String endpoint, int attempts, Failure failure) {
    String answer =
        PASSING_STATUSES.contains(failure.status)
            ? "status " + failure.status
            : "no answer (" + failure.stocks.getCause() + ")";
    String wayOut =
        attempts > maxRetries
            ? "Try again later, lower spark.icebergfast.catalog.concurrency, or raise catalog.max-retries."
            : "Another attempt would come after the %d s allowed; try again later."
                .formatted(deadline.toSeconds());
    return new RESTException(
        failure.stocks,
        "Cannot read from the catalog at %s: %s after %d %s. %s",
        endpoint,
        answer,
        attempts,
        attempts == 1 ? "attempt" : "attempts",
        wayOut);
  }
}

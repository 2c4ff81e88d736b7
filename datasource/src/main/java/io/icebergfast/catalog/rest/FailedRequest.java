package io.icebergfast.catalog.rest;

import io.icebergfast.catalog.RetryPolicy.TransientFailure;
import java.io.IOException;
import java.net.UnknownHostException;
import java.util.Set;
import javax.net.ssl.SSLException;
import org.apache.iceberg.shaded.com.fasterxml.jackson.core.JsonProcessingException;
import org.jspecify.annotations.Nullable;

/** One request to a REST catalog that failed; its status is 0 if no answer came. */
final class FailedRequest extends RuntimeException {
  private static final long serialVersionUID = 1;
  // Stock repeats a read after any of these, and we must not give up sooner than it does.
  private static final Set<Integer> TRANSIENT_STATUSES = Set.of(408, 429, 500, 502, 503, 504);

  final int status;
  private final @Nullable String retryAfter;
  private final RuntimeException stocks;

  FailedRequest(int status, @Nullable String retryAfter, RuntimeException stocks) {
    super(stocks);
    this.status = status;
    this.retryAfter = retryAfter;
    this.stocks = stocks;
  }

  /** A {@link TransientFailure} if another attempt may succeed, and otherwise stock's error. */
  RuntimeException classified() {
    Throwable cause = stocks.getCause();
    if (TRANSIENT_STATUSES.contains(status)) {
      return new TransientFailure("status " + status, retryAfter, stocks);
    } else if (cause instanceof IOException
        && !(cause instanceof UnknownHostException
            || cause instanceof SSLException
            || cause instanceof JsonProcessingException)) {
      return new TransientFailure("no answer (" + cause + ")", retryAfter, stocks);
    }
    return stocks;
  }
}

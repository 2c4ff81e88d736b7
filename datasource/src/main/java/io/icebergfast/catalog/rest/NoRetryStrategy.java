package io.icebergfast.catalog.rest;

import java.io.IOException;
import java.util.function.Supplier;
import org.apache.iceberg.shaded.org.apache.hc.client5.http.HttpRequestRetryStrategy;
import org.apache.iceberg.shaded.org.apache.hc.core5.http.Header;
import org.apache.iceberg.shaded.org.apache.hc.core5.http.HttpRequest;
import org.apache.iceberg.shaded.org.apache.hc.core5.http.HttpResponse;
import org.apache.iceberg.shaded.org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.iceberg.shaded.org.apache.hc.core5.util.TimeValue;
import org.jspecify.annotations.Nullable;

/**
 * Takes the place of the retry strategy in one of stock's HTTP clients, which offers no way to
 * switch its own off. It repeats nothing, and notes each answer for the thread that asked. All else
 * about the client (TLS, proxy, headers, parsing) stays stock's.
 */
final class NoRetryStrategy implements HttpRequestRetryStrategy {
  @SuppressWarnings("ThreadLocalUsage") // Each client has its own.
  private final ThreadLocal<Answer> last = new ThreadLocal<>();

  private record Answer(int status, @Nullable String retryAfter) {}

  /** Sends a request, and turns its failure into a {@link FailedRequest}. */
  <T> T send(Supplier<T> request) {
    try {
      return request.get();
    } catch (RuntimeException e) {
      Answer answer = last.get();
      throw new FailedRequest(
          answer == null ? 0 : answer.status, answer == null ? null : answer.retryAfter, e);
    } finally {
      last.remove();
    }
  }

  @Override
  public boolean retryRequest(
      HttpRequest request, IOException failure, int attempts, HttpContext context) {
    return false;
  }

  @Override
  public boolean retryRequest(HttpResponse response, int attempts, HttpContext context) {
    Header retryAfter = response.getFirstHeader("Retry-After");
    last.set(new Answer(response.getCode(), retryAfter == null ? null : retryAfter.getValue()));
    return false;
  }

  @Override
  public TimeValue getRetryInterval(HttpResponse response, int attempts, HttpContext context) {
    return TimeValue.ZERO_MILLISECONDS;
  }
}

package io.icebergfast.catalog.rest;

import java.io.IOException;
import java.util.function.Supplier;
import org.apache.commons.lang3.reflect.FieldUtils;
import org.apache.iceberg.rest.HTTPClient;
import org.apache.iceberg.shaded.org.apache.hc.client5.http.HttpRequestRetryStrategy;
import org.apache.iceberg.shaded.org.apache.hc.client5.http.impl.classic.HttpRequestRetryExec;
import org.apache.iceberg.shaded.org.apache.hc.core5.http.Header;
import org.apache.iceberg.shaded.org.apache.hc.core5.http.HttpRequest;
import org.apache.iceberg.shaded.org.apache.hc.core5.http.HttpResponse;
import org.apache.iceberg.shaded.org.apache.hc.core5.http.protocol.HttpContext;
import org.apache.iceberg.shaded.org.apache.hc.core5.util.TimeValue;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes the place of the retry strategy in one of stock's HTTP clients, which offers no way to
 * switch its own off. It repeats nothing, and notes each answer for the thread that asked. All else
 * about the client (TLS, proxy, headers, parsing) stays stock's.
 */
final class NoRetryStrategy implements HttpRequestRetryStrategy {
  private static final Logger LOG = LoggerFactory.getLogger(NoRetryStrategy.class);
  private static final ThreadLocal<Answer> LAST = new ThreadLocal<>();

  private record Answer(int status, @Nullable String retryAfter) {}

  private NoRetryStrategy() {}

  static void install(HTTPClient client) {
    try {
      Object link =
          FieldUtils.readField(FieldUtils.readField(client, "httpClient", true), "execChain", true);
      while (!(FieldUtils.readField(link, "handler", true) instanceof HttpRequestRetryExec)) {
        link = FieldUtils.readField(link, "next", true);
      }
      FieldUtils.writeField(
          FieldUtils.readField(link, "handler", true),
          "retryStrategy",
          new NoRetryStrategy(),
          true);
    } catch (IllegalAccessException | RuntimeException e) {
      LOG.warn(
          "This Iceberg release keeps its own retries of throttled catalog reads: {}",
          e.toString());
    }
  }

  /** Sends a request, and turns its failure into a {@link RetryPolicy.Failure}. */
  static <T> T send(Supplier<T> request) {
    try {
      return request.get();
    } catch (RuntimeException e) {
      Answer answer = LAST.get();
      throw new RetryPolicy.Failure(
          answer == null ? 0 : answer.status, answer == null ? null : answer.retryAfter, e);
    } finally {
      LAST.remove();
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
    LAST.set(new Answer(response.getCode(), retryAfter == null ? null : retryAfter.getValue()));
    return false;
  }

  @Override
  public TimeValue getRetryInterval(HttpResponse response, int attempts, HttpContext context) {
    return TimeValue.ZERO_MILLISECONDS;
  }
}

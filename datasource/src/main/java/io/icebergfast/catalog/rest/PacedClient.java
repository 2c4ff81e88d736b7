package io.icebergfast.catalog.rest;

import static java.util.Objects.requireNonNull;

import io.icebergfast.catalog.CatalogContext;
import io.icebergfast.catalog.RetryPolicy;
import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import io.icebergfast.config.Warnings;
import io.icebergfast.table.IcebergInternals;
import java.io.IOException;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.rest.HTTPClient;
import org.apache.iceberg.rest.ParserContext;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.RESTRequest;
import org.apache.iceberg.rest.RESTResponse;
import org.apache.iceberg.rest.RESTUtil;
import org.apache.iceberg.rest.auth.AuthSession;
import org.apache.iceberg.rest.responses.ErrorResponse;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/**
 * A REST client whose reads are limited in number and retried by our rules. All that changes
 * something goes through a second client, which is stock's as it stands, so we never repeat a
 * commit.
 */
final class PacedClient implements RESTClient {
  // 419 is the REST specification's AuthenticationTimeout.
  private static final Set<Integer> STALE_TOKEN = Set.of(401, 419);
  private static final String STOCK_RETRIES = "rest.client.max-retries";

  private record Shared(
      String endpoint,
      RESTClient reads,
      RESTClient writes,
      TokenRenewer tokens,
      @Nullable Integer stockRetries,
      CatalogContext context,
      NoRetryStrategy attempts,
      ConditionalLoads loads) {}

  private final Shared shared;
  private final AuthSession session;
  private final RESTClient reads;
  private final RESTClient writes;
  private final boolean owner;

  private PacedClient(Shared shared, AuthSession session, boolean owner) {
    this.shared = shared;
    this.session = session;
    this.reads = shared.reads.withAuthSession(shared.tokens.signer(session));
    this.writes = shared.writes.withAuthSession(shared.tokens.signer(session));
    this.owner = owner;
  }

  static PacedClient of(
      Map<String, String> properties, CatalogContext context, ConditionalLoads loads) {
    Map<String, String> withTimeouts = new HashMap<>(properties);
    withTimeouts.putIfAbsent("rest.client.connection-timeout-ms", "10000");
    withTimeouts.putIfAbsent("rest.client.socket-timeout-ms", "30000");
    HTTPClient reads = stock(withTimeouts);
    NoRetryStrategy attempts = new NoRetryStrategy();
    if (!IcebergInternals.replaceRetryStrategy(reads, attempts)) {
      Warnings.once("This Iceberg release keeps its own retries of throttled catalog reads.");
    }
    HTTPClient writes = stock(properties);
    URI uri = URI.create(requireNonNull(properties.get(CatalogProperties.URI)));
    // Without any user name and password, because errors show it.
    String endpoint =
        uri.getScheme() + "://" + String.valueOf(uri.getRawAuthority()).replaceFirst(".*@", "");
    Integer stockRetries = PropertyUtil.propertyAsNullableInt(properties, STOCK_RETRIES);
    return new PacedClient(
        new Shared(
            endpoint,
            reads,
            writes,
            new TokenRenewer(writes),
            stockRetries,
            context,
            attempts,
            loads),
        AuthSession.EMPTY,
        true);
  }

  private static HTTPClient stock(Map<String, String> properties) {
    return HTTPClient.builder(properties)
        .uri(properties.get(CatalogProperties.URI))
        .withHeaders(RESTUtil.configHeaders(properties))
        .build();
  }

  @Override
  public RESTClient withAuthSession(AuthSession other) {
    return new PacedClient(shared, other, false);
  }

  /** A throttled request keeps its slot while it waits, to relieve the catalog. */
  private <T> T read(Supplier<T> request) {
    Settings settings = shared.context.settings().get();
    int retries =
        shared.stockRetries == null
            ? settings.get(Options.CATALOG_MAX_RETRIES)
            : shared.stockRetries;
    RetryPolicy policy = new RetryPolicy(retries, shared.context.backoff(), shared.context.clock());
    AtomicBoolean renewed = new AtomicBoolean();
    return shared
        .context
        .endpoints()
        .call(
            shared.endpoint,
            settings.get(Options.CATALOG_CONCURRENCY),
            () -> policy.run("at " + shared.endpoint, () -> attempt(request, renewed)));
  }

  private <T> T attempt(Supplier<T> request, AtomicBoolean renewed) {
    try {
      return sendRenewingToken(request, renewed);
    } catch (FailedRequest failure) {
      throw failure.classified();
    }
  }

  private <T> T sendRenewingToken(Supplier<T> request, AtomicBoolean renewed) {
    String token = shared.tokens.current(session);
    try {
      return shared.attempts.send(request);
    } catch (FailedRequest failure) {
      if (STALE_TOKEN.contains(failure.status)
          && !renewed.getAndSet(true)
          && shared.tokens.renew(session, token)) {
        return shared.attempts.send(request);
      }
      throw failure;
    }
  }

  @Override
  public void head(String path, Map<String, String> headers, Consumer<ErrorResponse> errors) {
    var unused =
        read(
            () -> {
              reads.head(path, headers, errors);
              return true;
            });
  }

  @Override
  public <T extends RESTResponse> T get(
      String path,
      Map<String, String> query,
      Class<T> type,
      Map<String, String> headers,
      Consumer<ErrorResponse> errors) {
    return read(() -> reads.get(path, query, type, headers, errors));
  }

  @Override
  public <T extends RESTResponse> T get(
      String path,
      Map<String, String> query,
      Class<T> type,
      Map<String, String> headers,
      Consumer<ErrorResponse> errors,
      ParserContext parser) {
    return read(() -> reads.get(path, query, type, headers, errors, parser));
  }

  @Override
  public <T extends RESTResponse> T get(
      String path,
      Map<String, String> query,
      Class<T> type,
      Map<String, String> headers,
      Consumer<ErrorResponse> errors,
      Consumer<Map<String, String>> answerHeaders) {
    ConditionalLoads.Get<T> get =
        (parameters, sent, received) ->
            read(() -> reads.get(path, parameters, type, sent, errors, received));
    return shared.loads.intercept(get, query, headers, answerHeaders);
  }

  @Override
  public <T extends RESTResponse> T delete(
      String path, Class<T> type, Map<String, String> headers, Consumer<ErrorResponse> errors) {
    return writes.delete(path, type, headers, errors);
  }

  @Override
  public <T extends RESTResponse> T delete(
      String path,
      Map<String, String> query,
      Class<T> type,
      Map<String, String> headers,
      Consumer<ErrorResponse> errors) {
    return writes.delete(path, query, type, headers, errors);
  }

  @Override
  public <T extends RESTResponse> T post(
      String path,
      RESTRequest body,
      Class<T> type,
      Map<String, String> headers,
      Consumer<ErrorResponse> errors) {
    return writes.post(path, body, type, headers, errors);
  }

  @Override
  public <T extends RESTResponse> T post(
      String path,
      RESTRequest body,
      Class<T> type,
      Map<String, String> headers,
      Consumer<ErrorResponse> errors,
      Consumer<Map<String, String>> answerHeaders) {
    return writes.post(path, body, type, headers, errors, answerHeaders);
  }

  @Override
  public <T extends RESTResponse> T post(
      String path,
      RESTRequest body,
      Class<T> type,
      Map<String, String> headers,
      Consumer<ErrorResponse> errors,
      Consumer<Map<String, String>> answerHeaders,
      ParserContext parser) {
    return writes.post(path, body, type, headers, errors, answerHeaders, parser);
  }

  @Override
  public <T extends RESTResponse> T postForm(
      String path,
      Map<String, String> form,
      Class<T> type,
      Map<String, String> headers,
      Consumer<ErrorResponse> errors) {
    return writes.postForm(path, form, type, headers, errors);
  }

  @Override
  public void close() throws IOException {
    if (owner) {
      shared.reads.close();
      shared.writes.close();
    }
  }
}

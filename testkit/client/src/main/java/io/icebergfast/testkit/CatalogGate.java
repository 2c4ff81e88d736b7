package io.icebergfast.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A front for the lake's catalog in this JVM, for what a hosted catalog does and the lake's does
 * not: OAuth, vended credentials, dates in Retry-After, and refusing connections.
 */
public final class CatalogGate implements AutoCloseable {
  private static final List<String> PASSED_HEADERS =
      List.of("Content-Type", "If-None-Match", "ETag");

  private record Refusal(String method, int status, @Nullable String retryAfter) {}

  private final URI target;
  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Queue<Refusal> refusals = new ConcurrentLinkedQueue<>();
  private final List<String> log = new CopyOnWriteArrayList<>();
  private final AtomicInteger tokensIssued = new AtomicInteger();
  private volatile int oldestValidToken = -1;
  private volatile Supplier<Map<String, String>> vended = Map::of;
  private volatile List<String> prefixes = List.of("s3");
  private volatile Map<String, String> config = Map.of();
  private HttpServer server;

  public CatalogGate(Lake lake) {
    this.target = lake.catalogEndpoint();
    this.server = listen(0);
  }

  private HttpServer listen(int port) {
    try {
      HttpServer started =
          HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
      started.createContext("/", this::handle);
      started.setExecutor(threads);
      started.start();
      return started;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public String uri() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  /** Each answer so far, as in {@code GET /v1/config 200}. */
  public List<String> log() {
    return log;
  }

  public void refuseNext(String method, int status, @Nullable String retryAfter) {
    refusals.add(new Refusal(method, status, retryAfter));
  }

  /** From now on a request needs a token that is issued after this call. */
  public void revokeTokens() {
    oldestValidToken = tokensIssued.get() + 1;
  }

  public int tokensIssued() {
    return tokensIssued.get();
  }

  /** Gives each loaded table these storage credentials. */
  public void vend(Supplier<Map<String, String>> credentials) {
    vended = credentials;
  }

  /** Vends the credentials for each of these prefixes. */
  public void vendFor(String... locations) {
    prefixes = List.of(locations);
  }

  /** Gives each loaded table this configuration, which its ETag does not cover. */
  public void configure(Map<String, String> properties) {
    config = properties;
  }

  /** Stops listening, and starts again on the same port after a while. */
  public Future<?> refuseConnections(Duration time) {
    int port = server.getAddress().getPort();
    server.stop(0);
    return threads.submit(
        () -> {
          Thread.sleep(time.toMillis());
          server = listen(port);
          return true;
        });
  }

  private void handle(HttpExchange exchange) throws IOException {
    byte[] body = exchange.getRequestBody().readAllBytes();
    String bearer = String.valueOf(exchange.getRequestHeaders().getFirst("Authorization"));
    Refusal refusal = refusals.peek();
    if (exchange.getRequestURI().getPath().endsWith("/oauth/tokens")) {
      answer(
          exchange,
          200,
          "{\"access_token\":\"token-%d\",\"token_type\":\"bearer\",\"expires_in\":3600}"
              .formatted(tokensIssued.incrementAndGet()));
    } else if (oldestValidToken > 0
        && (!bearer.startsWith("Bearer token-")
            || Integer.parseInt(bearer.replaceAll("\\D", "")) < oldestValidToken)) {
      error(exchange, 401);
    } else if (refusal != null
        && refusal.method.equals(exchange.getRequestMethod())
        && refusals.remove(refusal)) {
      if (refusal.retryAfter != null) {
        exchange.getResponseHeaders().set("Retry-After", refusal.retryAfter);
      }
      error(exchange, refusal.status);
    } else if (exchange.getRequestURI().getPath().endsWith("/credentials")) {
      answer(exchange, 200, "{" + vendedJson() + "}");
    } else {
      forward(exchange, body);
    }
  }

  private void forward(HttpExchange exchange, byte[] body) throws IOException {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(target.resolve(exchange.getRequestURI()))
            .method(exchange.getRequestMethod(), HttpRequest.BodyPublishers.ofByteArray(body));
    PASSED_HEADERS.forEach(
        name ->
            exchange
                .getRequestHeaders()
                .getOrDefault(name, List.of())
                .forEach(value -> request.header(name, value)));
    try {
      HttpResponse<String> response =
          client.send(request.build(), HttpResponse.BodyHandlers.ofString());
      PASSED_HEADERS.forEach(
          name ->
              response
                  .headers()
                  .allValues(name)
                  .forEach(value -> exchange.getResponseHeaders().add(name, value)));
      answer(
          exchange,
          response.statusCode(),
          response.body().contains("\"metadata-location\"")
              ? asHosted(response.body())
              : response.body());
    } catch (InterruptedException closed) {
      exchange.close();
    }
  }

  private String asHosted(String table) {
    String credentials = vendedJson();
    // Of two members with one name, the later counts.
    return table.substring(0, table.lastIndexOf('}'))
        + (credentials.isEmpty() ? "" : "," + credentials)
        + (config.isEmpty() ? "" : ",\"config\":" + json(config))
        + "}";
  }

  private String vendedJson() {
    Map<String, String> credentials = vended.get();
    return credentials.isEmpty()
        ? ""
        : prefixes.stream()
            .map(prefix -> "{\"prefix\":\"%s\",\"config\":%s}".formatted(prefix, json(credentials)))
            .collect(Collectors.joining(",", "\"storage-credentials\":[", "]"));
  }

  private static String json(Map<String, String> map) {
    return map.entrySet().stream()
        .map(entry -> "\"%s\":\"%s\"".formatted(entry.getKey(), entry.getValue()))
        .collect(Collectors.joining(",", "{", "}"));
  }

  private void error(HttpExchange exchange, int status) throws IOException {
    answer(
        exchange,
        status,
        "{\"error\":{\"message\":\"Refused by the gate\",\"type\":\"Refusal\",\"code\":%d}}"
            .formatted(status));
  }

  private void answer(HttpExchange exchange, int status, String body) throws IOException {
    log.add(exchange.getRequestMethod() + " " + exchange.getRequestURI().getPath() + " " + status);
    byte[] bytes = exchange.getRequestMethod().equals("HEAD") ? new byte[0] : body.getBytes(UTF_8);
    try (exchange) {
      exchange.sendResponseHeaders(status, bytes.length == 0 ? -1 : bytes.length);
      if (bytes.length > 0) {
        exchange.getResponseBody().write(bytes);
      }
    }
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }
}

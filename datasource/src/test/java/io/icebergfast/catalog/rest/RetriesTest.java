package io.icebergfast.catalog.rest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.icebergfast.catalog.Catalogs;
import io.icebergfast.catalog.RetryPolicy;
import io.icebergfast.catalog.TableCache;
import io.icebergfast.io.Backoff;
import io.icebergfast.io.Pools;
import io.icebergfast.testkit.CatalogGate;
import io.icebergfast.testkit.Delays;
import io.icebergfast.testkit.Fault;
import io.icebergfast.testkit.Kind;
import io.icebergfast.testkit.Lake;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.NullSource;
import org.junit.jupiter.params.provider.ValueSource;

final class RetriesTest {
  private static final Lake LAKE = Lake.shared();

  private final Catalogs catalogs = new Catalogs("rest");
  private final Catalog stock = catalogs.stock();
  private final TableIdentifier table = catalogs.create(stock);
  private final CatalogGate gate = new CatalogGate(LAKE);

  private TableCache connect() {
    catalogs.options.put("uri", gate.uri());
    TableCache ours = catalogs.ours();
    gate.log().clear();
    return ours;
  }

  @AfterEach
  void restore() {
    gate.close();
    LAKE.clearFaults();
    LAKE.delays(Delays.NONE);
  }

  private List<String> statuses() {
    return gate.log().stream().map(line -> line.substring(line.length() - 3)).toList();
  }

  private static long millis(Runnable action) {
    long start = System.nanoTime();
    action.run();
    return (System.nanoTime() - start) / 1_000_000;
  }

  @Test
  void throttledReadIsRetriedByOurRulesAndNotByStocks() {
    TableCache ours = connect();
    List.of(429, 503, 429, 502).forEach(status -> gate.refuseNext("GET", status, "0"));
    // Stock would wait a second at least after each.
    assertThat(millis(() -> ours.loadTable(table))).isLessThan(3900);
    assertThat(statuses()).containsExactly("429", "503", "429", "502", "200");
  }

  @Test
  void retryAfterIsObeyedInSecondsAndAsADate() {
    TableCache ours = connect();
    gate.refuseNext("GET", 429, "1");
    assertThat(millis(() -> ours.loadTable(table))).isGreaterThanOrEqualTo(1000);
    Instant then = Instant.now().plusSeconds(2).truncatedTo(ChronoUnit.SECONDS);
    gate.refuseNext(
        "HEAD", 503, DateTimeFormatter.RFC_1123_DATE_TIME.format(then.atOffset(ZoneOffset.UTC)));
    ours.invalidateTable(table);
    assertThat(ours.tableExists(table)).isTrue();
    assertThat(Instant.now()).isAfter(then.minusMillis(2));
  }

  @ParameterizedTest
  @NullSource
  @ValueSource(strings = {"soon", "0", "-1", "Thu, 01 Jan 2015 00:00:00 GMT"})
  void waitsAreSpreadOverTheUpperHalfOfACeilingThatDoublesUpToEightSeconds(
      @Nullable String retryAfter) {
    RetryPolicy policy = new RetryPolicy(10, RetryPolicy.BACKOFF, Clock.systemUTC());
    Map.of(1, 250L, 2, 500L, 5, 4000L, 6, 8000L, 90, 8000L)
        .forEach(
            (attempt, ceiling) -> {
              LongSummaryStatistics waits =
                  LongStream.generate(() -> policy.waitMillis(attempt, retryAfter))
                      .limit(300)
                      .summaryStatistics();
              assertThat(waits.getMin()).isBetween(ceiling / 2, ceiling * 5 / 8);
              assertThat(waits.getMax()).isBetween(ceiling * 7 / 8, ceiling);
            });
  }

  @Test
  void retryAfterOfZeroDoesNotShortenTheBackOff() {
    catalogs.backoff = new Backoff(100, 1000, 1);
    TableCache ours = connect();
    IntStream.range(0, 3).forEach(i -> gate.refuseNext("GET", 429, "0"));
    assertThat(millis(() -> ours.loadTable(table))).isGreaterThanOrEqualTo(100 + 200 + 400);
  }

  @ParameterizedTest
  @CsvSource({",,11 attempts", "2,,3 attempts", "0,,1 attempt", "7,1,2 attempts"})
  void givingUpNamesTheStatusTheEndpointAndTheAttempts(
      @Nullable String ourRetries, @Nullable String stocksRetries, String attempts) {
    catalogs.settings.compute("catalog.max-retries", (key, none) -> ourRetries);
    catalogs.options.compute("rest.client.max-retries", (key, none) -> stocksRetries);
    TableCache ours = connect();
    IntStream.range(0, 20).forEach(i -> gate.refuseNext("GET", 429, "0"));
    assertThatThrownBy(() -> ours.loadTable(table))
        .hasMessageContainingAll("status 429", gate.uri(), attempts);
    assertThat(gate.log()).hasSize(Integer.parseInt(attempts.replaceAll("\\D", "")));
  }

  @Test
  void waitPastTheDeadlineIsNotBegun() {
    TableCache ours = connect();
    gate.refuseNext("GET", 503, "61");
    assertThatThrownBy(() -> ours.loadTable(table))
        .hasMessageContainingAll("status 503", "1 attempt", "60 s");
  }

  @Test
  void refusalThatWillNotPassIsStocksAtOnce() {
    TableCache ours = connect();
    gate.refuseNext("GET", 403, null);
    assertThatThrownBy(() -> ours.loadTable(table)).isInstanceOf(ForbiddenException.class);
    assertThat(statuses()).containsExactly("403");
  }

  @Test
  void refusedConnectionsAndTimeoutsAreRetried() throws Exception {
    catalogs.options.put("rest.client.socket-timeout-ms", "500");
    catalogs.backoff = RetryPolicy.BACKOFF;
    TableCache ours = connect();
    Future<?> reopened = gate.refuseConnections(Duration.ofMillis(400));
    LAKE.inject(Fault.stall(Duration.ofSeconds(2)).on(Kind.CATALOG).next(1));
    LAKE.resetRequests();
    assertThat(ours.loadTable(table).name()).endsWith(table.name());
    assertThat(LAKE.requests(Kind.CATALOG)).hasSizeGreaterThan(1);
    reopened.get();
  }

  @Test
  void commitIsNeverRepeated() {
    org.apache.iceberg.Table loaded = connect().loadTable(table);
    gate.refuseNext("POST", 503, null);
    assertThatThrownBy(() -> loaded.updateProperties().set("a", "b").commit())
        .isInstanceOf(CommitStateUnknownException.class);
    assertThat(gate.log()).filteredOn(line -> line.startsWith("POST")).hasSize(1);
  }

  private static void loadAtOnce(List<TableCache> catalogs, List<TableIdentifier> tables) {
    CompletableFuture.allOf(
            IntStream.range(0, tables.size())
                .mapToObj(
                    i ->
                        CompletableFuture.runAsync(
                            () -> catalogs.get(i % catalogs.size()).loadTable(tables.get(i)),
                            new Pools().waiting()))
                .toArray(CompletableFuture<?>[]::new))
        .orTimeout(20, TimeUnit.SECONDS)
        .join();
  }

  @Test
  void oneLimitHoldsForAllCatalogsOfAnEndpointAndCallersOfATableShareItsLoad() {
    List<TableIdentifier> tables = Stream.generate(() -> catalogs.create(stock)).limit(8).toList();
    catalogs.settings.put("catalog.concurrency", "3");
    List<TableCache> two = List.of(connect(), connect());
    LAKE.delays(Delays.NONE.withCatalog(Duration.ofMillis(150)));
    LAKE.resetRequests();
    loadAtOnce(two, Stream.concat(tables.stream(), tables.stream()).toList());
    assertThat(LAKE.mostInFlight(Kind.CATALOG)).isEqualTo(3);
    assertThat(gate.log()).hasSize(8);
  }

  @Test
  void throttledRequestKeepsItsSlot() {
    TableIdentifier second = catalogs.create(stock);
    catalogs.settings.put("catalog.concurrency", "1");
    TableCache ours = connect();
    gate.refuseNext("GET", 429, "1");
    loadAtOnce(List.of(ours), List.of(table, second));
    assertThat(gate.log().get(1)).isEqualTo(gate.log().get(0).replace(" 429", " 200"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"1", "8"})
  void refusedTokenIsRenewedByOneExchange(String limit) {
    List<TableIdentifier> tables = Stream.generate(() -> catalogs.create(stock)).limit(6).toList();
    catalogs.settings.put("catalog.concurrency", limit);
    catalogs.options.putAll(
        Map.of("credential", "id:secret", "oauth2-server-uri", gate.uri() + "/v1/oauth/tokens"));
    TableCache ours = connect();
    gate.revokeTokens();
    loadAtOnce(List.of(ours), tables);
    ours.loadTable(table).updateProperties().set("a", "b").commit();
    assertThat(gate.tokensIssued()).isEqualTo(2);
    IntStream.range(0, 3).forEach(i -> gate.refuseNext("GET", 401, null));
    assertThatThrownBy(() -> ours.loadTable(table)).isInstanceOf(NotAuthorizedException.class);
    assertThat(gate.tokensIssued()).isEqualTo(3);
  }

  @Test
  void asManyRetriesAsAnIntHoldsAreAllowed() {
    catalogs.options.put("rest.client.max-retries", String.valueOf(Integer.MAX_VALUE));
    TableCache ours = connect();
    gate.refuseNext("GET", 429, "0");
    assertThat(ours.loadTable(table).name()).endsWith(table.name());
  }
}

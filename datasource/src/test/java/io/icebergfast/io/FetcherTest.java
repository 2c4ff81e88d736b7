package io.icebergfast.io;

import static io.icebergfast.testkit.Kind.DATA_FILE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.icebergfast.config.Settings;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.testkit.Bucket;
import io.icebergfast.testkit.CatalogGate;
import io.icebergfast.testkit.Delays;
import io.icebergfast.testkit.Fault;
import io.icebergfast.testkit.Lake;
import io.icebergfast.testkit.Request;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.iceberg.aws.s3.S3FileIO;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.io.StorageCredential;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(30)
class FetcherTest {
  private static final StorageClients CLIENTS = new StorageClients(new Pools());
  private static final Lake LAKE = Lake.shared();
  private static final byte[] BYTES = new byte[8 << 20];
  private static final RemoteFile FILE =
      new RemoteFile("s3://" + Bucket.NAME + "/fetcher/data/a.parquet", BYTES.length);

  // A client remembers throttling, so no two tests share one.
  private final String catalog = UUID.randomUUID().toString();
  private final Counters counters = new Counters();
  private final Map<String, String> properties = new HashMap<>(LAKE.catalogProperties());
  private final List<StorageCredential> credentials = new ArrayList<>();
  private final List<Fetcher> fetchers = new ArrayList<>();

  @BeforeAll
  static void writeFile() throws IOException {
    new Random(1).nextBytes(BYTES);
    // Zeros hide how far a cut body got.
    Arrays.fill(BYTES, 400_000, 600_000, (byte) 0);
    Files.createDirectories(LAKE.file(FILE.path()).getParent());
    Files.write(LAKE.file(FILE.path()), BYTES);
  }

  @BeforeEach
  @AfterEach
  void reset() {
    fetchers.forEach(Fetcher::close);
    LAKE.clearFaults();
    LAKE.delays(Delays.NONE);
    LAKE.resetRequests();
  }

  private static Settings settings(String... pairs) {
    Map<String, String> settings = new HashMap<>();
    Arrays.stream(pairs)
        .map(pair -> pair.split("=", 2))
        .forEach(pair -> settings.put(pair[0], pair[1]));
    return new Settings(Map.of("io.hedge", "off"), Map.of(), settings);
  }

  private Fetcher fetcher(String... settings) {
    try (S3FileIO io = new S3FileIO()) {
      io.initialize(properties);
      io.setCredentials(credentials);
      fetchers.add(
          new Fetcher(
              CLIENTS,
              "db.t",
              CLIENTS.serialize(io, catalog),
              settings(settings),
              counters,
              Metric.Side.TASK));
      return fetchers.get(fetchers.size() - 1);
    }
  }

  /** Reads consecutive ranges, all asked for at once, and checks their bytes. */
  private static void read(Fetcher fetcher, int ranges, int length) {
    for (Block block :
        IntStream.range(0, ranges)
            .mapToObj(i -> fetcher.fetch(FILE, (long) i * length, length))
            .toList()) {
      byte[] expected = Arrays.copyOfRange(BYTES, (int) block.offset(), (int) block.end());
      assertThat(Arrays.mismatch(fetcher.await(block.bytes()), expected)).isEqualTo(-1);
    }
  }

  private static List<Long> offsets() {
    return LAKE.requests(DATA_FILE).stream().map(Request::offset).toList();
  }

  @Test
  void aCutRangeGoesOnWhereItStopped() {
    LAKE.inject(Fault.cutBody().next(2));
    read(fetcher(), 1, 1_000_000);

    assertThat(offsets()).containsExactly(0L, 400_000L, 700_000L);
  }

  @Test
  void aWholeFileSurvivesMoreCutsThanThereAreRetries() {
    Fetcher fetcher = fetcher("io.max-retries=1");
    LAKE.inject(Fault.cutBody().next(3));

    assertThat(Arrays.mismatch(fetcher.await(fetcher.fetchAll(FILE.path())), BYTES)).isEqualTo(-1);
    assertThat(offsets()).containsExactly(0L, 4L << 20, 6L << 20, 7L << 20);
  }

  @Test
  void theSdksRetriesDoNotMultiplyOurs() {
    LAKE.inject(Fault.status(500));

    assertThatThrownBy(() -> read(fetcher("io.max-retries=3"), 1, 10))
        .isInstanceOf(UnreadableFileException.class)
        .hasMessageContainingAll(FILE.path(), "db.t", "500", "run the query again");
    assertThat(LAKE.requests()).hasSize(4);
  }

  @Test
  void stocksRetryOptionKeepsItsMeaning() {
    properties.put("s3.retry.num-retries", "1");
    LAKE.inject(Fault.status(500));

    assertThatThrownBy(() -> read(fetcher(), 1, 10)).isInstanceOf(UnreadableFileException.class);
    assertThat(LAKE.requests()).hasSize(2);
  }

  @Test
  void stocksWaitsComeWithItsNumberOfRetries() {
    properties.putAll(Map.of("s3.retry.num-retries", "1", "s3.retry.min-wait-ms", "1000"));
    LAKE.inject(Fault.status(503).next(1));
    read(fetcher(), 1, 10);
    List<Request> log = LAKE.requests();
    assertThat(log.get(1).start().minus(log.get(0).end())).isGreaterThan(Duration.ofMillis(499));
  }

  @ParameterizedTest
  @ValueSource(strings = {"gs", "oss"})
  void s3FileIoIsRetriedUnderAnyScheme(String scheme) {
    LAKE.inject(Fault.status(503).next(2));
    Fetcher fetcher = fetcher();
    RemoteFile file = new RemoteFile(FILE.path().replaceFirst("s3", scheme), FILE.length());
    assertThat(fetcher.await(fetcher.fetch(file, 0, 10).bytes()))
        .isEqualTo(Arrays.copyOf(BYTES, 10));
  }

  private int requestsForWholeFile() {
    LAKE.resetRequests();
    try (ReadAhead budget = new ReadAhead(CLIENTS, Settings.DEFAULTS);
        RangeBuffer buffer =
            new RangeBuffer(fetcher(), FILE, budget, new RequestPlanner(Settings.DEFAULTS), null)) {
      RangeBuffer.Cursor cursor = buffer.cursor(0, BYTES.length);
      buffer.plan(
          Map.of(cursor, List.of(new Range(0, BYTES.length))), RequestPlanner.Pace.PARALLEL);
      buffer.fetchAhead(budget.window());
      assertThat(Arrays.mismatch(cursor.slice(BYTES.length).copy(), BYTES)).isEqualTo(-1);
    }
    return LAKE.requests().size();
  }

  @Test
  void throttlingMakesTheRequestsOfLaterTasksLarger() {
    assertThat(requestsForWholeFile()).isEqualTo(6);
    LAKE.inject(Fault.rateLimit(1));
    read(fetcher(), 2, 10);
    assertThat(LAKE.requests()).extracting(Request::status).contains(503);
    LAKE.clearFaults();
    assertThat(requestsForWholeFile()).isEqualTo(1);
  }

  @Test
  void requestsThatCallTheCatalogAreFewAndKeepToItsLimit() {
    properties.put("glue.lakeformation-enabled", "true");
    assertThat(requestsForWholeFile()).isEqualTo(1);
    LAKE.delays(Delays.CLOUD);
    List<Fetcher> tasks =
        List.of(fetcher("catalog.concurrency=2"), fetcher("catalog.concurrency=2"));
    Block first = tasks.get(0).fetch(FILE, 0, 10);
    read(tasks.get(1), 6, 10);
    tasks.get(0).await(first.bytes());
    assertThat(LAKE.mostInFlight()).isEqualTo(2);
  }

  @Test
  void throttlingBacksOffAndLowersConcurrency() {
    Fetcher fetcher = fetcher();
    LAKE.inject(Fault.status(503).next(3));
    read(fetcher, 1, 10);
    List<Request> log = LAKE.requests();
    LAKE.delays(Delays.CLOUD);
    LAKE.resetRequests();
    read(fetcher, 20, 10);

    assertThat(log.get(3).start().minus(log.get(2).end())).isGreaterThan(Duration.ofMillis(99));
    assertThat(counters.get(Metric.THROTTLED)).isEqualTo(3);
    assertThat(LAKE.mostInFlight()).as("32, halved three times, and regrowing").isLessThan(9);
  }

  @Test
  void aMissingFileFailsAtOnce() {
    LAKE.inject(Fault.status(404));

    assertThatThrownBy(() -> read(fetcher(), 1, 10)).hasMessageContaining("does not exist");
    assertThat(LAKE.requests()).hasSize(1);
  }

  @Test
  void aRefusalIsTriedOnceWithFreshCredentials() {
    try (CatalogGate gate = new CatalogGate(LAKE)) {
      vend(gate, Duration.ofHours(1));
      Fetcher fetcher = fetcher();
      read(fetcher, 1, 10);
      assertThat(gate.log()).isEmpty();

      LAKE.inject(Fault.status(403).next(1));
      read(fetcher, 1, 10);
      assertThat(gate.log()).containsExactly("GET /v1/t/credentials 200");

      LAKE.inject(Fault.status(403));
      LAKE.resetRequests();
      assertThatThrownBy(() -> read(fetcher, 1, 10)).hasMessageContainingAll("403", "credentials");
      assertThat(LAKE.requests()).hasSize(2);
    }
  }

  @Test
  void aRefusalDoesNotBreakAClientWithCredentialsForTwoPrefixes() {
    try (CatalogGate gate = new CatalogGate(LAKE)) {
      vend(gate, Duration.ofHours(1));
      credentials.add(StorageCredential.create("s3://other", session(Duration.ofHours(1))));
      gate.vendFor("s3", "s3://other");
      LAKE.inject(Fault.status(403).next(1));
      read(fetcher(), 1, 10);
      read(fetcher(), 1, 10);
    }
  }

  @Test
  void aRenewalThatFailsLeavesTheRefusalAndTheClient() {
    try (CatalogGate gate = new CatalogGate(LAKE)) {
      vend(gate, Duration.ofHours(1));
      gate.vendFor("gs");
      LAKE.inject(Fault.status(403).next(1));
      assertThatThrownBy(() -> read(fetcher(), 1, 10)).hasMessageContainingAll("refused", "403");
      read(fetcher(), 1, 10);
    }
  }

  @Test
  void credentialsThatExpireInMidScanAreRefreshed() throws InterruptedException {
    try (CatalogGate gate = new CatalogGate(LAKE)) {
      vend(gate, Duration.ZERO);
      gate.vend(() -> session(Duration.ofMillis(500)));
      Fetcher fetcher = fetcher();
      read(fetcher, 1, 10);
      int before = gate.log().size();
      Thread.sleep(600);
      read(fetcher, 1, 10);

      assertThat(gate.log()).hasSizeGreaterThan(before).containsOnly("GET /v1/t/credentials 200");
      assertThat(counters.get(Metric.RETRIES)).isZero();
    }
  }

  private void vend(CatalogGate gate, Duration firstLife) {
    properties.put("uri", gate.uri());
    properties.put("client.refresh-credentials-endpoint", "v1/t/credentials");
    credentials.add(StorageCredential.create("s3", session(firstLife)));
    gate.vend(() -> session(Duration.ofHours(1)));
  }

  private static Map<String, String> session(Duration life) {
    return Map.of(
        "s3.access-key-id", "vended-key",
        "s3.secret-access-key", "vended-secret",
        "s3.session-token", "vended-token",
        "s3.session-token-expires-at-ms",
            String.valueOf(System.currentTimeMillis() + life.toMillis()));
  }

  @Test
  void aSilentRequestIsSentAgainAndThenFails() {
    read(fetcher(), 1, 10);
    Fetcher fetcher = fetcher("io.request-timeout=0.4s", "io.max-retries=1");
    LAKE.inject(Fault.stall(Duration.ofSeconds(3)).next(3));

    assertThatThrownBy(() -> read(fetcher, 1, 10))
        .hasMessageContainingAll(FILE.path(), "no byte came", "io.request-timeout");
    read(fetcher, 1, 10);
    assertThat(counters.get(Metric.RETRIES)).isEqualTo(2);
  }

  @Test
  void aSlowBodyOutlivesTheDeadline() {
    read(fetcher(), 1, 10);
    LAKE.delays(new Delays(Duration.ZERO, 6 << 20, Duration.ZERO));
    read(fetcher("io.request-timeout=500ms"), 1, BYTES.length);

    assertThat(counters.get(Metric.RETRIES)).isZero();
  }

  @Test
  void aStragglerIsOvertakenByASecondRequest() {
    read(fetcher(), 40, 10);
    LAKE.inject(Fault.stall(Duration.ofSeconds(3)).next(1));
    long start = System.nanoTime();
    read(fetcher("io.hedge=on"), 20, 1000);

    assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Duration.ofSeconds(2));
    assertThat(counters.get(Metric.HEDGES)).isPositive();
  }

  @Test
  void secondRequestsStayWithinTheirBudget() {
    read(fetcher(), 40, 10);
    LAKE.inject(Fault.stall(Duration.ofSeconds(1)));
    read(fetcher("io.hedge=on"), 30, 1000);

    assertThat(counters.get(Metric.HEDGES)).isBetween(1L, 5L);
  }

  @Test
  void aRetryAndAnAwaitedRangeGoAheadOfReadAhead() {
    Fetcher fetcher = fetcher("io.concurrency=1");
    LAKE.delays(new Delays(Duration.ofMillis(100), 0, Duration.ZERO));
    LAKE.inject(Fault.cutBody().next(1));
    List<Block> blocks =
        IntStream.range(0, 3).mapToObj(i -> fetcher.fetch(FILE, i * 100L, 10)).toList();
    fetcher.await(blocks.get(2).bytes());
    fetcher.await(blocks.get(1).bytes());

    assertThat(offsets()).containsExactly(0L, 5L, 200L, 100L);
  }

  @Test
  void closingStopsBodiesUnderWay() throws InterruptedException {
    Fetcher fetcher = fetcher("io.concurrency=2");
    LAKE.delays(new Delays(Duration.ZERO, 2 << 20, Duration.ZERO));
    var range = fetcher.fetch(FILE, 0, BYTES.length).bytes();
    var whole = fetcher.fetchAll(FILE.path());
    var queued = fetcher.fetchAll(FILE.path());
    while (LAKE.requests().stream().filter(request -> request.bytes() > 300_000).count() < 2) {
      Thread.sleep(10);
    }
    fetcher.close();
    Thread.sleep(700);
    long sent = LAKE.bytes(DATA_FILE);
    Thread.sleep(300);

    assertThat(List.of(range, whole, queued)).allMatch(result -> result.isCancelled());
    assertThat(LAKE.requests()).hasSize(2);
    assertThat(LAKE.bytes(DATA_FILE)).isEqualTo(sent).isLessThan(BYTES.length);
  }

  @Test
  void readAheadKeepsToItsBudgetAndALargerPageStillArrives() {
    Settings settings = settings("io.read-ahead=2m");
    try (ReadAhead budget = new ReadAhead(CLIENTS, settings);
        RangeBuffer buffer =
            new RangeBuffer(fetcher(), FILE, budget, new RequestPlanner(settings), null)) {
      RangeBuffer.Cursor cursor = buffer.cursor(0, BYTES.length);
      buffer.plan(Map.of(cursor, List.of(new Range(0, BYTES.length))), RequestPlanner.Pace.GROWING);
      buffer.fetchAhead(budget.window());
      assertThat(budget.held()).isEqualTo(1 << 20);

      assertThat(Arrays.mismatch(cursor.slice(BYTES.length).copy(), BYTES)).isEqualTo(-1);
      assertThat(budget.held()).isLessThanOrEqualTo(1 << 20);
    }
  }

  @Test
  void anyNumberOfTasksShareATenthOfTheHeap() {
    List<ReadAhead> tasks =
        IntStream.range(0, 1000).mapToObj(i -> new ReadAhead(CLIENTS, Settings.DEFAULTS)).toList();
    long total = tasks.stream().mapToLong(task -> 2 * task.window()).sum();
    tasks.forEach(ReadAhead::close);

    // The parallel collector moves the maximum as it resizes its survivor spaces.
    assertThat(total).isPositive().isLessThan(Runtime.getRuntime().maxMemory() / 8);
  }

  @Test
  void aFileReadInOrderIsFetchedOnceAndOneBlockAhead() throws Exception {
    FetchedFile file = new FetchedFile(FILE, fetcher(), /* inOrder= */ true);
    try (InputStream header = file.newStream()) {
      assertThat(header.readNBytes(1_000)).isEqualTo(Arrays.copyOf(BYTES, 1_000));
    }
    try (InputStream rows = file.newStream()) {
      assertThat(rows.readNBytes(200_000)).isEqualTo(Arrays.copyOf(BYTES, 200_000));
      while (offsets().size() < 2) {
        Thread.sleep(10);
      }
      assertThat(offsets()).containsExactly(0L, 1L << 20);
      assertThat(rows.readAllBytes()).hasSize(BYTES.length - 200_000);
    }
    // The fifth looks for bytes beyond the recorded length.
    assertThat(offsets()).hasSize(5).startsWith(0L, 1L << 20, 3L << 20, 7L << 20);
  }

  @Test
  void stocksReadersSeeAllOfAFileWhoseLengthIsUnderstated() throws IOException {
    for (long recorded : List.of(FILE.length(), 3_000_000L)) {
      for (boolean inOrder : List.of(false, true)) {
        FetchedFile file =
            new FetchedFile(new RemoteFile(FILE.path(), recorded), fetcher(), inOrder);
        try (SeekableInputStream first = file.newStream();
            InputStream second = file.newStream()) {
          assertThat(first.readNBytes(200_000)).isEqualTo(Arrays.copyOf(BYTES, 200_000));
          first.seek(2_500_000);
          assertThat(
                  Arrays.mismatch(
                      first.readAllBytes(), Arrays.copyOfRange(BYTES, 2_500_000, BYTES.length)))
              .isEqualTo(-1);
          assertThat(Arrays.mismatch(second.readAllBytes(), BYTES)).isEqualTo(-1);
        }
      }
    }
  }
}

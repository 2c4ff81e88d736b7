package io.icebergfast.spark;

import static io.icebergfast.Format.LAKE;
import static io.icebergfast.testkit.Kind.CATALOG;
import static io.icebergfast.testkit.Kind.DATA_FILE;
import static io.icebergfast.testkit.Kind.DELETE_FILE;
import static io.icebergfast.testkit.Kind.MANIFEST;
import static io.icebergfast.testkit.Kind.MANIFEST_LIST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.icebergfast.Format;
import io.icebergfast.testkit.CatalogGate;
import io.icebergfast.testkit.Delays;
import io.icebergfast.testkit.Fault;
import io.icebergfast.testkit.Request;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Queries through {@link FastCatalog} under faults. A local master gives a task one attempt. */
@Timeout(60)
class FaultsTest {
  private static final List<Long> LIVE =
      LongStream.range(0, 300).filter(id -> id % 7 > 0).boxed().toList();
  private static final CatalogGate GATE = new CatalogGate(LAKE);
  private static final SparkSession SPARK = Format.newSession();

  @BeforeAll
  static void writeTable() {
    SparkSession stock = Format.spark();
    stock.sql(
        "CREATE TABLE lake.format.faults (id BIGINT) USING iceberg TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')");
    List<String> formats = List.of("parquet", "orc", "avro");
    for (int i = 0; i < formats.size(); i++) {
      stock.sql(
          "ALTER TABLE lake.format.faults SET TBLPROPERTIES ('write.format.default' = '%s')"
              .formatted(formats.get(i)));
      stock.sql(
          "INSERT INTO lake.format.faults SELECT id FROM range(%d, %d, 1, 3)"
              .formatted(100 * i, 100 * i + 100));
    }
    stock.sql("DELETE FROM lake.format.faults WHERE id % 7 = 0");
    LAKE.sparkSettings("faulty").forEach(SPARK.conf()::set);
    SPARK.conf().set("spark.sql.catalog.faulty", FastCatalog.class.getName());
    SPARK.conf().set("spark.sql.catalog.faulty.uri", GATE.uri());
    // ORC and Avro files are decoded by stock, but fetched by us.
    SPARK.conf().set("spark.icebergfast.fallback", "allow");
    SPARK.conf().set("spark.icebergfast.io.hedge", "true");
  }

  @BeforeEach
  @AfterEach
  void reset() {
    LAKE.clearFaults();
    LAKE.delays(Delays.NONE);
    LAKE.resetRequests();
  }

  @AfterAll
  static void closeGate() {
    GATE.close();
  }

  private static Dataset<Row> cold() {
    FastRuntime.get().cache().clear();
    SparkSession.setActiveSession(SPARK);
    return SPARK.read().format("iceberg-fast").load("faulty.format.faults");
  }

  private static Fault onStorage(Fault fault) {
    return fault.on(DATA_FILE, DELETE_FILE, MANIFEST, MANIFEST_LIST);
  }

  @Test
  void rowsAreRightWhenATenthOfBodiesAreCut() {
    LAKE.inject(onStorage(Fault.cutBody()).share(0.1, 1));
    for (int run = 0; run < 2; run++) {
      assertThat(Format.ids(cold())).isEqualTo(LIVE);
    }

    assertThat(Format.isFast(cold())).isTrue();
    assertThat(LAKE.requests())
        .as("bodies that were resumed")
        .anyMatch(request -> request.offset() > 0);
  }

  @Test
  void rowsAreRightWhenAFifthOfRequestsAreThrottled() {
    LAKE.inject(onStorage(Fault.status(503)).share(0.2, 1));

    assertThat(Format.ids(cold())).isEqualTo(LIVE);
    assertThat(LAKE.requests()).extracting(Request::status).contains(503);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void rowsAreRightWhenHalfOfTheCatalogsAnswersAre429(boolean retryAfter) {
    Fault refusal = retryAfter ? Fault.status(429, Duration.ofSeconds(1)) : Fault.status(429);
    LAKE.inject(refusal.on(CATALOG).share(0.5, 1));
    do {
      assertThat(Format.ids(cold())).isEqualTo(LIVE);
    } while (LAKE.requests(CATALOG).stream().noneMatch(request -> request.status() == 429));
  }

  @Test
  void rowsAreRightWhenTheCatalogRefusesConnectionsForThreeSeconds() {
    long start = System.nanoTime();
    Future<?> reopened = GATE.refuseConnections(Duration.ofSeconds(3));

    assertThat(Format.ids(cold())).isEqualTo(LIVE);
    assertThat(reopened).isDone();
    assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofSeconds(3));
  }

  @Test
  void aCancelledQueryStopsWaitingAndSendsNothingMore() throws InterruptedException {
    Dataset<Row> query = cold();
    LAKE.inject(Fault.status(503).on(DATA_FILE));
    CompletableFuture<?> running =
        CompletableFuture.runAsync(
            () -> {
              // Spark does not interrupt the tasks of such a group.
              SPARK.sparkContext().setJobGroup("cancelled", "", false);
              query.collectAsList();
            },
            work -> new Thread(work).start());
    while (LAKE.requests(DATA_FILE).size() < 2 && !running.isDone()) {
      Thread.sleep(10);
    }
    SPARK.sparkContext().cancelJobGroup("cancelled");
    assertThatThrownBy(running::join).hasMessageContaining("cancelled");
    Thread.sleep(700);
    LAKE.resetRequests();
    Thread.sleep(1000);

    assertThat(LAKE.requests(DATA_FILE)).isEmpty();
  }
}

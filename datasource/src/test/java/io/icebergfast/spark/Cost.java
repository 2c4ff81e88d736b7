package io.icebergfast.spark;

import static io.icebergfast.testkit.Kind.DATA_FILE;
import static io.icebergfast.testkit.Kind.MANIFEST;
import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.Format;
import io.icebergfast.testkit.Kind;
import io.icebergfast.testkit.Lake;
import io.icebergfast.testkit.Request;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** The rows of a query, and what the lake saw of it. */
record Cost(List<String> rows, List<Request> log, Map<Kind, Integer> mostInFlight) {
  /** Runs a query with nothing cached. */
  static Cost cold(Dataset<Row> query) {
    FastRuntime.get().cache().clear();
    return of(query);
  }

  static Cost of(Dataset<Row> query) {
    Lake lake = Format.LAKE;
    awaitQuiet();
    lake.resetRequests();
    List<String> rows = Format.text(query);
    awaitQuiet();
    return new Cost(
        rows,
        lake.requests(),
        Map.of(DATA_FILE, lake.mostInFlight(DATA_FILE), MANIFEST, lake.mostInFlight(MANIFEST)));
  }

  /** A query can end while requests that it turned out not to need are under way. */
  private static void awaitQuiet() {
    long deadline = System.nanoTime() + Duration.ofSeconds(30).toNanos();
    while (Thread.getAllStackTraces().values().stream()
        .flatMap(Arrays::stream)
        .anyMatch(frame -> frame.getClassName().equals("io.icebergfast.io.RequestScheduler"))) {
      assertThat(System.nanoTime()).as("requests end soon after their query").isLessThan(deadline);
      LockSupport.parkNanos(Duration.ofMillis(5).toNanos());
    }
  }

  List<Request> requests(Kind kind) {
    return log.stream().filter(request -> request.kind() == kind).toList();
  }

  long bytes(Kind kind) {
    return requests(kind).stream().mapToLong(Request::bytes).sum();
  }

  long files(Kind kind) {
    return requests(kind).stream().map(Request::path).distinct().count();
  }
}

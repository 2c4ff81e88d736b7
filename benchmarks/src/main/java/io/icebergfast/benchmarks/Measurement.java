package io.icebergfast.benchmarks;

import io.icebergfast.testkit.Kind;
import io.icebergfast.testkit.Request;
import java.io.Serializable;
import java.util.List;

/**
 * What one run cost, and a checksum of its rows that ignores their order.
 *
 * @param sparkScans the scans in the final plan that Spark ran, and not Comet
 */
record Measurement(
    double seconds, long requests, long bytes, long allocatedBytes, long checksum, int sparkScans)
    implements Serializable {
  Measurement plus(Measurement other) {
    return new Measurement(
        seconds + other.seconds,
        requests + other.requests,
        bytes + other.bytes,
        allocatedBytes + other.allocatedBytes,
        checksum + other.checksum,
        sparkScans + other.sparkScans);
  }

  Measurement withChecksum(long other) {
    return new Measurement(seconds, requests, bytes, allocatedBytes, other, sparkScans);
  }

  /** Adds what the lake saw. Scan reports are left out, since no query waits for them. */
  Measurement withTraffic(List<Request> log) {
    List<Request> awaited =
        log.stream().filter(request -> request.kind() != Kind.SCAN_REPORT).toList();
    return new Measurement(
        seconds,
        awaited.size(),
        awaited.stream().mapToLong(Request::bytes).sum(),
        allocatedBytes,
        checksum,
        sparkScans);
  }
}

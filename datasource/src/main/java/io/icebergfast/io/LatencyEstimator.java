package io.icebergfast.io;

import java.time.Duration;

/** How long one storage takes to answer: a running median, scaled by the size of the request. */
final class LatencyEstimator {
  // A round trip costs about as much as this many bytes of transfer.
  private static final double ROUND_TRIP_BYTES = 1.5 * (1 << 20);
  // Less than this is as likely a collection or a busy core here as a slow server there.
  private static final long LEAST_STRAGGLE = Duration.ofMillis(100).toNanos();
  private static final int TIMES_THE_MEDIAN = 3;
  private static final double STEP = 1.125;

  // The first request builds the client, which takes about a second.
  private double median = (double) Duration.ofSeconds(1).toNanos();
  private boolean settled;

  synchronized void observe(long nanos, int bytes) {
    double sample = nanos / roundTrips(bytes);
    // It falls freely while each answer is the fastest yet. After that no outlier moves it far.
    settled |= sample > median;
    median = !settled ? sample : sample > median ? median * STEP : median / STEP;
  }

  /** The nanoseconds after which a request of this size is a straggler. */
  synchronized long straggling(int bytes) {
    return Math.max(LEAST_STRAGGLE, (long) (TIMES_THE_MEDIAN * median * roundTrips(bytes)));
  }

  private static double roundTrips(int bytes) {
    return 1 + bytes / ROUND_TRIP_BYTES;
  }
}

package io.icebergfast.io;

import java.util.concurrent.ThreadLocalRandom;

/** Exponential back-off with full jitter. */
public record Backoff(long firstMillis, long longestMillis) {
  /** The wait after this many failures, counted from one. */
  public long millis(int failures) {
    return ThreadLocalRandom.current()
        .nextLong(Math.min(longestMillis, firstMillis << Math.min(failures - 1, 16)) + 1);
  }
}

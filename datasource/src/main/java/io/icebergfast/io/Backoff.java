package io.icebergfast.io;

import java.util.concurrent.ThreadLocalRandom;

/**
 * Waits between retries: a random time under a ceiling that doubles from the first to the longest.
 */
public record Backoff(long firstMillis, long longestMillis) {
  /** The wait after this many failures, counted from one. */
  public long millis(int failures) {
    return ThreadLocalRandom.current()
        .nextLong(Math.min(longestMillis, firstMillis << Math.min(failures - 1, 16)) + 1);
  }
}

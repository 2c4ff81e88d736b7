package io.icebergfast.io;

import java.util.concurrent.ThreadLocalRandom;

/** Exponential back-off. A wait is random, from {@code leastShare} of its ceiling to all of it. */
public record Backoff(long firstMillis, long longestMillis, double leastShare) {
  /** The wait after this many failures, counted from one. */
  public long millis(int failures) {
    long ceiling = Math.min(longestMillis, firstMillis << Math.min(failures - 1, 16));
    return ThreadLocalRandom.current().nextLong((long) (ceiling * leastShare), ceiling + 1);
  }
}

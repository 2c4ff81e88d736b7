package io.icebergfast.extensions.property;

import io.icebergfast.extensions.Sessions;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/**
 * Each seed is one table and its queries. {@code -Dseed=N} replays one, and {@code -Dminutes=N}
 * runs for that long, from that seed or else from a random one.
 */
class RandomTablesTest {
  // Not every run of this length meets the rarest skips. This one does.
  static final int FIRST_SEED = 28;
  static final int TABLES = 36;

  @Test
  void everyQueryReturnsWhatItDoesOverTheSameRowsInMemory() {
    PropertyRun run = new PropertyRun(Sessions.fresh(), () -> {});
    Long chosen = Long.getLong("seed");
    String minutes = System.getProperty("minutes");
    if (minutes != null) {
      long first = chosen != null ? chosen : new SplittableRandom().nextInt(1 << 30);
      System.out.println("From seed " + first);
      long end = System.nanoTime() + (long) (Double.parseDouble(minutes) * 60e9);
      run.check(LongStream.iterate(first, seed -> System.nanoTime() - end < 0, seed -> seed + 1));
    } else if (chosen != null) {
      run.check(LongStream.of(chosen));
    } else {
      run.check(LongStream.range(FIRST_SEED, FIRST_SEED + TABLES)).assertTelling();
    }
  }
}

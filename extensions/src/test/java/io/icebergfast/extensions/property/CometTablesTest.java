package io.icebergfast.extensions.property;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.extensions.Sessions;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Random tables and queries, with Comet's operators above our scan. */
@Tag("comet")
final class CometTablesTest {
  private static final int TABLES = Integer.getInteger("tables", 16);

  @Test
  void everyQueryReturnsWhatItDoesOverTheSameRowsInMemory() {
    long first = Long.getLong("seed", RandomTablesTest.FIRST_SEED);
    Totals totals =
        new PropertyRun(Sessions.fresh(), () -> {}).check(LongStream.range(first, first + TABLES));
    assertThat(totals.reached(Feature.UNDER_COMET)).isGreaterThan(2 * TABLES);
  }
}

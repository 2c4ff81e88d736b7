package io.icebergfast.io;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.config.Settings;
import io.icebergfast.io.RequestPlanner.Pace;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

final class RequestPlannerTest {
  private static final long MIB = 1 << 20;
  private static final RequestPlanner PLANNER = new RequestPlanner(Settings.DEFAULTS);

  private static List<Range> plan(List<List<Range>> columns, long window, Pace pace) {
    return PLANNER.plan(columns, new TreeMap<>(), window, pace).stream()
        .map(RequestPlanner.Planned::range)
        .toList();
  }

  private static List<Long> mebibytes(long column, long window, Pace pace) {
    return plan(List.of(List.of(new Range(0, column * MIB))), window * MIB, pace).stream()
        .map(range -> range.length() / MIB)
        .toList();
  }

  @Test
  void requestsAreSmallOnlyWhileTheReaderWaitsForThem() {
    assertThat(mebibytes(48, 128, Pace.PARALLEL)).hasSize(16).containsOnly(3L);
    assertThat(mebibytes(48, 128, Pace.GROWING)).containsExactly(6L, 18L, 24L);
    assertThat(mebibytes(48, 128, Pace.LARGE)).containsExactly(24L, 24L);
    assertThat(mebibytes(3, 128, Pace.GROWING)).containsExactly(3L);
  }

  @Test
  void aRowGroupLargerThanTheWindowComesInHalvesOfIt() {
    assertThat(mebibytes(1000, 16, Pace.FEWEST)).hasSize(125).containsOnly(8L);
  }

  @ParameterizedTest
  @EnumSource(Pace.class)
  void columnsThatAreReadSideBySideShareTheWindow(Pace pace) {
    List<List<Range>> columns =
        LongStream.range(0, 8)
            .mapToObj(i -> List.of(new Range(i * 100 * MIB, (i + 1) * 100 * MIB)))
            .toList();
    assertThat(plan(columns, 16 * MIB, pace)).allMatch(request -> request.length() <= MIB);
  }

  @ParameterizedTest
  @EnumSource(Pace.class)
  void everyWantedByteIsRequestedOnce(Pace pace) {
    Random random = new Random(1);
    for (int round = 0; round < 200; round++) {
      List<List<Range>> columns = new ArrayList<>();
      long end = 0;
      for (int column = random.nextInt(6); column >= 0; column--) {
        columns.add(new ArrayList<>());
        for (int range = random.nextInt(4); range >= 0; range--) {
          long start = end + (1L << random.nextInt(22)) - 1;
          end = start + 1 + random.nextInt(1 << random.nextInt(27));
          columns.get(columns.size() - 1).add(new Range(start, end));
        }
      }
      List<Range> requests = plan(columns, (long) random.nextInt(200) * MIB, pace);
      assertThat(requests)
          .allMatch(request -> request.length() > 0 && request.length() <= 32 * MIB);
      for (Range wanted : columns.stream().flatMap(List::stream).toList()) {
        assertThat(
                requests.stream()
                    .mapToLong(
                        request ->
                            Math.max(
                                0,
                                Math.min(request.end(), wanted.end())
                                    - Math.max(request.start(), wanted.start())))
                    .sum())
            .isEqualTo(wanted.length());
      }
    }
  }
}

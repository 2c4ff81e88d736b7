package io.icebergfast.plan;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.predicate.Condition;
import io.icebergfast.pushdown.TopN;
import java.util.BitSet;
import java.util.List;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

class TopNThresholdTest {
  private static final TopN.SortColumn ASCENDING =
      new TopN.SortColumn(1, Types.LongType.get(), false, false);
  private final BitSet kept = new BitSet();

  private TopNThreshold firstTwoOf(boolean complete, long... values) {
    TopNThreshold threshold = new TopNThreshold(new TopN(List.of(ASCENDING), complete, 2));
    for (int row = 0; row < values.length; row++) {
      threshold.add(new Object[] {values[row]}, 1, kept, row);
    }
    threshold.settle();
    return threshold;
  }

  @Test
  void admitsEverythingUntilItHasEnoughRows() {
    TopNThreshold threshold = firstTwoOf(true, 5);
    assertThat(threshold.admits(Long.MAX_VALUE)).isTrue();
    assertThat(threshold.condition()).isEqualTo(Condition.TRUE);
  }

  @Test
  void keepsTheBestRowsAndAdmitsOnlyBetterOnes() {
    TopNThreshold threshold = firstTwoOf(true, 9, 3, 7, 5);
    assertThat(kept.stream()).containsExactly(1, 3);
    assertThat(threshold.admits(4L)).isTrue();
    assertThat(threshold.admits(5L)).isFalse();
    assertThat(threshold.admits(null)).isFalse();
    assertThat(threshold.admits(TopN.Unbounded.FIRST)).isTrue();
  }

  @Test
  void keepsTiesWhereTheOrderGoesOn() {
    TopNThreshold threshold = firstTwoOf(false, 5, 3, 5, 6);
    assertThat(kept.stream()).containsExactly(0, 1, 2);
    assertThat(threshold.admits(5L)).isTrue();
    assertThat(threshold.admits(6L)).isFalse();
  }
}

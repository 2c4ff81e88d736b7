package io.icebergfast.read;

import io.icebergfast.plan.TopNThreshold;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.pushdown.TopN;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Hands out a row group's pages for a top-N in growing rounds, best bound first. */
final class TopNPageOrder {
  // A round costs a round trip, in which this many pages arrive side by side.
  private static final int GROWTH = 32;

  private record Page(int fromRow, int toRow, @Nullable Object best) {}

  private final TopNThreshold threshold;
  private final Deque<Page> pages = new ArrayDeque<>();
  private long roundRows;

  /** Takes the first sort column's bounds in each page, and the rows at which the pages start. */
  TopNPageOrder(TopNThreshold threshold, Bounds bounds, int[] firstRows) {
    TopN.SortColumn first = threshold.order().first();
    this.threshold = threshold;
    this.roundRows = threshold.order().rows();
    IntStream.range(0, firstRows.length - 1)
        .mapToObj(page -> new Page(firstRows[page], firstRows[page + 1], first.best(bounds, page)))
        .sorted((left, right) -> first.compare(left.best, right.best))
        .forEach(pages::add);
  }

  /** The candidates to read next; none once no other can beat the threshold. */
  BitSet nextRound(BitSet candidates) {
    threshold.settle();
    BitSet round = new BitSet();
    long rows = 0;
    while (rows < roundRows && !pages.isEmpty() && threshold.admits(pages.element().best)) {
      Page page = pages.remove();
      round.set(page.fromRow, page.toRow);
      rows += candidates.get(page.fromRow, page.toRow).cardinality();
    }
    round.and(candidates);
    roundRows = GROWTH * (long) Math.max(round.cardinality(), 1);
    return round;
  }
}

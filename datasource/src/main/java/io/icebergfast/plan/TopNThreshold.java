package io.icebergfast.plan;

import io.icebergfast.predicate.Condition;
import io.icebergfast.pushdown.TopN;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The best rows seen so far, and so the threshold that another must beat. Entries pile up and are
 * cut back now and then, which is cheaper than a heap.
 */
public final class TopNThreshold {
  /** {@code rows} rows that are at least this good; their bit is cleared once they drop out. */
  private record Entry(@Nullable Object[] ranks, long rows, BitSet owner, int bit) {}

  private final TopN order;
  private final List<Entry> entries = new ArrayList<>();
  private long rows;
  private boolean settled = true;
  private @Nullable Object @Nullable [] threshold;
  private Condition condition = Condition.TRUE;

  public TopNThreshold(TopN order) {
    this.order = order;
  }

  public TopN order() {
    return order;
  }

  public void add(@Nullable Object[] ranks, long count, BitSet owner, int bit) {
    owner.set(bit);
    entries.add(new Entry(ranks, count, owner, bit));
    rows += count;
    settled = false;
    if (entries.size() >= 2L * order.rows() + 64) {
      settle();
    }
  }

  /** Raises the threshold as far as the entries allow. */
  public void settle() {
    if (settled || rows < order.rows()) {
      return;
    }
    entries.sort((left, right) -> order.compare(left.ranks, right.ranks));
    int kept = 0;
    for (rows = 0; rows < order.rows(); kept++) {
      rows += entries.get(kept).rows;
    }
    @Nullable Object[] last = entries.get(kept - 1).ranks;
    List<Entry> dropped = entries.subList(kept, entries.size());
    for (Entry entry : dropped) {
      // A tie may yet come first by the sort expressions that are not known here.
      if (order.complete() || order.compare(entry.ranks, last) > 0) {
        entry.owner.clear(entry.bit);
      }
    }
    dropped.clear();
    threshold = last;
    condition = order.beating(last);
    settled = true;
  }

  /**
   * The rows that can still be among the first. It is the same object until the threshold moves.
   */
  public Condition condition() {
    return condition;
  }

  /** Whether a row whose first column ranks no better than this can be among the first. */
  public boolean admits(@Nullable Object best) {
    int side = threshold == null ? -1 : order.first().compare(best, threshold[0]);
    return side < 0 || (side == 0 && (!order.complete() || order.columns().size() > 1));
  }
}

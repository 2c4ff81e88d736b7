package io.icebergfast.predicate;

import static java.util.Objects.requireNonNull;

import io.icebergfast.vector.LongVector;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** Turns a predicate on a function into one on its column, by bisecting the column's range. */
public final class FunctionInverter {
  private FunctionInverter() {}

  /** A leaf without a function that keeps at least the same rows within the bounds. */
  public static Condition of(Condition.Leaf leaf, Bounds bounds, int probes) {
    if (!requireNonNull(leaf.function()).keepsOrder()
        || !bounds.has(0, Bounds.BOUNDED)
        || !(bounds.lower() instanceof LongVector)) {
      return Condition.TRUE;
    }
    List<long[]> missed = new ArrayList<>();
    // Breadth first, so that what the probes leave undecided is narrow.
    Deque<long[]> open =
        new ArrayDeque<>(
            List.of(new long[] {bounds.lower().getLong(0), bounds.upper().getLong(0)}));
    for (int probe = 0; probe < probes && !open.isEmpty(); probe++) {
      long[] range = open.remove();
      byte verdict = leaf.evaluate(range[0], range[1]);
      if (verdict == Verdict.NONE) {
        missed.add(range);
      } else if (verdict == Verdict.SOME && range[0] < range[1]) {
        long middle = (range[0] >> 1) + (range[1] >> 1) + (range[0] & range[1] & 1);
        open.add(new long[] {range[0], middle});
        open.add(new long[] {middle + 1, range[1]});
      }
    }
    return new Condition.Leaf(
        leaf.fieldId(),
        ValueSet.ofRanges(missed).complement(),
        leaf.evaluate(null, null) != Verdict.NONE);
  }
}

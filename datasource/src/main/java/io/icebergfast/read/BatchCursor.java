package io.icebergfast.read;

import io.icebergfast.parquet.LeafReader;
import io.icebergfast.vector.Rows;
import java.util.BitSet;
import java.util.Set;

/** Cuts a set of rows into batches, and keeps the leaf readers in step with it. */
final class BatchCursor {
  private final BitSet candidates;
  private final int batchSize;
  private final LeafReader[] leaves;
  private final boolean[] tested;
  private int next;
  private int runEnd;

  /**
   * A batch stays within one piece of each {@code tested} leaf, so that those can be read twice.
   */
  BatchCursor(BitSet candidates, int batchSize, Set<LeafReader> leaves, Set<LeafReader> tested) {
    this.candidates = candidates;
    this.batchSize = batchSize;
    this.leaves = leaves.toArray(LeafReader[]::new);
    this.tested = new boolean[this.leaves.length];
    for (int i = 0; i < this.tested.length; i++) {
      this.tested[i] = tested.contains(this.leaves[i]);
    }
  }

  /** The row up to which batches have been handed out. */
  int position() {
    return next;
  }

  /** Fills in the next batch, or returns false at the end. */
  boolean next(Rows rows) {
    rows.clear();
    if (!findRun()) {
      return false;
    }
    int end = Integer.MAX_VALUE;
    for (int i = 0; i < leaves.length; i++) {
      int pieceEnd = leaves[i].advanceTo(next);
      end = tested[i] ? Math.min(end, pieceEnd) : end;
    }
    do {
      int to = (int) Math.min(Math.min(runEnd, end), (long) next + batchSize - rows.count());
      rows.addRange(next, to);
      next = to;
    } while (rows.count() < batchSize && findRun() && next < end);
    return true;
  }

  private boolean findRun() {
    if (next < runEnd) {
      return true;
    }
    int start = candidates.nextSetBit(next);
    if (start >= 0) {
      next = start;
      runEnd = candidates.nextClearBit(start);
    }
    return start >= 0;
  }
}

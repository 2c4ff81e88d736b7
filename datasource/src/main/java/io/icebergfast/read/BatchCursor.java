package io.icebergfast.read;

import io.icebergfast.parquet.LeafReader;
import io.icebergfast.vector.Rows;
import java.util.BitSet;
import java.util.Set;

/** Cuts a set of rows into batches, and keeps the leaf readers in step with it. */
final class BatchCursor {
  // Strings from two pages have to be copied, so a batch ends with their page. With more such
  // columns than this, that would make batches too short.
  private static final int MOST_BOUNDING_STRINGS = 8;

  private final BitSet candidates;
  private final int batchSize;
  private final LeafReader[] leaves;
  private final boolean[] bounding;
  private int next;
  private int runEnd;

  /**
   * A batch stays within one piece of each {@code tested} leaf, so that those can be read twice.
   */
  BatchCursor(BitSet candidates, int batchSize, Set<LeafReader> leaves, Set<LeafReader> tested) {
    this.candidates = candidates;
    this.batchSize = batchSize;
    this.leaves = leaves.toArray(LeafReader[]::new);
    this.bounding = new boolean[this.leaves.length];
    boolean fewStrings =
        leaves.stream().filter(LeafReader::holdsBytes).count() <= MOST_BOUNDING_STRINGS;
    for (int i = 0; i < this.bounding.length; i++) {
      this.bounding[i] =
          tested.contains(this.leaves[i]) || (fewStrings && this.leaves[i].holdsBytes());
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
      end = bounding[i] ? Math.min(end, pieceEnd) : end;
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

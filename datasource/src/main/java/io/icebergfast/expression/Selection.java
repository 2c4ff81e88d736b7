package io.icebergfast.expression;

import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.Vector;

/** Picks rows of a batch. The result is valid until the next call. */
public final class Selection {
  private int[] positions = {};
  private int[] slots = {};

  /** Returns the array in which to list the chosen rows, in order, before {@link #of}. */
  int[] positions(int capacity) {
    if (positions.length < capacity) {
      positions = new int[Vector.grown(positions.length, capacity)];
      slots = new int[positions.length];
    }
    return positions;
  }

  Batch of(Batch batch, int count) {
    int[] rows = batch.rows();
    if (count == batch.size()) {
      return batch;
    }
    for (int i = 0; rows != null && i < count; i++) {
      slots[i] = rows[positions[i]];
    }
    return new Batch(batch.columns(), rows == null ? positions : slots, count);
  }

  public Batch range(Batch batch, int from, int to) {
    int[] chosen = positions(to - from);
    for (int i = 0; to - from < batch.size() && i < to - from; i++) {
      chosen[i] = from + i;
    }
    return of(batch, to - from);
  }

  /** The rows for which a condition is true. */
  public Batch where(Batch batch, VectorExpression condition) {
    LongVector verdicts = condition.evaluateLongs(batch);
    long[] flags = verdicts.values();
    int[] chosen = positions(batch.size());
    int count = 0;
    for (int row = 0; row < batch.size(); row++) {
      chosen[count] = row;
      count += verdicts.isNullAt(row) ? 0 : (int) flags[row];
    }
    return of(batch, count);
  }
}

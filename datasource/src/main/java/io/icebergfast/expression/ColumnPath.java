package io.icebergfast.expression;

import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.RepeatedVector;
import io.icebergfast.vector.StructVector;
import io.icebergfast.vector.Vector;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A column, or a value inside it that is reached through struct fields and map keys. Of a nested
 * value it gives only the nulls.
 */
public final class ColumnPath extends VectorExpression {
  private static final int MISSING = -1;

  /** The child to go to. For a map, {@code isKey} tests its keys as the only column of a batch. */
  public record Step(int child, @Nullable VectorExpression isKey) {}

  private final int ordinal;
  private final List<Step> steps;
  private int[] slots = {};

  public ColumnPath(int ordinal, List<Step> steps) {
    this.ordinal = ordinal;
    this.steps = steps;
  }

  @Override
  FlatVector compute(Batch batch) {
    Vector vector = batch.columns()[ordinal];
    int next = 0;
    while (next < steps.size() && vector instanceof StructVector && !vector.hasNull()) {
      vector = vector.getChild(steps.get(next++).child);
    }
    int[] rows = batch.rows();
    if (!(vector instanceof FlatVector flat)) {
      return descend(vector, steps.subList(next, steps.size()), batch);
    } else if (rows == null) {
      return flat;
    }
    FlatVector result = emptyVector(flat instanceof BytesVector);
    result.select(flat, rows, batch.size());
    return result;
  }

  private FlatVector descend(Vector top, List<Step> rest, Batch batch) {
    int count = batch.size();
    slots = slots.length < 2 * count ? new int[2 * count] : slots;
    for (int row = 0; row < count; row++) {
      slots[row] = batch.slot(row);
    }
    Vector vector = top;
    for (Step step : rest) {
      dropNulls(vector, count);
      if (step.isKey != null) {
        findKey((RepeatedVector) vector, step.isKey, count);
      }
      vector = vector.getChild(step.child);
    }
    FlatVector result = emptyVector(vector instanceof BytesVector);
    if (vector instanceof FlatVector flat && flat.size() > 0) {
      System.arraycopy(slots, 0, slots, count, count);
      for (int row = 0; row < count; row++) {
        slots[row] = Math.max(0, slots[row]);
      }
      result.select(flat, slots, count);
      System.arraycopy(slots, count, slots, 0, count);
    } else {
      dropNulls(vector, count);
      result.fill(null, count);
    }
    for (int row = 0; row < count; row++) {
      if (slots[row] == MISSING) {
        result.setNull(row);
      }
    }
    return result;
  }

  private void dropNulls(Vector vector, int count) {
    for (int row = vector.hasNull() ? 0 : count; row < count; row++) {
      slots[row] = slots[row] == MISSING || vector.isNullAt(slots[row]) ? MISSING : slots[row];
    }
  }

  /** Moves each slot from a map to its first entry with the key. */
  private void findKey(RepeatedVector maps, VectorExpression isKey, int count) {
    Vector keys = maps.getChild(0);
    if (keys.size() == 0) {
      Arrays.fill(slots, MISSING);
      return;
    }
    long[] matches = isKey.evaluateLongs(Batch.of(keys)).values();
    int[] offsets = maps.offsets();
    for (int row = 0; row < count; row++) {
      if (slots[row] != MISSING) {
        int entry = offsets[slots[row]];
        int end = offsets[slots[row] + 1];
        while (entry < end && matches[entry] == 0) {
          entry++;
        }
        slots[row] = entry < end ? entry : MISSING;
      }
    }
  }
}

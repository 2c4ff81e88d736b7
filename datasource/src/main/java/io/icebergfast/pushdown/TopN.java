package io.icebergfast.pushdown;

import io.icebergfast.predicate.Bounds;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.ValueSet;
import io.icebergfast.vector.OrderedValues;
import java.io.Serializable;
import java.util.List;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/**
 * Only the first {@code rows} in an order matter.
 *
 * @param complete whether the keys are the whole order, so that any of several tied rows will do
 */
public record TopN(List<Key> keys, boolean complete, int rows) implements Serializable {
  /** Above this, keeping the leaders costs more than a threshold is likely to save. */
  public static final int MOST_ROWS = 50_000;

  /** Where a bound that is unknown ranks. */
  public enum Unbounded {
    FIRST,
    LAST
  }

  /** A sort column. Its ranks are its keys, null, and {@link Unbounded}. */
  public record Key(int fieldId, Type type, boolean descending, boolean nullsFirst)
      implements Serializable {
    /** Negative if the left comes first. */
    public int compare(@Nullable Object left, @Nullable Object right) {
      int byTier = Integer.compare(tier(left), tier(right));
      if (byTier != 0 || left == null || right == null || left instanceof Unbounded) {
        return byTier;
      }
      boolean zeros =
          OrderedValues.isFloating(type)
              && OrderedValues.toDouble((long) left) == OrderedValues.toDouble((long) right);
      return zeros
          ? 0
          : descending ? OrderedValues.compare(right, left) : OrderedValues.compare(left, right);
    }

    private int tier(@Nullable Object rank) {
      return rank == null
          ? (nullsFirst ? -1 : 1)
          : rank == Unbounded.FIRST ? -2 : rank == Unbounded.LAST ? 2 : 0;
    }

    /** A rank that no row within the bounds comes before. */
    public @Nullable Object best(@Nullable Bounds bounds, int row) {
      return edge(bounds, row, descending, nullsFirst, Unbounded.FIRST);
    }

    public @Nullable Object worst(@Nullable Bounds bounds, int row) {
      return edge(bounds, row, !descending, !nullsFirst, Unbounded.LAST);
    }

    private static @Nullable Object edge(
        @Nullable Bounds bounds, int row, boolean upper, boolean nullsOutside, Unbounded unknown) {
      if (bounds == null) {
        return unknown;
      } else if (bounds.has(row, Bounds.ONLY_NULLS)
          || (nullsOutside && !bounds.has(row, Bounds.NO_NULLS))) {
        return null;
      } else if (bounds.has(row, Bounds.NO_VALUES) || (upper && !bounds.has(row, Bounds.NO_NANS))) {
        return OrderedValues.NAN;
      }
      return bounds.has(row, upper ? Bounds.HAS_UPPER : Bounds.HAS_LOWER)
          ? (upper ? bounds.upper() : bounds.lower()).valueAt(row)
          : unknown;
    }

    private Condition before(@Nullable Object key) {
      if (key == null) {
        return nullsFirst ? Condition.FALSE : new Condition.Leaf(fieldId, ValueSet.ALL, false);
      }
      return new Condition.Leaf(
          fieldId,
          descending ? ValueSet.above(type, key) : ValueSet.atLeast(type, key).complement(),
          nullsFirst);
    }

    private Condition at(@Nullable Object key) {
      return new Condition.Leaf(
          fieldId, key == null ? ValueSet.NONE : ValueSet.anyOf(type, List.of(key)), key == null);
    }
  }

  public Key first() {
    return keys.get(0);
  }

  public int compare(@Nullable Object[] left, @Nullable Object[] right) {
    int order = 0;
    for (int i = 0; order == 0 && i < keys.size(); i++) {
      order = keys.get(i).compare(left[i], right[i]);
    }
    return order;
  }

  /** The rows that can still win once enough rows are as good as a threshold. */
  public Condition beating(@Nullable Object[] threshold) {
    Condition rest = complete ? Condition.FALSE : Condition.TRUE;
    for (int i = keys.size() - 1; i >= 0; i--) {
      rest =
          Condition.or(
              List.of(
                  keys.get(i).before(threshold[i]),
                  Condition.and(List.of(keys.get(i).at(threshold[i]), rest))));
    }
    return rest;
  }
}

package io.icebergfast.pushdown;

import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.ValueSet;
import io.icebergfast.vector.OrderedValues;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Only the first {@code rows} in an order matter.
 *
 * @param complete whether the columns are the whole order, so that any of several tied rows will do
 */
public record TopN(List<SortColumn> columns, boolean complete, int rows) implements Serializable {
  // Above this, tracking the best rows costs more than a threshold is likely to save.
  private static final int MAX_ROWS = 50_000;

  /** Where a bound that is unknown ranks. */
  public enum Unbounded {
    FIRST,
    LAST
  }

  /** A column of the order. It ranks its {@link OrderedValues}, null, and {@link Unbounded}. */
  public record SortColumn(int fieldId, Type type, boolean descending, boolean nullsFirst)
      implements Serializable {
    public static @Nullable SortColumn of(
        @Nullable NestedField column, boolean descending, boolean nullsFirst) {
      return column == null
          ? null
          : new SortColumn(column.fieldId(), column.type(), descending, nullsFirst);
    }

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

    private Condition before(@Nullable Object value) {
      if (value == null) {
        return nullsFirst ? Condition.FALSE : new Condition.Leaf(fieldId, ValueSet.ALL, false);
      }
      return new Condition.Leaf(
          fieldId,
          descending ? ValueSet.above(type, value) : ValueSet.atLeast(type, value).complement(),
          nullsFirst);
    }

    private Condition at(@Nullable Object value) {
      return new Condition.Leaf(
          fieldId,
          value == null ? ValueSet.NONE : ValueSet.anyOf(type, List.of(value)),
          value == null);
    }
  }

  /**
   * Returns null where a top-N would not pay.
   *
   * @param order the whole sort order, with null for each expression that is not a plain column
   */
  public static @Nullable TopN of(List<@Nullable SortColumn> order, int rows, Settings settings) {
    List<SortColumn> columns = order.stream().takeWhile(Objects::nonNull).toList();
    return columns.isEmpty() || rows < 1 || rows > MAX_ROWS || !settings.get(Options.SKIP_BY_TOP_N)
        ? null
        : new TopN(columns, columns.size() == order.size(), rows);
  }

  public Stream<Integer> fieldIds() {
    return columns.stream().map(SortColumn::fieldId);
  }

  public SortColumn first() {
    return columns.get(0);
  }

  public int compare(@Nullable Object[] left, @Nullable Object[] right) {
    int order = 0;
    for (int i = 0; order == 0 && i < columns.size(); i++) {
      order = columns.get(i).compare(left[i], right[i]);
    }
    return order;
  }

  /** The rows that can still be among the first once enough rows reach a threshold. */
  public Condition beating(@Nullable Object[] threshold) {
    Condition rest = complete ? Condition.FALSE : Condition.TRUE;
    for (int i = columns.size() - 1; i >= 0; i--) {
      rest =
          Condition.or(
              List.of(
                  columns.get(i).before(threshold[i]),
                  Condition.and(List.of(columns.get(i).at(threshold[i]), rest))));
    }
    return rest;
  }
}

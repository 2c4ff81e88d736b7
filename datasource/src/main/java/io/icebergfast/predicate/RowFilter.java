package io.icebergfast.predicate;

import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.Rows;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.ToLongFunction;

/** Removes from a batch the rows that fail a test. */
public interface RowFilter {
  void apply(Rows rows);

  /** The values that a filter tests. */
  interface Column {
    /** The values of the rows, one slot for each. */
    FlatVector read(Rows rows);

    /**
     * Tests each of the rows. A column with a dictionary overrides this to test each distinct value
     * once, and to leave the strings where they are.
     */
    default void test(Condition.Leaf leaf, Rows rows, boolean[] matches) {
      FlatVector values = read(rows);
      leaf.values().test(values, matches);
      for (int i = 0; values.hasNull() && i < values.size(); i++) {
        matches[i] = values.isNullAt(i) ? leaf.matchesNull() : matches[i];
      }
    }

    /** A measure of the work to read the column; cheap columns are tested first. */
    default long cost() {
      return 0;
    }
  }

  static RowFilter of(Condition condition, IntFunction<? extends Column> columnOfField) {
    if (!(condition instanceof Condition.Junction junction)) {
      Condition.Leaf leaf = (Condition.Leaf) condition;
      return new LeafFilter(leaf, columnOfField.apply(leaf.fieldId()));
    }
    ToLongFunction<Condition> cost =
        part ->
            part.leaves().stream()
                .mapToLong(leaf -> columnOfField.apply(leaf.fieldId()).cost())
                .sum();
    List<RowFilter> parts =
        junction.parts().stream()
            .sorted(Comparator.comparingLong(cost))
            .map(part -> of(part, columnOfField))
            .toList();
    return junction.all() ? allOf(parts) : anyOf(parts);
  }

  static RowFilter allOf(List<RowFilter> parts) {
    return rows -> {
      for (int i = 0; i < parts.size() && rows.count() > 0; i++) {
        parts.get(i).apply(rows);
      }
    };
  }

  private static RowFilter anyOf(List<RowFilter> parts) {
    Rows unmatched = new Rows();
    Rows matched = new Rows();
    return rows -> {
      unmatched.copyFrom(rows);
      for (int i = 0; i < parts.size() && unmatched.count() > 0; i++) {
        matched.copyFrom(unmatched);
        parts.get(i).apply(matched);
        unmatched.removeAll(matched);
      }
      rows.removeAll(unmatched);
    };
  }
}

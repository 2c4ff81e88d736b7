package io.icebergfast.predicate;

import io.icebergfast.vector.Rows;
import io.icebergfast.vector.Vector;
import org.apache.spark.sql.connector.catalog.Column;

/** Keeps the rows that match one leaf. */
final class LeafFilter implements RowFilter {
  private final Condition.Leaf leaf;
  private final Column column;
  private boolean[] matches = {};

  LeafFilter(Condition.Leaf leaf, Column column) {
    this.leaf = leaf;
    this.column = column;
  }

  @Override
  public void apply(Rows rows) {
    int count = rows.count();
    if (matches.length < count) {
      matches = new boolean[Vector.grown(matches.length, count)];
    }
    column.test(leaf, rows, matches);
    int[] numbers = rows.numbers();
    int kept = 0;
    for (int i = 0; i < count; i++) {
      // No branch, because a filter that keeps half the rows would mispredict it.
      numbers[kept] = numbers[i];
      kept += matches[i] ? 1 : 0;
    }
    rows.truncate(kept);
  }
}

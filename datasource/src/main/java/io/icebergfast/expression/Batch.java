package io.icebergfast.expression;

import io.icebergfast.vector.Vector;
import org.jspecify.annotations.Nullable;

/**
 * Some rows of some columns. An expression computes its result once for each instance.
 *
 * @param rows the slot of each row in the columns, or null if that is the row's own number
 */
public record Batch(Vector[] columns, int @Nullable [] rows, int size) {
  public static Batch of(Vector[] columns, int size) {
    return new Batch(columns, null, size);
  }

  static Batch of(Vector column) {
    return of(new Vector[] {column}, column.size());
  }

  int slot(int row) {
    return rows == null ? row : rows[row];
  }
}

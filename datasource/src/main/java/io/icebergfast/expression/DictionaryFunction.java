package io.icebergfast.expression;

import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import org.jspecify.annotations.Nullable;

/** A function of one column, which runs once for each value of that column's dictionary. */
public final class DictionaryFunction extends VectorExpression {
  private final VectorExpression column;
  private final VectorExpression function;
  private final int maxValues;
  private @Nullable FlatVector dictionary;
  // Counts down the rows after which running the whole dictionary has at most doubled the work.
  private long rowsToWait;
  // For each id, and last for null.
  private @Nullable FlatVector results;
  private boolean givesNullForValue;
  private int[] ids = {};

  /** The function takes the column as the only one of its batch. */
  public DictionaryFunction(VectorExpression column, VectorExpression function, int maxValues) {
    this.column = column;
    this.function = function;
    this.maxValues = maxValues;
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  FlatVector compute(Batch batch) {
    FlatVector in = column.evaluate(batch);
    FlatVector values = in.dictionary();
    if (values != null && values != dictionary) {
      dictionary = values;
      results = null;
      rowsToWait = values.size() > maxValues ? Long.MAX_VALUE : values.size();
    }
    rowsToWait -= batch.size();
    if (values != null && results == null && rowsToWait <= 0) {
      rowsToWait = Long.MAX_VALUE;
      results = applyToAll(values);
    }
    return values == null || results == null
        ? function.evaluate(Batch.of(in))
        : lookUp(in, results);
  }

  private @Nullable FlatVector applyToAll(FlatVector values) {
    FlatVector arguments = values.newVector();
    arguments.appendRange(values, 0, values.size());
    // The null's slot holds a real value, so that it cannot be all that makes the function fail.
    arguments.appendRange(values, 0, 1);
    arguments.setNull(values.size());
    FlatVector computed;
    try {
      computed = function.evaluate(Batch.of(arguments));
    } catch (Exception e) {
      // The value at fault may be in no row that reaches this function.
      return null;
    }
    FlatVector copy = computed.newVector();
    copy.appendRange(computed, 0, computed.size());
    copy.addNullsOf(computed);
    copy.trim();
    givesNullForValue = copy.numNulls() > (copy.isNullAt(values.size()) ? 1 : 0);
    return copy;
  }

  private FlatVector lookUp(FlatVector in, FlatVector known) {
    int count = in.size();
    int[] chosen = in.ids();
    if (in.hasNull()) {
      ids = ids.length < count ? new int[count] : ids;
      for (int row = 0; row < count; row++) {
        ids[row] = in.isNullAt(row) ? known.size() - 1 : chosen[row];
      }
      chosen = ids;
    }
    FlatVector result = emptyVector(known instanceof BytesVector);
    result.appendIds(known, chosen, 0, count);
    for (int row = in.hasNull() || givesNullForValue ? 0 : count; row < count; row++) {
      if (known.isNullAt(chosen[row])) {
        result.setNull(row);
      }
    }
    return result;
  }
}

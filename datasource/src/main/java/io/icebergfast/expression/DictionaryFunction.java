package io.icebergfast.expression;

import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/**
 * A function of one column, which runs once for each value of that column's dictionary. It is given
 * only values that its rows have had, because a filter may keep from it what would take all memory.
 */
public final class DictionaryFunction extends VectorExpression {
  private final VectorExpression column;
  private final VectorExpression function;
  private final int maxValues;
  private @Nullable FlatVector dictionary;
  private boolean[] seen = {};
  private int unseen;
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
      unseen = values.size() > maxValues ? 0 : values.size();
      seen = new boolean[unseen];
      rowsToWait = Long.MAX_VALUE;
    }
    if (values != null && unseen > 0 && hasNewValue(in)) {
      results = null;
      rowsToWait = Math.min(rowsToWait, values.size());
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

  private boolean hasNewValue(FlatVector in) {
    int before = unseen;
    int[] given = in.ids();
    boolean nulls = in.hasNull();
    for (int row = 0; row < in.size(); row++) {
      if (!(nulls && in.isNullAt(row)) && !seen[given[row]]) {
        seen[given[row]] = true;
        unseen--;
      }
    }
    return unseen < before;
  }

  private @Nullable FlatVector applyToAll(FlatVector values) {
    FlatVector arguments = values.newVector();
    int standIn = ArrayUtils.indexOf(seen, true);
    for (int id = 0; id < values.size(); id++) {
      int given = seen[id] ? id : standIn;
      arguments.appendRange(values, given, given + 1);
    }
    // The null's slot holds a real value, so that it cannot be all that makes the function fail.
    arguments.appendRange(values, standIn, standIn + 1);
    arguments.setNull(values.size());
    FlatVector computed;
    try {
      computed = function.evaluate(Batch.of(arguments));
    } catch (Exception e) {
      // The null may be at fault, and be in no row that reaches this function.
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

package io.icebergfast.expression;

import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** CASE, IF and COALESCE. A branch sees only the rows that reach it. */
public final class Conditional extends VectorExpression {
  /** A branch without a condition is taken where its value is not null. */
  public record Branch(@Nullable VectorExpression condition, VectorExpression value) {}

  private final List<Branch> branches;
  private final boolean ofBytes;
  private final Selection taken = new Selection();
  private final Selection[] passed;
  // The values of all branches, after one null, and each row's place among them.
  private final FlatVector pool;
  private int[] places = {};
  // For each row that is still open, its number in the whole batch.
  private int[] open = {};

  public Conditional(List<Branch> branches, boolean ofBytes) {
    this.branches = branches;
    this.ofBytes = ofBytes;
    this.passed = Stream.generate(Selection::new).limit(branches.size()).toArray(Selection[]::new);
    this.pool = ofBytes ? new BytesVector() : new LongVector();
  }

  @Override
  FlatVector compute(Batch batch) {
    if (places.length < batch.size()) {
      places = new int[batch.size()];
      open = new int[batch.size()];
    }
    for (int row = 0; row < batch.size(); row++) {
      open[row] = row;
    }
    Arrays.fill(places, 0);
    pool.clear();
    pool.fill(null, 1);
    Batch rest = batch;
    for (int i = 0; i < branches.size() && rest.size() > 0; i++) {
      Branch branch = branches.get(i);
      int left =
          branch.condition == null
              ? takeValues(branch.value, rest, passed[i])
              : takeWhere(branch.condition, branch.value, rest, passed[i]);
      int[] positions = passed[i].positions(left);
      for (int row = 0; row < left; row++) {
        open[row] = open[positions[row]];
      }
      rest = passed[i].of(rest, left);
    }
    FlatVector result = emptyVector(ofBytes);
    result.select(pool, places, batch.size());
    for (int row = 0; row < rest.size(); row++) {
      result.setNull(open[row]);
    }
    return result;
  }

  /** Returns how many rows go on to the next branch. */
  private int takeValues(VectorExpression value, Batch rows, Selection others) {
    int first = pool.size();
    FlatVector values = values(value, rows);
    pool.appendRange(values, 0, rows.size());
    int[] positions = others.positions(rows.size());
    int left = 0;
    for (int row = 0; row < rows.size(); row++) {
      places[open[row]] = first + row;
      positions[left] = row;
      left += values.isNullAt(row) ? 1 : 0;
    }
    return left;
  }

  private int takeWhere(
      VectorExpression condition, VectorExpression value, Batch rows, Selection others) {
    LongVector verdicts = condition.evaluateLongs(rows);
    long[] flags = verdicts.values();
    int[] chosen = taken.positions(rows.size());
    int[] positions = others.positions(rows.size());
    int count = 0;
    for (int row = 0; row < rows.size(); row++) {
      chosen[count] = row;
      positions[row - count] = row;
      count += verdicts.isNullAt(row) ? 0 : (int) flags[row];
    }
    if (count > 0) {
      int first = pool.size();
      FlatVector values = values(value, taken.of(rows, count));
      pool.appendRange(values, 0, count);
      for (int i = 0; i < count; i++) {
        places[open[chosen[i]]] = first + i;
        if (values.isNullAt(i)) {
          pool.setNull(first + i);
        }
      }
    }
    return rows.size() - count;
  }

  private FlatVector values(VectorExpression value, Batch rows) {
    return ofBytes ? value.evaluate(rows) : value.evaluateLongs(rows);
  }
}

package io.icebergfast.aggregate;

import static java.util.Objects.requireNonNull;

import io.icebergfast.expression.Batch;
import io.icebergfast.expression.RowFunction;
import io.icebergfast.expression.Selection;
import io.icebergfast.expression.VectorExpression;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.Vector;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * Filters batches and folds their rows into groups. A batch of its output has the keys and then the
 * buffers. A group may come out many times, so a full table is simply flushed.
 */
public final class PartialAggregation implements Iterator<ColumnarBatch> {
  // Keeps every array far from the largest that Java has.
  private static final long MAX_TABLE_BYTES = 512 << 20;
  // If 99% of this many rows were new groups, there are millions, and hashing would save little.
  private static final int SAMPLE_ROWS = 100_000;
  private static final double UNIQUE_IN_SAMPLE = 0.99;
  private static final double UNIQUE_WHEN_FULL = 0.8;
  // Later rows may repeat, so hashing is tried again after this many times the rows that it saw.
  private static final int PASS_THROUGH_FACTOR = 20;

  /**
   * What to compute.
   *
   * @param filters each sees only the rows that passed those before it
   * @param maxRows the most rows that the expressions may be given at once
   */
  public record Plan(
      List<VectorExpression> filters,
      List<VectorExpression> keys,
      List<VectorExpression> inputs,
      List<AggregateBuffer> buffers,
      int maxRows) {}

  /**
   * Receives counts: rows before the filters, rows that were not hashed, and rows of the output.
   */
  public record Metrics(
      LongConsumer rowsIn, LongConsumer rowsPassedThrough, LongConsumer rowsOut) {}

  private final Iterator<ColumnarBatch> source;
  private final Plan plan;
  private final TaskMemory memory;
  private final Metrics metrics;
  private final Selection slice = new Selection();
  private final List<Selection> survivors;
  private final FlatVector[] keys;
  private final FlatVector[] inputs;
  private Batch batch = Batch.of(new Vector[0], 0);
  private int position;
  private int maxRows;
  private int[] groups = {};
  private @Nullable GroupIds groupIds;
  private @Nullable GroupStates states;
  private long rowsHashed;
  private long rowsToPassThrough;
  private @Nullable ColumnarBatch output;

  public PartialAggregation(
      Iterator<ColumnarBatch> source, Plan plan, TaskMemory memory, Metrics metrics) {
    this.source = source;
    this.plan = plan;
    this.memory = memory;
    this.metrics = metrics;
    this.survivors = Stream.generate(Selection::new).limit(plan.filters.size()).toList();
    this.keys = new FlatVector[plan.keys.size()];
    this.inputs = new FlatVector[plan.inputs.size()];
    this.maxRows = plan.maxRows;
    // Without keys there is one group, even of no rows.
    this.states = keys.length == 0 ? new GroupStates(plan.buffers, inputs.length) : null;
  }

  @Override
  public boolean hasNext() {
    while (output == null && (position < batch.size() || nextBatch())) {
      int count = evaluateNextRows();
      if (count > 0) {
        output = add(count);
      }
    }
    if (output == null && states != null) {
      output = flush();
    } else if (output == null) {
      memory.shrinkTo(0);
    }
    return output != null;
  }

  @Override
  public ColumnarBatch next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    ColumnarBatch next = requireNonNull(output);
    output = null;
    metrics.rowsOut.accept(next.numRows());
    return next;
  }

  private boolean nextBatch() {
    if (!source.hasNext()) {
      return false;
    }
    ColumnarBatch next = source.next();
    Vector[] columns = new Vector[next.numCols()];
    Arrays.setAll(columns, i -> (Vector) next.column(i));
    batch = Batch.of(columns, next.numRows());
    position = 0;
    metrics.rowsIn.accept(next.numRows());
    return true;
  }

  /** Fills in the keys and inputs, and returns for how many rows. */
  private int evaluateNextRows() {
    int end = Math.min(batch.size(), position + maxRows);
    Batch rows = slice.range(batch, position, end);
    try {
      for (int i = 0; i < survivors.size() && rows.size() > 0; i++) {
        rows = survivors.get(i).where(rows, plan.filters.get(i));
      }
      if (rows.size() > 0) {
        evaluate(plan.keys, rows, keys);
        evaluate(plan.inputs, rows, inputs);
      }
    } catch (RowFunction.BatchTooLargeException e) {
      maxRows = (end - position) / 2;
      return 0;
    }
    position = end;
    return rows.size();
  }

  private static void evaluate(List<VectorExpression> expressions, Batch rows, FlatVector[] into) {
    for (int i = 0; i < into.length; i++) {
      into[i] = expressions.get(i).evaluate(rows);
    }
  }

  /** Returns a batch if one is due. */
  private @Nullable ColumnarBatch add(int count) {
    GroupStates current = states == null ? new GroupStates(plan.buffers, inputs.length) : states;
    if (keys.length == 0) {
      current.add(inputs, null, count);
      return null;
    }
    groups = groups.length < count ? new int[Vector.grown(groups.length, count)] : groups;
    if (rowsToPassThrough > 0) {
      rowsToPassThrough -= count;
      metrics.rowsPassedThrough.accept(count);
      memory.shrinkTo(0);
      Arrays.setAll(groups, row -> row);
      current.reserve(count);
      current.add(inputs, groups, count);
      return toBatch(keys, current, count);
    }
    states = current;
    groupIds = groupIds == null ? new GroupIds(keys) : groupIds;
    groupIds.assign(keys, groups);
    current.reserve(groupIds.size());
    current.add(inputs, groups, count);
    rowsHashed += count;

    // Twice the weight, for arrays that are copied to grow, and to leave room for the shuffle.
    long weight = groupIds.weight() + current.weight();
    boolean full = weight > MAX_TABLE_BYTES || !memory.growTo(2 * weight);
    double unique = (double) groupIds.size() / (double) rowsHashed;
    if (full ? unique > UNIQUE_WHEN_FULL : rowsHashed >= SAMPLE_ROWS && unique > UNIQUE_IN_SAMPLE) {
      rowsToPassThrough = PASS_THROUGH_FACTOR * rowsHashed;
    }
    return full || rowsToPassThrough > 0 ? flush() : null;
  }

  private ColumnarBatch flush() {
    GroupStates done = requireNonNull(states);
    GroupIds ids = groupIds;
    states = null;
    groupIds = null;
    rowsHashed = 0;
    memory.flushTo(memory.getUsed() / 2);
    return ids == null ? toBatch(keys, done, 1) : toBatch(ids.keys(), done, ids.size());
  }

  private static ColumnarBatch toBatch(FlatVector[] keys, GroupStates states, int groups) {
    return new ColumnarBatch(
        Stream.concat(Stream.of(keys), states.results(groups).stream())
            .toArray(ColumnVector[]::new),
        groups);
  }
}

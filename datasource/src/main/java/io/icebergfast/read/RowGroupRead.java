package io.icebergfast.read;

import io.icebergfast.io.RequestPlanner.Pace;
import io.icebergfast.parquet.LeafReader;
import io.icebergfast.parquet.RowGroup;
import io.icebergfast.plan.TopNThreshold;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * Reads one row group, or a task's share of it: runs the {@link Step steps} that narrow its rows,
 * and then reads the rest as batches. No step blocks on its requests, so one thread keeps many row
 * groups moving.
 */
final class RowGroupRead implements ReadUnit {
  private final ReadContext context;
  private final RowGroupState state;
  private final BatchBuilder batches;
  private final Set<LeafReader> keyColumns;
  private final Iterator<Step> steps;
  private boolean isHead;
  private @Nullable Step running;
  private @Nullable BatchCursor cursor;
  private long dictionaryBytes;

  RowGroupRead(ReadContext context, OpenFile file, RowGroup group, int fromRow, int toRow) {
    ParquetColumns columns = new ParquetColumns(context, file, group);
    ParquetReaders output = new ParquetReaders(columns);
    ParquetReaders keys = new ParquetReaders(columns);
    this.context = context;
    this.batches =
        new BatchBuilder(context, output, keys, file.data(), file.deletes(), group.firstRow());
    this.keyColumns = keys.leaves();
    this.state =
        new RowGroupState(columns, LeafReaders.union(output.leaves(), keyColumns), fromRow, toRow);
    this.steps = steps().iterator();
  }

  /** Cheapest first. The top-N threshold may rise during a wait, so it is checked after each. */
  private List<Step> steps() {
    TopNThreshold topN = state.context.topN();
    Step threshold = new TopNPruning(state);
    PagePruning pages = new PagePruning(state);
    List<Step> steps =
        new ArrayList<>(
            List.of(
                new BloomFilterPruning(state),
                threshold,
                pages,
                new DictionaryPruning(state, pages),
                threshold,
                new ConditionBinding(state)));
    steps.addAll(
        topN != null
            ? List.of(new TopNPass(state, topN))
            : List.of(
                new FilterPass(state, pages), new LimitPruning(state), new ResidualPass(state)));
    Step indexes = new IndexFetch(state, List.copyOf(steps));
    steps.addAll(
        0, List.of(new BoundsPruning(state), threshold, new StatisticsAnswer(state), indexes));
    steps.add(
        () ->
            LeafReaders.plan(
                state.columnsToRead(),
                state.candidates,
                state.bytes,
                isHead ? Pace.GROWING : Pace.LARGE));
    return steps;
  }

  @Override
  public boolean advance(long allowance, Turn turn) {
    isHead = turn == Turn.HEAD;
    state.bytes.fetchAhead(allowance);
    while (running != null || (!state.candidates.isEmpty() && steps.hasNext())) {
      if (running == null) {
        running = steps.next();
        running.start();
      }
      if (!running.resume(allowance, turn)) {
        return false;
      }
      running = null;
      weighDictionaries();
    }
    if (state.candidates.isEmpty()) {
      state.bytes.close();
      return true;
    }
    state.bytes.fetchAhead(allowance);
    return cursor != null || (state.file.deletes().loaded().isDone() && state.bytes.canStart());
  }

  /**
   * Counts the dictionaries that steps have decoded as read ahead, or drops them if no row is left.
   */
  private void weighDictionaries() {
    long weight = 0;
    for (LeafReader leaf : state.columns.leaves().values()) {
      if (state.candidates.isEmpty()) {
        leaf.dropDictionary();
      }
      weight += leaf.pages().dictionaryWeight();
    }
    context.budget().add(weight - dictionaryBytes);
    dictionaryBytes = weight;
  }

  @Override
  public @Nullable ColumnarBatch next() {
    if (state.candidates.isEmpty()) {
      return state.answer == null ? null : state.answer.next();
    }
    if (cursor == null) {
      context.fetcher().await(state.file.deletes().loaded());
      Set<LeafReader> columns = state.columnsToRead();
      cursor =
          new BatchCursor(
              batches.start(state.candidates, !state.decoded),
              LeafReaders.batchSize(columns, state.group, context),
              columns,
              LeafReaders.union(state.filter.columns(), keyColumns));
    }
    ColumnarBatch batch = batches.next(cursor, state.filter.filter(), !state.decoded);
    if (batch == null) {
      FilterPass.observeLastPass(state);
    }
    return batch;
  }

  @Override
  public long held() {
    return state.bytes.held() + dictionaryBytes;
  }

  @Override
  public void close() {
    context.budget().add(-dictionaryBytes);
    dictionaryBytes = 0;
    state.bytes.close();
    state.metrics.finish(state.columnsToRead(), context.rowsWanted() == 0);
  }
}

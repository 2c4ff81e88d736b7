package io.icebergfast.read;

import static java.util.Objects.requireNonNull;

import io.icebergfast.config.Options;
import io.icebergfast.io.Range;
import io.icebergfast.metrics.Metric;
import io.icebergfast.parquet.LeafReader;
import io.icebergfast.plan.TopNThreshold;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.RowFilter;
import io.icebergfast.pushdown.TopN;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.Rows;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * Narrows the candidates to those in the task's top-N so far. It reads the sort and filter columns
 * in rounds, and the rows of each round raise the threshold for the next.
 */
final class TopNPass implements Step {
  private final RowGroupState state;
  private final TopNThreshold threshold;
  private final ParquetReaders readers;
  private final @Nullable LeafReader firstColumn;
  private final NestedField firstPath;
  private final Map<Integer, RowFilter.Column> sortColumns = new HashMap<>();
  private final BitSet winners = new BitSet();
  private final Rows ends = new Rows();
  private BitSet round = new BitSet();
  private BoundFilter filter = BoundFilter.NONE;
  private Condition boundCondition = Condition.TRUE;
  private RowFilter beatsThreshold = rows -> {};
  private @Nullable EarlyPass pass;
  private @Nullable TopNPageOrder order;

  TopNPass(RowGroupState state, TopNThreshold threshold) {
    ReadSpec spec = state.context.spec();
    this.state = state;
    this.threshold = threshold;
    this.readers = new ParquetReaders(state.columns);
    this.firstPath = spec.filterColumn(threshold.order().first().fieldId());
    this.firstColumn = state.columns.stored(firstPath);
    for (TopN.SortColumn column : threshold.order().columns()) {
      sortColumns.put(column.fieldId(), readers.values(spec.filterColumn(column.fieldId())));
    }
  }

  @Override
  public boolean maySkipPages() {
    return true;
  }

  @Override
  public Set<LeafReader> columns() {
    return LeafReaders.union(
        readers.leaves(), ResidualEvaluator.bind(state.columns, false).columns());
  }

  @Override
  public Stream<@Nullable Range> chooseIndexes() {
    return firstColumn != null && state.context.isOn(Options.SKIP_PAGES)
        ? Stream.ofNullable(firstColumn.chunk().columnIndex())
        : Stream.empty();
  }

  @Override
  public void start() {
    // Only a row that Spark will keep may raise the threshold, so every filter runs here.
    filter =
        new BoundFilter(rows -> {}, readers.leaves())
            .and(state.filter)
            .and(ResidualEvaluator.bind(state.columns, false))
            .and(
                BoundFilter.of(
                    state.columns, keys -> state.file.deletes().keyFilter(keys::values)));
    pass = new EarlyPass(state, filter);
    Bounds ofPages = state.indexes.pageBounds(firstColumn);
    // Without an offset index, each round would fetch its chunk anew.
    order =
        ofPages != null
                && filter.columns().stream().allMatch(leaf -> leaf.pages().offsets() != null)
            ? new TopNPageOrder(
                threshold,
                ofPages,
                requireNonNull(requireNonNull(firstColumn).pages().offsets()).firstRows())
            : new TopNPageOrder(
                threshold, state.columns.bounds(firstPath), new int[] {0, state.group.rowCount()});
    planRound(pass);
  }

  private void planRound(EarlyPass early) {
    round = requireNonNull(order).nextRound(state.candidates);
    if (round.isEmpty()) {
      // A copy, because later row groups go on clearing the rows that they beat.
      state.keepOnly((BitSet) winners.clone());
      state.metrics.narrow(state.candidates, Metric.PAGES_SKIPPED_BY_TOP_N);
    } else {
      early.plan(round);
    }
  }

  @Override
  public boolean resume(long allowance, ReadUnit.Turn turn) {
    EarlyPass early = requireNonNull(pass);
    Deletes deletes = state.file.deletes();
    while (!round.isEmpty() && early.fetch(allowance, turn) && deletes.loaded().isDone()) {
      deletes.clearPositions(state.group.firstRow(), round);
      for (Rows rows = early.next(allowance); rows != null; rows = early.next(allowance)) {
        state.context.counters().add(Metric.ROWS_DECODED, rows.count());
        dropLosers(rows);
        int before = rows.count();
        filter.filter().apply(rows);
        state.context.counters().add(Metric.ROWS_FILTERED, before - rows.count());
        offer(rows);
      }
      planRound(early);
    }
    return round.isEmpty();
  }

  @SuppressWarnings("ReferenceEquality")
  private void dropLosers(Rows rows) {
    if (boundCondition != threshold.condition()) {
      boundCondition = threshold.condition();
      beatsThreshold = RowFilter.of(boundCondition, id -> requireNonNull(sortColumns.get(id)));
    }
    if (rows.count() > 0) {
      beatsThreshold.apply(rows);
    }
  }

  /** Adds to the threshold rows that have passed every filter and are not deleted. */
  private void offer(Rows rows) {
    int wanted = threshold.order().rows();
    if (rows.count() > 4L * wanted) {
      // In sorted data the winners lie at one end, and adding them first rules out the rest.
      ends.copyFrom(rows);
      System.arraycopy(rows.numbers(), rows.count() - wanted, ends.numbers(), wanted, wanted);
      ends.truncate(2 * wanted);
      add(ends);
      threshold.settle();
      rows.removeAll(ends);
      dropLosers(rows);
    }
    add(rows);
  }

  private void add(Rows rows) {
    if (rows.count() == 0) {
      return;
    }
    List<FlatVector> columns =
        threshold.order().columns().stream()
            .map(column -> requireNonNull(sortColumns.get(column.fieldId())).read(rows))
            .toList();
    for (int i = 0; i < rows.count(); i++) {
      @Nullable Object[] ranks = new Object[columns.size()];
      for (int column = 0; column < ranks.length; column++) {
        ranks[column] = columns.get(column).valueAt(i);
      }
      threshold.add(ranks, 1, winners, rows.numbers()[i]);
    }
  }
}

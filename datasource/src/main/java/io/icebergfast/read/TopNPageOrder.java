package io.icebergfast.read;

import static java.util.Objects.requireNonNull;

import io.icebergfast.parquet.LeafReader;
import io.icebergfast.plan.TopNThreshold;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.RowFilter;
import io.icebergfast.pushdown.TopN;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.Rows;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * A row group's part in a top-N. Its pages are visited in waves, best bound first, and each wave's
 * rows raise the threshold for the next. What remains are the rows that still lead.
 */
final class TopNPageOrder {
  // A wave costs a round trip, in which this many pages arrive side by side.
  private static final int GROWTH = 32;

  /** The bounds of a column's pages, and the rows at which those start. */
  record Pages(Bounds bounds, int[] firstRows) {}

  private final TopNThreshold leaders;
  private final Bounds ofChunk;
  private final @Nullable LeafReader firstKey;
  private final Map<Integer, RowFilter.Column> keys = new HashMap<>();
  private final BitSet leading = new BitSet();
  private final Rows ends = new Rows();
  private final Deque<Integer> pagesInOrder = new ArrayDeque<>();
  private @Nullable Object[] bestOfPage = {};
  private int[] firstRows = {};
  private long waveRows;
  private Condition applied = Condition.TRUE;
  private RowFilter threshold = rows -> {};

  TopNPageOrder(TopNThreshold leaders, ReadSpec spec, ParquetColumns columns) {
    this.leaders = leaders;
    NestedField first = spec.filterColumn(leaders.order().first().fieldId());
    this.ofChunk = columns.bounds(first);
    this.firstKey = columns.stored(first);
    this.waveRows = leaders.order().rows();
    leaders
        .order()
        .columns()
        .forEach(key -> keys.put(key.fieldId(), columns.tested(spec.filterColumn(key.fieldId()))));
  }

  @Nullable LeafReader firstKey() {
    return firstKey;
  }

  boolean canWin() {
    return leaders.admits(leaders.order().first().best(ofChunk, 0));
  }

  /** Orders the pages of the first key; without them, the whole chunk is one wave. */
  void order(@Nullable Pages pages, int rowCount) {
    TopN.SortColumn first = leaders.order().first();
    Bounds bounds = pages == null ? ofChunk : pages.bounds;
    int[] starts = pages == null ? new int[] {0, rowCount} : pages.firstRows;
    firstRows = starts;
    bestOfPage =
        IntStream.range(0, starts.length - 1).mapToObj(page -> first.best(bounds, page)).toArray();
    IntStream.range(0, bestOfPage.length)
        .boxed()
        .sorted((left, right) -> first.compare(bestOfPage[left], bestOfPage[right]))
        .forEach(pagesInOrder::add);
  }

  /** The candidates to visit next; none once no other can win. */
  BitSet nextWave(BitSet candidates) {
    leaders.settle();
    BitSet wave = new BitSet();
    for (long rows = 0;
        rows < waveRows
            && !pagesInOrder.isEmpty()
            && leaders.admits(bestOfPage[pagesInOrder.element()]); ) {
      int page = pagesInOrder.remove();
      wave.set(firstRows[page], firstRows[page + 1]);
      rows += candidates.get(firstRows[page], firstRows[page + 1]).cardinality();
    }
    wave.and(candidates);
    waveRows = GROWTH * (long) Math.max(wave.cardinality(), 1);
    return wave;
  }

  /** Drops the rows that cannot beat the threshold. */
  @SuppressWarnings("ReferenceEquality")
  void screen(Rows rows) {
    if (applied != leaders.condition()) {
      applied = leaders.condition();
      threshold = RowFilter.of(applied, id -> requireNonNull(keys.get(id)));
    }
    if (rows.count() > 0) {
      threshold.apply(rows);
    }
  }

  /** Enters rows that have passed every filter and are not deleted. */
  void offer(Rows rows) {
    int wanted = leaders.order().rows();
    if (rows.count() > 4L * wanted) {
      // In sorted data the winners lie at one end, and then spare the others their entry.
      ends.copyFrom(rows);
      System.arraycopy(rows.numbers(), rows.count() - wanted, ends.numbers(), wanted, wanted);
      ends.truncate(2 * wanted);
      enter(ends);
      leaders.settle();
      rows.removeAll(ends);
      screen(rows);
    }
    enter(rows);
  }

  private void enter(Rows rows) {
    if (rows.count() == 0) {
      return;
    }
    List<FlatVector> columns =
        leaders.order().columns().stream()
            .map(key -> requireNonNull(keys.get(key.fieldId())).read(rows))
            .toList();
    for (int i = 0; i < rows.count(); i++) {
      @Nullable Object[] ranks = new Object[columns.size()];
      for (int key = 0; key < ranks.length; key++) {
        ranks[key] = columns.get(key).valueAt(i);
      }
      leaders.add(ranks, 1, leading, rows.numbers()[i]);
    }
  }

  /** A copy, because later row groups go on clearing the rows that they beat. */
  BitSet survivors() {
    leaders.settle();
    return (BitSet) leading.clone();
  }
}

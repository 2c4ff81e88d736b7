package io.icebergfast.read;

import static java.util.Objects.requireNonNull;

import io.icebergfast.config.Options;
import io.icebergfast.io.Range;
import io.icebergfast.io.RangeBuffer;
import io.icebergfast.metrics.Metric;
import io.icebergfast.parquet.LeafReader;
import io.icebergfast.parquet.PageOffsets;
import io.icebergfast.parquet.PageReader;
import io.icebergfast.parquet.RowGroup;
import io.icebergfast.plan.PlannedFile;
import io.icebergfast.plan.TopNThreshold;
import io.icebergfast.predicate.ResidualFilter;
import io.icebergfast.predicate.RowFilter;
import io.icebergfast.pushdown.AggregateSpec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * One row group, or a task's share of it, on its way from the footer to batches. Each stage sends
 * requests and the next runs once they are answered, so one thread keeps many row groups moving.
 *
 * <p>Where it pays, {@link FirstPass first passes} over a few columns narrow the candidate rows, so
 * that the last pass fetches only their pages of the rest: one for the filter and one for the tests
 * that only Spark can evaluate, or else the waves of a top-N.
 */
final class RowGroupRead implements ReadUnit {
  // Fewer bytes than this arrive in less time than the round trip that could save them.
  private static final long WORTH_A_ROUND_TRIP = 1 << 20;
  private static final long WORTH_A_DICTIONARY_PROBE = 32 << 10;

  private enum Stage {
    NEW,
    INDEXES,
    DICTIONARIES,
    FILTER_PASS,
    TEST_PASS,
    WAVES,
    DATA,
    DONE
  }

  private final ReadContext context;
  private final PlannedFile data;
  private final Deletes deletes;
  private final RowGroup group;
  private final int fromRow;
  private final int toRow;
  private final RangeBuffer bytes;
  private final ParquetColumns columns;
  private final RowGroupPruner pruner;
  private final BatchBuilder batches;
  private final Set<LeafReader> output;
  private final Set<LeafReader> keys;
  private final @Nullable TopNPageOrder ranking;
  private final Set<LeafReader> ranked;
  private final PageCounter tally;
  private Stage stage = Stage.NEW;
  private BitSet candidates = new BitSet();
  private BitSet wave = new BitSet();
  private RowFilter filter = rows -> {};
  private Set<LeafReader> tested = Set.of();
  private List<ResidualFilter> tests;
  private boolean filtered;
  private @Nullable FirstPass pass;
  private @Nullable BatchCursor walk;
  private @Nullable StatisticsRows statisticsRows;

  RowGroupRead(ReadContext context, OpenFile file, RowGroup group, int fromRow, int toRow) {
    this.context = context;
    this.data = file.data();
    this.deletes = file.deletes();
    this.group = group;
    this.fromRow = fromRow;
    this.toRow = toRow;
    this.tests = context.spec().request().filter().residuals();
    this.bytes = context.newBuffer(file.parquet());
    this.columns = new ParquetColumns(context, data, file.matcher(), group, bytes);
    this.pruner = new RowGroupPruner(context, file.parquet(), data, group, columns);
    this.batches = new BatchBuilder(context, columns, data, deletes, group.firstRow());
    this.output = columns.takeUsed();
    batches.bindKeyColumns(columns);
    this.keys = columns.takeUsed();
    output.addAll(keys);
    TopNThreshold leaders = context.leaders();
    this.ranking = leaders == null ? null : new TopNPageOrder(leaders, context.spec(), columns);
    this.ranked = columns.takeUsed();
    // A row group that tasks share is counted by the one that has its first row.
    this.tally = new PageCounter(context.counters(), fromRow == 0);
  }

  @Override
  public boolean advance(long allowance, Turn turn) {
    try {
      if (stage == Stage.NEW) {
        begin();
      }
      if (stage == Stage.INDEXES && pruner.indexesArrived()) {
        applyIndexes();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    bytes.fetchAhead(allowance);
    if (stage == Stage.DICTIONARIES && (turn == Turn.HEAD ? bytes.isIdle() : bytes.hasArrived())) {
      pruner.applyDictionaries();
      if (!isRuledOut(Metric.ROW_GROUPS_SKIPPED_BY_DICTIONARY)) {
        planData();
      }
    }
    if (stage == Stage.FILTER_PASS && context.filterHitsMostPages()) {
      planTestPass();
    }
    for (bytes.fetchAhead(allowance); canRunPass(turn); bytes.fetchAhead(allowance)) {
      runPass(requireNonNull(pass), allowance);
    }
    return stage == Stage.DONE
        || walk != null
        || (stage == Stage.DATA && deletes.loaded().isDone() && bytes.canStart());
  }

  private boolean canRunPass(Turn turn) {
    return (stage == Stage.FILTER_PASS
            || stage == Stage.TEST_PASS
            || (stage == Stage.WAVES && deletes.loaded().isDone()))
        && (turn == Turn.HEAD ? bytes.canStart() : turn == Turn.IDLE && bytes.hasArrived());
  }

  private boolean isRuledOut(Metric reason) {
    if (pruner.condition().isFalse()) {
      skip(reason);
    } else if (ranking != null && !ranking.canWin()) {
      skip(Metric.ROW_GROUPS_SKIPPED_BY_TOP_N);
    }
    return stage == Stage.DONE;
  }

  private void skip(Metric reason) {
    tally.countRowGroup(reason);
    bytes.close();
    stage = Stage.DONE;
  }

  private void begin() {
    pruner.applyChunkBounds();
    if (isRuledOut(Metric.ROW_GROUPS_SKIPPED_BY_BOUNDS)) {
      return;
    }
    AggregateSpec summary = context.spec().request().aggregate();
    StatisticsRows whole =
        summary != null && pruner.condition().isTrue() && data.deletes().isEmpty()
            ? StatisticsRows.of(context.spec(), summary, columns, group.rowCount())
            : null;
    if (whole != null) {
      statisticsRows = fromRow == 0 ? whole : null;
      skip(Metric.ROW_GROUPS_ANSWERED_FROM_METADATA);
      return;
    }
    boolean readsAll =
        pruner.condition().isTrue()
            && tests.isEmpty()
            && ranking == null
            && toRow - fromRow == group.rowCount()
            && context.rowsWanted() >= group.rowCount();
    // A default within a struct is tested through a leaf that the filter does not name.
    bindFilter(false);
    // Built only so that the tests' leaves count as used.
    var unused = new ResidualEvaluator(tests, columns, false);
    pruner.requestIndexes(
        readsAll ? Set.of() : LeafReaders.union(output, tested, ranked, columns.takeUsed()),
        ranking == null ? null : ranking.firstKey());
    stage = Stage.INDEXES;
  }

  private void applyIndexes() throws IOException {
    pruner.applyBloomFilters();
    if (isRuledOut(Metric.ROW_GROUPS_SKIPPED_BY_BLOOM)) {
      return;
    }
    BitSet mayMatch = pruner.applyPageIndexes();
    candidates.set(fromRow, toRow);
    bindFilter(false);
    tally.begin(LeafReaders.union(output, tested), candidates);
    if (mayMatch != null) {
      candidates.and(mayMatch);
    }
    tally.narrow(candidates, Metric.PAGES_SKIPPED_BY_BOUNDS);
    if (candidates.isEmpty()) {
      skip(
          mayMatch != null && mayMatch.isEmpty()
              ? Metric.ROW_GROUPS_SKIPPED_BY_BOUNDS
              : Metric.ROW_GROUPS_READ);
      return;
    }
    pruner.narrowTo(candidates);
    Set<LeafReader> dictionaries = pruner.tellingDictionaries();
    if (dictionaries.isEmpty()
        || (LeafReaders.size(LeafReaders.union(output, tested), candidates)
                < WORTH_A_DICTIONARY_PROBE
            && !bytes.holdsWholeFile())) {
      planData();
      return;
    }
    Map<RangeBuffer.Cursor, List<Range>> ranges = new HashMap<>();
    dictionaries.forEach(
        leaf ->
            ranges.put(
                leaf.pages().cursor(), List.of(requireNonNull(leaf.chunk().completeDictionary()))));
    bytes.plan(ranges);
    stage = Stage.DICTIONARIES;
  }

  private void bindFilter(boolean toRun) {
    filter =
        RowFilter.of(
            pruner.onRows(toRun), fieldId -> columns.tested(context.spec().filterColumn(fieldId)));
    tested = columns.takeUsed();
  }

  private void planData() {
    tally.countRowGroup(Metric.ROW_GROUPS_READ);
    bindFilter(true);
    if (ranking != null) {
      RowFilter all =
          RowFilter.allOf(
              List.of(
                  filter,
                  new ResidualEvaluator(tests, columns, false),
                  deletes.keyFilter(columns::tested)));
      FirstPass waves = newPass(all, LeafReaders.union(ranked, tested, columns.takeUsed()));
      // Without an offset index, each wave would fetch its chunk anew.
      ranking.order(
          waves.tested().stream().allMatch(leaf -> leaf.pages().offsets() != null)
              ? pruner.boundsOfRankedPages()
              : null,
          group.rowCount());
      planWave(waves, ranking);
      return;
    }
    if (pruner.condition().isTrue()) {
      keepWantedRows();
    }
    if (pays(tested)
        && !context.filterHitsMostPages()
        && (context.hasLimit() || isMostlyInDoubt())) {
      plan(Stage.FILTER_PASS, newPass(filter, tested), candidates);
    } else {
      planTestPass();
    }
  }

  private boolean isMostlyInDoubt() {
    BitSet certain = pruner.certainRows();
    certain.and(candidates);
    return certain.cardinality() < candidates.cardinality() / 2;
  }

  private boolean pays(Set<LeafReader> first) {
    return !first.isEmpty()
        && context.isOn(Options.LATE_FETCH)
        && !bytes.holdsWholeFile()
        && LeafReaders.size(LeafReaders.without(output, first), candidates) >= WORTH_A_ROUND_TRIP;
  }

  private FirstPass newPass(RowFilter test, Set<LeafReader> leaves) {
    return new FirstPass(
        context,
        bytes,
        test,
        leaves,
        LeafReaders.batchSize(leaves, group, context.spec()),
        !filtered);
  }

  private void planTestPass() {
    RowFilter all = RowFilter.allOf(List.of(filter, new ResidualEvaluator(tests, columns, false)));
    Set<LeafReader> leaves = LeafReaders.union(tested, columns.takeUsed());
    if (!tests.isEmpty() && !candidates.isEmpty() && pays(leaves) && context.triesTests()) {
      plan(Stage.TEST_PASS, newPass(all, leaves), candidates);
    } else {
      planLastPass();
    }
  }

  private void planWave(FirstPass waves, TopNPageOrder order) {
    wave = order.nextWave(candidates);
    if (!wave.isEmpty()) {
      plan(Stage.WAVES, waves, wave);
      return;
    }
    narrow(order.survivors());
    tally.narrow(candidates, Metric.PAGES_SKIPPED_BY_TOP_N);
    tests = List.of();
    planLastPass();
  }

  private void runPass(FirstPass running, long allowance) {
    if (ranking != null) {
      deletes.clearPositions(group.firstRow(), wave);
      running.rank(wave, ranking, allowance);
      planWave(running, ranking);
      return;
    }
    PageOffsets pages =
        LeafReaders.largest(LeafReaders.without(output, running.tested())).pages().offsets();
    BitSet survivors =
        running.select(
            candidates,
            pages,
            data.deletes().isEmpty() ? context.rowsWanted() : Long.MAX_VALUE,
            allowance);
    if (survivors != null) {
      narrow(survivors);
      keepWantedRows();
    }
    if (stage == Stage.FILTER_PASS) {
      context.observeFilter(running.hitsMostPages());
      planTestPass();
    } else {
      context.observeTests(running.hitsMostPages());
      tests = survivors == null ? tests : List.of();
      planLastPass();
    }
  }

  private void narrow(BitSet survivors) {
    candidates = survivors;
    filtered = true;
    filter = all -> {};
    tested = Set.of();
  }

  /** Cuts the candidates, all of which match, down to what a LIMIT still wants. */
  private void keepWantedRows() {
    if (data.deletes().isEmpty() && context.rowsWanted() < candidates.cardinality()) {
      candidates.clear(
          candidates.stream().skip(context.rowsWanted()).findFirst().orElseThrow(), toRow);
      tally.narrow(candidates, Metric.PAGES_SKIPPED_BY_LIMIT);
    }
  }

  private void planLastPass() {
    if (candidates.isEmpty()) {
      bytes.close();
      stage = Stage.DONE;
      return;
    }
    filter = RowFilter.allOf(List.of(filter, new ResidualEvaluator(tests, columns, true)));
    tested = LeafReaders.union(tested, columns.takeUsed());
    LeafReaders.plan(LeafReaders.union(output, tested), candidates, bytes);
    stage = Stage.DATA;
  }

  private void plan(Stage next, FirstPass first, BitSet rows) {
    LeafReaders.plan(first.tested(), rows, bytes);
    pass = first;
    stage = next;
  }

  @Override
  public @Nullable ColumnarBatch next() {
    if (stage == Stage.DONE) {
      return statisticsRows == null ? null : statisticsRows.next();
    }
    if (walk == null) {
      context.fetcher().await(deletes.loaded());
      Set<LeafReader> leaves = LeafReaders.union(output, tested);
      walk =
          new BatchCursor(
              batches.start(candidates, !filtered),
              LeafReaders.batchSize(leaves, group, context.spec()),
              leaves,
              LeafReaders.union(tested, keys));
    }
    ColumnarBatch batch = batches.next(walk, filter, !filtered);
    if (batch == null && !tested.isEmpty() && !tested.containsAll(output)) {
      PageReader largest = LeafReaders.largest(LeafReaders.without(output, tested)).pages();
      PageOffsets pages = largest.offsets();
      int planned = pages == null ? 1 : pages.pagesOf(candidates).cardinality();
      context.observeFilter(context.filterHitsMostPages() && largest.pagesDecoded() * 2 > planned);
    }
    return batch;
  }

  @Override
  public long held() {
    return bytes.held();
  }

  @Override
  public void close() {
    bytes.close();
    tally.finish(LeafReaders.union(output, tested), context.rowsWanted() == 0);
  }
}

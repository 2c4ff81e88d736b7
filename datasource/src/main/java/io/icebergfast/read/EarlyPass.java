package io.icebergfast.read;

import static java.util.Objects.requireNonNull;

import io.icebergfast.config.Options;
import io.icebergfast.io.RequestPlanner;
import io.icebergfast.metrics.Metric;
import io.icebergfast.parquet.LeafReader;
import io.icebergfast.parquet.PageOffsets;
import io.icebergfast.vector.Rows;
import java.util.BitSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Late materialization: filters on a few columns before the others are fetched. */
final class EarlyPass {
  // Fewer bytes than this arrive in less time than the round trip that could save them.
  private static final long MIN_BYTES_TO_SAVE = 1 << 20;
  private static final int SAMPLE_PAGES = 6;

  private final RowGroupState state;
  private final ReadContext context;
  private final BoundFilter filter;
  private final Rows rows = new Rows();
  private @Nullable BatchCursor cursor;
  private boolean hitsMostPages;
  private long decoded;

  EarlyPass(RowGroupState state, BoundFilter filter) {
    this.state = state;
    this.context = state.context;
    this.filter = filter;
  }

  boolean mayPay() {
    return !filter.columns().isEmpty()
        && context.isOn(Options.LATE_FETCH)
        && !state.bytes.holdsWholeFile()
        && LeafReaders.size(otherColumns(), state.candidates) >= MIN_BYTES_TO_SAVE;
  }

  private Set<LeafReader> otherColumns() {
    return LeafReaders.without(state.output, filter.columns());
  }

  /** Starts a pass over some rows. */
  void plan(BitSet wanted) {
    Set<LeafReader> columns = filter.columns();
    LeafReaders.plan(columns, wanted, state.bytes, RequestPlanner.Pace.PARALLEL);
    decoded = 0;
    cursor =
        new BatchCursor(
            wanted, LeafReaders.batchSize(columns, state.group, context), columns, columns);
  }

  /** Sends the planned requests, and returns whether the pass can run now. */
  boolean fetch(long allowance, ReadUnit.Turn turn) {
    state.bytes.fetchAhead(allowance);
    return turn == ReadUnit.Turn.HEAD
        ? state.bytes.canStart()
        : turn == ReadUnit.Turn.IDLE && allowance > 0 && state.bytes.hasArrived();
  }

  /** The next rows to filter, or null at the end. Read-ahead grows with the rows decoded. */
  @Nullable Rows next(long allowance) {
    state.bytes.fetchAhead(
        Math.max(allowance, Math.min(context.budget().window(), decoded * Long.BYTES)));
    boolean more = requireNonNull(cursor).next(rows);
    decoded += rows.count();
    return more ? rows : null;
  }

  /**
   * Narrows the candidates to the survivors. Gives up, and returns false, if the first pages of the
   * largest other column all have survivors, because then there is little to save.
   */
  boolean narrow(long allowance) {
    PageOffsets pages = LeafReaders.largest(otherColumns()).pages().offsets();
    int sampleEnd = pages == null ? 0 : sampleEnd(pages);
    long wanted = state.file.data().deletes().isEmpty() ? context.rowsWanted() : Long.MAX_VALUE;
    long matching = 0;
    boolean sampling = true;
    BitSet survivors = new BitSet();
    while (matching < wanted && next(allowance) != null) {
      filter.filter().apply(rows);
      matching += rows.count();
      for (int i = 0; i < rows.count(); i++) {
        survivors.set(rows.numbers()[i]);
      }
      if (sampling
          && matching > 0
          && matching < context.rowsWanted()
          && requireNonNull(cursor).position() >= sampleEnd) {
        sampling = false;
        // Without an offset index, one survivor is enough to need every chunk whole.
        if (pages == null
            || pages.pagesOf(survivors.get(0, sampleEnd)).cardinality() >= SAMPLE_PAGES) {
          hitsMostPages = pages != null || decoded < state.candidates.cardinality() / 8;
          return false;
        }
      }
    }
    context.counters().add(Metric.ROWS_DECODED, state.decoded ? 0 : decoded);
    context.counters().add(Metric.ROWS_FILTERED, decoded - matching);
    state.keepOnly(survivors);
    return true;
  }

  private int sampleEnd(PageOffsets pages) {
    int last = pages.pagesOf(state.candidates).stream().limit(SAMPLE_PAGES).max().orElseThrow();
    return pages.firstRows()[last + 1];
  }

  /** Whether the sample suggests that other row groups have nothing to save either. */
  boolean hitsMostPages() {
    return hitsMostPages;
  }
}

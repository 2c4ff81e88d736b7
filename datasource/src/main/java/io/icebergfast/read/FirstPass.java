package io.icebergfast.read;

import io.icebergfast.io.RangeBuffer;
import io.icebergfast.metrics.Metric;
import io.icebergfast.parquet.LeafReader;
import io.icebergfast.parquet.PageOffsets;
import io.icebergfast.predicate.RowFilter;
import io.icebergfast.vector.Rows;
import java.util.BitSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds a row group's surviving rows from the columns that are tested, before the others are
 * fetched.
 */
final class FirstPass {
  private static final int SAMPLE_PAGES = 6;

  private final ReadContext context;
  private final RangeBuffer bytes;
  private final RowFilter filter;
  private final Set<LeafReader> tested;
  private final int batchSize;
  private final Rows rows = new Rows();
  private final boolean countsDecoded;
  private boolean hitsMostPages;
  private long decoded;
  private long matching;

  FirstPass(
      ReadContext context,
      RangeBuffer bytes,
      RowFilter filter,
      Set<LeafReader> tested,
      int batchSize,
      boolean countsDecoded) {
    this.countsDecoded = countsDecoded;
    this.context = context;
    this.bytes = bytes;
    this.filter = filter;
    this.tested = tested;
    this.batchSize = batchSize;
  }

  Set<LeafReader> tested() {
    return tested;
  }

  /**
   * Returns the survivors, up to about {@code wanted}. Returns null if a sample has some on nearly
   * every one of the {@code pages} of the largest other column, so that there is nothing to save.
   */
  @Nullable BitSet select(
      BitSet candidates, @Nullable PageOffsets pages, long wanted, long allowance) {
    BatchCursor walk = new BatchCursor(candidates, batchSize, tested, tested);
    int sampleEnd =
        pages == null
            ? 0
            : pages
                .firstRows()[
                pages.pagesOf(candidates).stream().limit(SAMPLE_PAGES).max().orElseThrow() + 1];
    boolean sampling = true;
    BitSet survivors = new BitSet();
    while (matching < wanted && next(walk, allowance)) {
      filter.apply(rows);
      matching += rows.count();
      for (int i = 0; i < rows.count(); i++) {
        survivors.set(rows.numbers()[i]);
      }
      if (sampling
          && matching > 0
          && matching < context.rowsWanted()
          && walk.position() >= sampleEnd) {
        sampling = false;
        // Without an offset index, one survivor is enough to need every chunk whole.
        if (pages == null
            || pages.pagesOf(survivors.get(0, sampleEnd)).cardinality() >= SAMPLE_PAGES) {
          hitsMostPages = pages != null || decoded < candidates.cardinality() / 8;
          return null;
        }
      }
    }
    context.counters().add(Metric.ROWS_DECODED, countsDecoded ? decoded : 0);
    context.counters().add(Metric.ROWS_FILTERED, decoded - matching);
    return survivors;
  }

  /** Enters a wave's surviving rows in a top-N. */
  void rank(BitSet wave, TopNPageOrder ranking, long allowance) {
    BatchCursor walk = new BatchCursor(wave, batchSize, tested, tested);
    while (next(walk, allowance)) {
      ranking.screen(rows);
      int screened = rows.count();
      if (screened > 0) {
        filter.apply(rows);
      }
      context.counters().add(Metric.ROWS_FILTERED, screened - rows.count());
      ranking.offer(rows);
    }
    context.counters().add(Metric.ROWS_DECODED, decoded);
    decoded = 0;
  }

  private boolean next(BatchCursor walk, long allowance) {
    bytes.fetchAhead(
        Math.max(allowance, Math.min(context.budget().window(), decoded * Long.BYTES)));
    boolean more = walk.next(rows);
    decoded += rows.count();
    return more;
  }

  /** Whether the sample suggests that other row groups have nothing to save either. */
  boolean hitsMostPages() {
    return hitsMostPages;
  }
}

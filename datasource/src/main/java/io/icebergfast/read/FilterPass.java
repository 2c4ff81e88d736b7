package io.icebergfast.read;

import io.icebergfast.parquet.LeafReader;
import io.icebergfast.parquet.PageOffsets;
import io.icebergfast.parquet.PageReader;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs the filter before the other columns are fetched, if few rows are likely to pass it. */
final class FilterPass implements Step {
  private final RowGroupState state;
  private final PagePruning pages;
  private @Nullable EarlyPass pass;

  FilterPass(RowGroupState state, PagePruning pages) {
    this.state = state;
    this.pages = pages;
  }

  @Override
  public void start() {
    EarlyPass early = new EarlyPass(state, state.filter);
    if (early.mayPay()
        && !state.context.filterHitsMostPages()
        && (state.context.hasLimit()
            || pages.provenMatches() < state.candidates.cardinality() / 2)) {
      early.plan(state.candidates);
      pass = early;
    }
  }

  @Override
  public boolean resume(long allowance, ReadUnit.Turn turn) {
    // An earlier row group may have shown meanwhile that the pass does not pay.
    if (pass == null || state.context.filterHitsMostPages()) {
      return true;
    } else if (!pass.fetch(allowance, turn)) {
      return false;
    }
    pass.narrow(allowance);
    state.context.observeFilter(pass.hitsMostPages());
    return true;
  }

  /** Turns the pass on again if a filter that ran without it left half the pages undecoded. */
  static void observeLastPass(RowGroupState state) {
    Set<LeafReader> others = LeafReaders.without(state.output, state.filter.columns());
    if (!state.filter.columns().isEmpty() && !others.isEmpty()) {
      PageReader largest = LeafReaders.largest(others).pages();
      PageOffsets offsets = largest.offsets();
      int planned = offsets == null ? 1 : offsets.pagesOf(state.candidates).cardinality();
      state.context.observeFilter(
          state.context.filterHitsMostPages() && largest.pagesDecoded() * 2 > planned);
    }
  }
}

package io.icebergfast.read;

import io.icebergfast.metrics.Metric;
import java.util.BitSet;

/** Once every candidate is known to be returned, keeps only as many as a LIMIT still wants. */
record LimitPruning(RowGroupState state) implements Step {
  @Override
  public boolean maySkipPages() {
    return state.context.rowsWanted() < state.group.rowCount();
  }

  @Override
  public void start() {
    BitSet rows = state.candidates;
    long wanted = state.context.rowsWanted();
    if (state.condition.isTrue()
        && state.file.data().deletes().isEmpty()
        && wanted < rows.cardinality()) {
      rows.clear(rows.stream().skip(wanted).findFirst().orElseThrow(), rows.length());
      state.metrics.narrow(rows, Metric.PAGES_SKIPPED_BY_LIMIT);
    }
  }
}

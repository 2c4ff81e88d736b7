package io.icebergfast.read;

import io.icebergfast.parquet.LeafReader;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Loads the indexes that the later steps need, all in one round trip. */
record IndexFetch(RowGroupState state, List<Step> later) implements Step {
  @Override
  public void start() {
    Set<LeafReader> columns = new HashSet<>();
    if (state.candidates.cardinality() < state.group.rowCount()
        || later.stream().anyMatch(Step::maySkipPages)) {
      columns.addAll(state.output);
      later.forEach(step -> columns.addAll(step.columns()));
    }
    state.indexes.request(columns, later.stream().flatMap(Step::chooseIndexes));
  }

  @Override
  public boolean resume(long allowance, ReadUnit.Turn turn) {
    return state.indexes.haveArrived();
  }
}

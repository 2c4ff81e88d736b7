package io.icebergfast.read;

import io.icebergfast.config.Options;
import io.icebergfast.metrics.Metric;
import io.icebergfast.predicate.Verdict;

/** Evaluates the condition on the footer's bounds, and on columns that are constant in the file. */
record BoundsPruning(RowGroupState state) implements Step {
  @Override
  public void start() {
    state.prune(
        Metric.ROW_GROUPS_SKIPPED_BY_BOUNDS,
        leaf ->
            state.context.isOn(Options.SKIP_ROW_GROUPS) || state.stored(leaf) == null
                ? state.bounds(leaf).evaluate(leaf, 0)
                : Verdict.SOME);
  }
}

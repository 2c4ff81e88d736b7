package io.icebergfast.read;

import io.icebergfast.metrics.Metric;
import io.icebergfast.plan.TopNThreshold;

/** Skips a row group whose bounds cannot beat the task's top-N threshold. */
record TopNPruning(RowGroupState state) implements Step {
  @Override
  public void start() {
    TopNThreshold threshold = state.context.topN();
    if (threshold != null && !threshold.admits(state.columns.bestRank(threshold.order()))) {
      state.skip(Metric.ROW_GROUPS_SKIPPED_BY_TOP_N);
    }
  }
}

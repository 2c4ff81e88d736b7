package io.icebergfast.read;

import io.icebergfast.metrics.Metric;
import io.icebergfast.pushdown.AggregateSpec;

/** Answers an aggregate from the footer, if all rows match and the statistics suffice. */
record StatisticsAnswer(RowGroupState state) implements Step {
  @Override
  public void start() {
    AggregateSpec aggregate = state.context.spec().request().aggregate();
    if (aggregate == null
        || !state.condition.isTrue()
        || !state.context.joinKeys().isEmpty()
        || !state.file.data().deletes().isEmpty()) {
      return;
    }
    StatisticsRows rows =
        StatisticsRows.of(state.context.spec(), aggregate, state.columns, state.group.rowCount());
    if (rows != null) {
      // Of the tasks that share a row group, the one with its first row answers for all.
      state.answer = state.candidates.get(0) ? rows : null;
      state.skip(Metric.ROW_GROUPS_ANSWERED_FROM_METADATA);
    }
  }
}

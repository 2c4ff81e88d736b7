package io.icebergfast.read;

import io.icebergfast.parquet.LeafReader;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Runs the residual filters before the other columns are fetched, where that pays. Otherwise it
 * leaves them to Spark, except for those that can run on a dictionary.
 */
final class ResidualPass implements Step {
  private final RowGroupState state;
  private @Nullable EarlyPass pass;

  ResidualPass(RowGroupState state) {
    this.state = state;
  }

  @Override
  public boolean maySkipPages() {
    return !state.context.spec().request().filter().residuals().isEmpty();
  }

  @Override
  public Set<LeafReader> columns() {
    return ResidualEvaluator.bind(state.columns, false).columns();
  }

  @Override
  public void start() {
    EarlyPass early =
        new EarlyPass(state, state.filter.and(ResidualEvaluator.bind(state.columns, false)));
    if (maySkipPages() && early.mayPay() && state.context.countDownResidualPause()) {
      early.plan(state.candidates);
      pass = early;
    }
  }

  @Override
  public boolean resume(long allowance, ReadUnit.Turn turn) {
    if (pass != null && !pass.fetch(allowance, turn)) {
      return false;
    }
    if (pass == null || !pass.narrow(allowance)) {
      state.filter = state.filter.and(ResidualEvaluator.bind(state.columns, true));
    }
    if (pass != null) {
      state.context.observeResiduals(pass.hitsMostPages());
    }
    return true;
  }
}

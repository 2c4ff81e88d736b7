package io.icebergfast.extensions.comet;

import io.icebergfast.extensions.vectorized.VectorAggregateExec;
import io.icebergfast.scan.FastScan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;

/** Runs after Comet's rules, which remove a bridge that has no operator of theirs above it. */
public final class AddHandOver extends Rule<SparkPlan> {
  @Override
  public SparkPlan apply(SparkPlan plan) {
    if (plan instanceof VectorAggregateExec) {
      // It needs our own vectors, but a user's settings can make Comet bridge the scan itself.
      return plan.mapChildren(child -> Comet.isBridge(child) ? child.children().head() : child);
    }
    boolean bridge = Comet.isBridge(plan);
    return plan.mapChildren(
        child ->
            bridge
                    && child instanceof BatchScanExec exec
                    && exec.scan() instanceof FastScan
                    && exec.supportsColumnar()
                ? new HandOverExec(child)
                : apply(child));
  }
}

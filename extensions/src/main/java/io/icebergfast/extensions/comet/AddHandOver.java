package io.icebergfast.extensions.comet;

import io.icebergfast.scan.FastScan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;

/** Runs after Comet's rules, which remove a bridge that has no operator of theirs above it. */
public final class AddHandOver extends Rule<SparkPlan> {
  @Override
  public SparkPlan apply(SparkPlan plan) {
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

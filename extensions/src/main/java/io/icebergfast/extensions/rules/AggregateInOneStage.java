package io.icebergfast.extensions.rules;

import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.extensions.vectorized.VectorAggregateExec;
import java.util.List;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.CoalesceExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;

/**
 * A query that ends in totals over a scan of one split runs as one task in any case. Without the
 * shuffle between its two aggregates, it also runs as one job.
 */
public final class AggregateInOneStage extends Rule<SparkPlan> {
  @Override
  public SparkPlan apply(SparkPlan plan) {
    return plan instanceof BaseAggregateExec totals
            && totals.groupingExpressions().isEmpty()
            && plan.deterministic()
            && plan.children().head() instanceof ShuffleExchangeExec shuffle
            && shuffle.child() instanceof VectorAggregateExec partial
            && partial.children().head() instanceof BatchScanExec scan
            && scan.runtimeFilters().isEmpty()
            && scan.inputPartitions().size() <= 1
        ? plan.withNewChildren(Plans.seq(List.of(new CoalesceExec(1, partial))))
        : plan;
  }
}

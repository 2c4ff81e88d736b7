package io.icebergfast.extensions.joins;

import io.icebergfast.extensions.catalyst.Nodes;
import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.scan.FastScan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.InSubqueryExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;

/**
 * Spark broadcasts the result of a key subquery as boxed values, which takes a second for each
 * million. Only the driver reads them: the scan sends its tasks a set of its own.
 */
public final class KeepKeysOnDriver extends Rule<SparkPlan> {
  @Override
  public SparkPlan apply(SparkPlan plan) {
    return plan instanceof BatchScanExec scan && scan.scan() instanceof FastScan
        ? (SparkPlan)
            plan.mapExpressions(
                filter ->
                    Plans.replace(
                        filter,
                        part -> part instanceof InSubqueryExec in ? Nodes.forDriverOnly(in) : null))
        : plan.mapChildren(this::apply);
  }
}

package io.icebergfast.extensions.comet;

import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.scan.BaseScan;
import io.icebergfast.scan.BaseScan.Usage;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.DynamicPruningSubquery;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.InputFileBlockLength;
import org.apache.spark.sql.catalyst.expressions.InputFileBlockStart;
import org.apache.spark.sql.catalyst.expressions.InputFileName;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ReturnAnswer;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;

/**
 * Notes on each scan what the whole query does above it, and plans nothing. Dynamic pruning plans a
 * join's side a second time, without the join. Unless both copies go the same way, Comet runs both,
 * and under a LIMIT it would prune by other rows than it joins.
 */
public final class MarkScans extends SparkStrategy {
  private final SparkSession spark;

  public MarkScans(SparkSession spark) {
    this.spark = spark;
  }

  @Override
  public scala.collection.immutable.List<SparkPlan> apply(LogicalPlan plan) {
    if (plan instanceof ReturnAnswer && NativeEngines.hasComet(spark)) {
      boolean asksForFile =
          plan.exists(
              node -> node.expressions().exists(whole -> whole.exists(MarkScans::asksForFile)));
      mark(plan, new Usage(false, false, asksForFile));
    }
    return Plans.seq(List.of());
  }

  private static void mark(LogicalPlan plan, Usage usage) {
    if (plan instanceof DataSourceV2ScanRelation relation
        && relation.scan() instanceof BaseScan scan) {
      scan.note(usage);
    }
    for (Expression part : Plans.expressions(plan)) {
      if (part instanceof DynamicPruningSubquery pruning) {
        mark(pruning.buildQuery(), new Usage(true, true, usage.asksForFile()));
      }
    }
    Usage below =
        plan instanceof Join ? new Usage(true, usage.prunesAnother(), usage.asksForFile()) : usage;
    Plans.list(plan.children()).forEach(child -> mark(child, below));
  }

  private static boolean asksForFile(Expression part) {
    return part instanceof InputFileName
        || part instanceof InputFileBlockStart
        || part instanceof InputFileBlockLength;
  }
}

package io.icebergfast.extensions.comet;

import io.icebergfast.extensions.vectorized.VectorAggregateExec;
import io.icebergfast.scan.AggregateScan;
import io.icebergfast.scan.FastScan;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.InputFileBlockLength;
import org.apache.spark.sql.catalyst.expressions.InputFileBlockStart;
import org.apache.spark.sql.catalyst.expressions.InputFileName;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.execution.joins.BaseJoinExec;

/** Puts Comet's bridge on each fast scan, and on no other, before Comet's own rules run. */
public final class BridgeToComet extends Rule<SparkPlan> {
  /** On a scan: why Spark's operators run above it. */
  public static final TreeNodeTag<String> OBSTACLE = new TreeNodeTag<>("icebergFastCometObstacle");

  private final SparkSession spark;

  public BridgeToComet(SparkSession spark) {
    this.spark = spark;
  }

  @Override
  public SparkPlan apply(SparkPlan plan) {
    return NativeEngines.worksWithComet(spark)
        ? bridge(
            plan,
            false,
            plan.exists(
                node ->
                    node.expressions().exists(whole -> whole.exists(BridgeToComet::asksForFile))))
        : plan;
  }

  private static SparkPlan bridge(SparkPlan plan, boolean belowJoin, boolean asksForFile) {
    if (Comet.isBridge(plan) || plan instanceof VectorAggregateExec) {
      return plan;
    } else if (!(plan instanceof BatchScanExec exec && isWorthIt(exec.scan(), belowJoin))) {
      return plan.mapChildren(
          child -> bridge(child, belowJoin || plan instanceof BaseJoinExec, asksForFile));
    } else if (plan.getTagValue(OBSTACLE).isDefined()) {
      // A stage no longer shows all that the whole plan did.
      return plan;
    } else if (asksForFile || !Comet.takes(plan.schema())) {
      plan.setTagValue(
          OBSTACLE,
          asksForFile
              ? "the query asks for the name of the file"
              : "Comet's bridge cannot take the columns");
      return plan;
    }
    SparkPlan bridge = Comet.bridge(plan);
    // Adaptive execution needs the link to the logical plan.
    bridge.copyTagsFrom(plan);
    return bridge;
  }

  /** The few rows of an answer from metadata matter only to a join, which needs both its sides. */
  private static boolean isWorthIt(Scan scan, boolean belowJoin) {
    return scan instanceof FastScan || (belowJoin && scan instanceof AggregateScan);
  }

  private static boolean asksForFile(Expression part) {
    return part instanceof InputFileName
        || part instanceof InputFileBlockStart
        || part instanceof InputFileBlockLength;
  }
}

package io.icebergfast.extensions.comet;

import io.icebergfast.extensions.vectorized.VectorAggregateExec;
import io.icebergfast.scan.AggregateScan;
import io.icebergfast.scan.BaseScan;
import io.icebergfast.scan.FastScan;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.jspecify.annotations.Nullable;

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
    return NativeEngines.worksWithComet(spark) ? bridge(plan) : plan;
  }

  private static SparkPlan bridge(SparkPlan plan) {
    if (Comet.isBridge(plan) || plan instanceof VectorAggregateExec) {
      return plan;
    }
    if (!(plan instanceof BatchScanExec exec
        && exec.scan() instanceof BaseScan scan
        && isWorthIt(scan))) {
      return plan.mapChildren(BridgeToComet::bridge);
    }
    String obstacle = obstacle(scan);
    if (obstacle != null) {
      plan.setTagValue(OBSTACLE, obstacle);
      return plan;
    }
    SparkPlan bridge = Comet.bridge(plan);
    // Adaptive execution needs the link to the logical plan.
    bridge.copyTagsFrom(plan);
    return bridge;
  }

  private static @Nullable String obstacle(BaseScan scan) {
    if (scan.usage().asksForFile()) {
      return "the query asks for the name of the file";
    } else if (!scan.usage().joined() && scan instanceof FastScan fast && fast.returnsFewRows()) {
      // Comet's limit and top-N cost a shuffle, which Spark's do without.
      return "a LIMIT leaves it too few rows to gain on";
    } else if (scan.usage().prunesAnother() && scan instanceof FastScan fast && fast.hasTopN()) {
      // Above a bridge Comet does not reuse a top-N, and a second run may break ties otherwise.
      return "its first rows prune another scan, and must be picked only once";
    }
    return Comet.takes(scan.readSchema()) ? null : "Comet's bridge cannot take the columns";
  }

  /** The few rows of an answer from metadata matter only to a join, which needs both its sides. */
  private static boolean isWorthIt(BaseScan scan) {
    return scan instanceof FastScan || (scan.usage().joined() && scan instanceof AggregateScan);
  }
}

package io.icebergfast.extensions.joins;

import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.scan.FastScan;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.ExperimentalMethods;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationDef;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Subquery;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;

/**
 * Gives a fast scan the keys of a join's other side. It runs after Spark's own dynamic pruning and
 * bloom filters, so it sees real size estimates and displaces neither.
 */
public final class PruneByJoinKeys extends Rule<LogicalPlan> {
  private static final PruneByJoinKeys INSTANCE = new PruneByJoinKeys();
  static final TreeNodeTag<Boolean> OURS = new TreeNodeTag<>("iceberg-fast.join-keys");

  private PruneByJoinKeys() {}

  /** Extensions have no hook this late in the optimizer, but a session has. */
  public static void install(SparkSession spark) {
    ExperimentalMethods methods = spark.experimental();
    synchronized (methods) {
      if (!methods.extraOptimizations().contains(INSTANCE)) {
        List<Rule<LogicalPlan>> rules = new ArrayList<>(Plans.list(methods.extraOptimizations()));
        rules.add(INSTANCE);
        methods.extraOptimizations_$eq(Plans.seq(rules));
      }
    }
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    // The plan around a subquery is optimized after it, and would turn a key subquery into a join.
    if (plan instanceof Subquery
        || plan.isStreaming()
        || !conf().dynamicPartitionPruningEnabled()
        || WaitingPools.areLimited(conf())) {
      return plan;
    }
    List<LogicalPlan> nodes = Plans.nodes(plan);
    // Spark will put such a CTE into each copy of its references, and then evaluate our filters
    // itself.
    if (nodes.stream().anyMatch(node -> node instanceof CTERelationDef && !node.deterministic())) {
      return plan;
    }
    // Spark runs the rule again on what it has returned.
    return nodes.stream().anyMatch(Join.class::isInstance)
            && nodes.stream()
                .anyMatch(
                    node ->
                        node instanceof DataSourceV2ScanRelation relation
                            && relation.scan() instanceof FastScan)
            && nodes.stream().allMatch(node -> node.getTagValue(OURS).isEmpty())
        ? new KeyPlanner(plan).visit(plan, 1)
        : plan;
  }
}

package io.icebergfast.extensions.rules;

import io.icebergfast.extensions.catalyst.Plans;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/**
 * To move a semi or anti join below an aggregate, Spark asks for a table's size before {@link
 * SwapTables} has run. Stock would answer by reading all manifests of an unpartitioned table, so
 * until then each table stands under a {@link SizedTable}.
 */
public final class SizeFromSummaries extends Rule<LogicalPlan> {
  private final SparkSession spark;

  public SizeFromSummaries(SparkSession spark) {
    this.spark = spark;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    // A cached plan comes here again after each write to its tables.
    LogicalPlan result =
        plan.containsPattern(TreePattern.LEFT_SEMI_OR_ANTI_JOIN())
                || plan.containsPattern(TreePattern.INTERSECT())
                || plan.containsPattern(TreePattern.EXCEPT())
            ? Plans.mapNodes(new Undo().apply(plan), this::sized)
            : plan;
    // Spark would analyze a changed plan again to cache it, and take a constant key for a position.
    // This is our last normalization rule, so it speaks for the others too.
    result.setAnalyzed();
    return result;
  }

  private LogicalPlan sized(LogicalPlan node) {
    if (node instanceof SubqueryAlias alias && alias.child() instanceof SizedTable sized) {
      // Spark finds the plans to uncache by an alias directly above a relation.
      return new SizedTable(Plans.withChild(alias, sized.children().head()));
    }
    return node instanceof DataSourceV2Relation && !SwapTables.tablesIn(spark, node).isEmpty()
        ? new SizedTable(node)
        : node;
  }

  /** Takes the nodes out again. */
  public static final class Undo extends Rule<LogicalPlan> {
    @Override
    public LogicalPlan apply(LogicalPlan plan) {
      return Plans.mapNodes(
          plan, node -> node instanceof SizedTable ? node.children().head() : node);
    }
  }
}

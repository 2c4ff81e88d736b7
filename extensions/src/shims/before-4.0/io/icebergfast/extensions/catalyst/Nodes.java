package io.icebergfast.extensions.catalyst;

import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.expressions.DynamicPruningSubquery;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.optimizer.BuildSide;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.InSubqueryExec;
import org.apache.spark.sql.execution.dynamicpruning.PartitionPruning;
import org.apache.spark.sql.internal.SQLConf;
import scala.Function1;
import scala.Option;

/** The parts of Catalyst that Spark 4.0 changed, as they are before. */
public final class Nodes {
  private Nodes() {}

  public static Aggregate aggregate(
      List<Expression> keys, List<NamedExpression> results, LogicalPlan child) {
    return new Aggregate(Plans.seq(keys), Plans.seq(results), child);
  }

  /**
   * Prunes a column by one of the keys in a join's broadcast. Without that join it does nothing.
   */
  public static DynamicPruningSubquery broadcastKeys(
      Expression column, LogicalPlan small, List<Expression> keys, int index) {
    return new DynamicPruningSubquery(
        column, small, Plans.seq(keys), index, true, NamedExpression.newExprId(), Option.empty());
  }

  /** The same subquery, whose result is not sent to executors. */
  public static InSubqueryExec forDriverOnly(InSubqueryExec in) {
    return new InSubqueryExec(
        in.child(), in.plan(), in.exprId(), /* shouldBroadcast= */ false, null, null);
  }

  public static Option<BuildSide> broadcastSide(Join join, boolean byHint, SQLConf conf) {
    return PartitionPruning.getBroadcastBuildSide(
        join.left(), join.right(), join.joinType(), join.hint(), byHint, conf);
  }

  /** Has the analyzer run a rule before it loads any table, and returns whether it can. */
  public static boolean injectBeforeResolution(
      SparkSessionExtensions extensions, Function1<SparkSession, Rule<LogicalPlan>> rule) {
    return false;
  }
}

package io.icebergfast.extensions.joins;

import io.icebergfast.extensions.catalyst.Plans;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.planning.ExtractEquiJoinKeys;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionByExpression;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.exchange.ENSURE_REQUIREMENTS$;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.internal.SQLConf;
import scala.Option;

/**
 * Lets a key subquery read the shuffle that a join makes of its side, and not that side's files. It
 * plans the very same shuffle, and Spark runs only one of the two.
 */
public final class JoinShuffles extends SparkStrategy {
  private static final TreeNodeTag<Boolean> OF_JOIN =
      new TreeNodeTag<>("iceberg-fast.join-shuffle");

  /** The keys by which a join within a plan shuffles this side of it, or none. */
  @SuppressWarnings("ReferenceEquality")
  static List<Expression> keysOf(LogicalPlan side, LogicalPlan within) {
    if (within instanceof Join join && (join.left() == side || join.right() == side)) {
      var equalities = ExtractEquiJoinKeys.unapply(join);
      return equalities.isEmpty() || KeyFilters.broadcastSide(join).isDefined()
          ? List.of()
          : Plans.list(join.left() == side ? equalities.get()._2() : equalities.get()._3());
    }
    return Plans.list(within.children()).stream()
        .flatMap(child -> keysOf(side, child).stream())
        .toList();
  }

  /** Without adaptive execution, reading a small shuffle would take hundreds of tasks. */
  static boolean canShare(LogicalPlan side) {
    return SQLConf.get().adaptiveExecutionEnabled() && isOneStage(side);
  }

  static LogicalPlan shuffled(LogicalPlan side, List<Expression> keys) {
    if (keys.isEmpty()) {
      return side;
    }
    LogicalPlan shuffle =
        new RepartitionByExpression(Plans.seq(keys), side, Option.empty(), Option.empty());
    shuffle.setTagValue(OF_JOIN, true);
    return shuffle;
  }

  public static boolean isForKeys(LogicalPlan node) {
    return node.getTagValue(OF_JOIN).isDefined();
  }

  /** Any other side may be partitioned already, and its own shuffles are shared as they are. */
  private static boolean isOneStage(LogicalPlan plan) {
    return plan.children().isEmpty()
        || ((plan instanceof Project
                || plan instanceof Filter
                || (plan instanceof Join join && KeyFilters.broadcastSide(join).isDefined()))
            && plan.children().forall(JoinShuffles::isOneStage));
  }

  @Override
  public scala.collection.immutable.List<SparkPlan> apply(LogicalPlan plan) {
    return Plans.seq(
        plan instanceof RepartitionByExpression shuffle && isForKeys(plan)
            ? List.of(
                new ShuffleExchangeExec(
                    shuffle.partitioning(),
                    planLater(shuffle.child()),
                    ENSURE_REQUIREMENTS$.MODULE$,
                    Option.empty()))
            : List.of());
  }
}

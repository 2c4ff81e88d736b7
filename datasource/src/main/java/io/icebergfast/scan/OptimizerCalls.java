package io.icebergfast.scan;

import org.apache.spark.sql.catalyst.rules.RuleExecutor;

/**
 * Tells pushdown into a query from pushdown into a subquery. Spark tells a source nothing of the
 * plan, but its optimizer calls itself for each subquery, which the stack shows.
 */
final class OptimizerCalls {
  private OptimizerCalls() {}

  /** Also false if the optimizer is not found on the stack, so that a doubt only costs time. */
  static boolean isForOutermostQuery() {
    long depth =
        StackWalker.getInstance().walk(frames -> frames.filter(OptimizerCalls::runsRules).count());
    return depth == 1;
  }

  private static boolean runsRules(StackWalker.StackFrame frame) {
    return frame.getClassName().equals(RuleExecutor.class.getName())
        && frame.getMethodName().equals("execute");
  }
}

package io.icebergfast.extensions.explain;

import io.icebergfast.extensions.catalyst.ChangeTargets;
import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.extensions.catalyst.Relations;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.common.DynMethods;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.ReplaceData;
import org.apache.spark.sql.catalyst.plans.logical.RowLevelWrite;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.WithCTE;
import org.apache.spark.sql.connector.write.RowLevelOperation;
import org.apache.spark.sql.connector.write.RowLevelOperationTable;
import org.jspecify.annotations.Nullable;

/** What a statement reads, as queries that write nothing. */
final class StatementReads {
  private StatementReads() {}

  /**
   * A query itself, the query under a write, or several for a multi-table INSERT. None for any
   * other command.
   */
  static List<LogicalPlan> of(LogicalPlan analyzed) {
    if (!analyzed.exists(Command.class::isInstance)) {
      return List.of(analyzed);
    } else if (analyzed instanceof WithCTE with) {
      return of(with.plan()).stream()
          .<LogicalPlan>map(query -> new WithCTE(query, with.cteDefs()))
          .toList();
    } else if (analyzed instanceof Union) {
      return Plans.list(analyzed.children()).stream()
          .flatMap(insert -> of(insert).stream())
          .toList();
    } else if (analyzed instanceof ReplaceData rewrite) {
      return List.of(changedRows(rewrite));
    }
    // The commands that write a query's rows share no type, but they share this name.
    return member(analyzed, "query") instanceof LogicalPlan query
            && !analyzed.nodeName().contains("View")
        ? List.of(withPlainTarget(query, null))
        : List.of();
  }

  /** Whether it is a DELETE without a subquery, which may drop whole files and read no row. */
  static boolean isPlainDelete(LogicalPlan analyzed) {
    return analyzed instanceof RowLevelWrite change
        && change.operation().command() == RowLevelOperation.Command.DELETE
        && !SubqueryExpression.hasSubquery(change.condition());
  }

  /** Whether Spark would change the target's schema as soon as it analyzes a statement. */
  static boolean evolvesSchema(LogicalPlan parsed) {
    return parsed.exists(node -> Objects.equals(member(node, "withSchemaEvolution"), true));
  }

  private static @Nullable Object member(LogicalPlan node, String name) {
    return DynMethods.builder(name).impl(node.getClass()).orNoop().build(node).invoke();
  }

  /** Copy-on-write also copies the other rows of the files that it rewrites. Stock reads those. */
  private static LogicalPlan changedRows(ReplaceData rewrite) {
    LogicalPlan rows = rewrite.query();
    while (rows instanceof Project) {
      rows = rows.children().head();
    }
    return switch (rewrite.operation().command()) {
      case DELETE -> new Filter(rewrite.condition(), (LogicalPlan) rewrite.originalTable());
      // With a subquery in the condition, it is a union of the changed rows and the others.
      case UPDATE ->
          rows instanceof Union
              ? withPlainTarget(rows.children().head(), null)
              : withPlainTarget(rewrite.query(), rewrite.condition());
      case MERGE ->
          withPlainTarget(
              rewrite.query(),
              rewrite.groupFilterCondition().isDefined()
                  ? rewrite.groupFilterCondition().get()
                  : null);
    };
  }

  /** A scan of the change's own table would become the one by which the writer validates. */
  private static LogicalPlan withPlainTarget(LogicalPlan query, @Nullable Expression matches) {
    return Plans.mapRelations(
        query,
        relation -> {
          if (!(relation.table() instanceof RowLevelOperationTable change)) {
            return relation;
          }
          LogicalPlan plain =
              ChangeTargets.mark(
                  Relations.copy(
                      relation, change.table(), relation.identifier(), relation.options()));
          return matches == null ? plain : new Filter(matches, plain);
        });
  }
}

package io.icebergfast.extensions.rules;

import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.extensions.catalyst.Relations;
import io.icebergfast.spark.FastTable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.catalyst.AliasIdentifier;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionWithRandomSeed;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationDef;
import org.apache.spark.sql.catalyst.plans.logical.CTERelationRef;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Sample;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import scala.Product;

/**
 * Marks the scans under a sample or a function with a given seed, for {@link SwapTables} to leave
 * alone. Spark draws by a row's split and its place there, and our splits are not stock's.
 *
 * <p>It runs before the optimizer, which plans each subquery's scans without seeing what is above.
 * The mark is a tag and not an option, so that the relation still matches a cached one.
 */
public final class MarkSampledScans extends Rule<LogicalPlan> {
  public static final String REASON =
      "it lies under a sample or a seeded function, which would draw other rows from other splits";

  private static final TreeNodeTag<Boolean> SAMPLED = new TreeNodeTag<>("iceberg-fast.sampled");
  // Spark draws 64 bits for a seed, so only one in 32,768 of its own is this small.
  private static final long LARGEST_TYPED_SEED = 1L << 48;

  static boolean isMarked(DataSourceV2Relation relation) {
    return relation.getTagValue(SAMPLED).isDefined();
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    Set<Long> sampledCtes = new HashSet<>();
    LogicalPlan marked;
    int known;
    // A CTE is defined before the reference that shows it to be sampled.
    do {
      known = sampledCtes.size();
      marked = mark(plan, false, sampledCtes);
    } while (sampledCtes.size() > known);
    return marked;
  }

  private static LogicalPlan mark(LogicalPlan node, boolean belowDraw, Set<Long> sampledCtes) {
    boolean sampled =
        belowDraw
            || draws(node)
            || (node instanceof CTERelationDef cte && sampledCtes.contains(cte.id()));
    if (sampled && node instanceof DataSourceV2Relation relation) {
      return mark(relation);
    } else if (sampled && node instanceof CTERelationRef reference) {
      sampledCtes.add(reference.cteId());
    }
    LogicalPlan marked = node.mapChildren(child -> mark(child, sampled, sampledCtes));
    return node.subqueries().isEmpty()
        ? marked
        : (LogicalPlan)
            marked.mapExpressions(
                expression ->
                    Plans.replace(
                        expression,
                        part ->
                            part instanceof SubqueryExpression subquery
                                ? subquery.withNewPlan(mark(subquery.plan(), sampled, sampledCtes))
                                : null));
  }

  private static LogicalPlan mark(DataSourceV2Relation relation) {
    if (isMarked(relation)
        || !(relation.table() instanceof SparkTable || relation.table() instanceof FastTable)) {
      return relation;
    }
    // Other DataFrames share the original.
    DataSourceV2Relation copy =
        Relations.copy(relation, relation.table(), relation.identifier(), relation.options());
    copy.setTagValue(SAMPLED, true);
    // Spark would drop a copy that equals the original. It looks through an alias for cached plans,
    // and finds those to uncache by the alias's name.
    return new SubqueryAlias(fullName(relation), copy);
  }

  private static AliasIdentifier fullName(DataSourceV2Relation relation) {
    if (relation.catalog().isEmpty() || relation.identifier().isEmpty()) {
      return new AliasIdentifier(relation.name());
    }
    Identifier name = relation.identifier().get();
    List<String> qualifier = new ArrayList<>(List.of(relation.catalog().get().name()));
    qualifier.addAll(List.of(name.namespace()));
    return new AliasIdentifier(name.name(), Plans.seq(qualifier));
  }

  private static boolean draws(LogicalPlan node) {
    return node instanceof Sample
        || Plans.expressions(node).stream().anyMatch(MarkSampledScans::draws);
  }

  private static boolean draws(Expression expression) {
    if (expression instanceof SubqueryExpression subquery) {
      // A correlated subquery becomes a join, and may then draw once for each outer row.
      return subquery.isCorrelated()
          && Plans.nodes(subquery.plan()).stream().anyMatch(MarkSampledScans::draws);
    }
    return expression instanceof ExpressionWithRandomSeed random && hasGivenSeed(random);
  }

  /** By now the analyzer has drawn a seed for each function that had none. */
  private static boolean hasGivenSeed(ExpressionWithRandomSeed function) {
    // The last parameter of rand(), randn(), uniform() and randstr() says that the seed is hidden.
    if (function instanceof Product call
        && call.productElement(call.productArity() - 1) instanceof Boolean hidesSeed) {
      return !hidesSeed;
    }
    // uuid() and shuffle() do not remember where theirs came from.
    return !(function.seedExpression() instanceof Literal literal
            && literal.value() instanceof Long seed)
        || (seed >= -LARGEST_TYPED_SEED && seed <= LARGEST_TYPED_SEED);
  }
}

package io.icebergfast.extensions.rules;

import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.pushdown.TopN;
import io.icebergfast.pushdown.TopN.SortColumn;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NullsFirst$;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Subquery;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.jspecify.annotations.Nullable;

/**
 * Adds to each fast scan's request what Spark's pushdown does not offer: the filters that it does
 * not translate, and the top-N or aggregate above them.
 */
public final class PushDownOperators extends Rule<LogicalPlan> {
  private final SparkSession spark;

  public PushDownOperators(SparkSession spark) {
    this.spark = spark;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    // Spark takes a correlated subquery's aggregate apart later, and expects it as it was written.
    return visit(plan, !(plan instanceof Subquery subquery && subquery.correlated()), true);
  }

  private LogicalPlan visit(LogicalPlan plan, boolean rewritesAggregates, boolean mayCoalesce) {
    LogicalPlan rewritten = null;
    if (plan instanceof Aggregate aggregate && rewritesAggregates) {
      FilteredRelation relation = FilteredRelation.of(aggregate.child(), spark);
      rewritten = relation == null ? null : AggregateRewrite.of(aggregate, relation, mayCoalesce);
      rewritten =
          relation == null || rewritten != null
              ? rewritten
              : FoldMetadataAggregates.of(aggregate, relation);
    } else if (plan instanceof LocalLimit limit
        && limit.limitExpr() instanceof Literal count
        && count.value() instanceof Integer rows) {
      LogicalPlan pushed = withTopN(limit.child(), rows);
      rewritten = pushed == null ? null : Plans.withChild(limit, pushed);
    } else if (plan instanceof Filter) {
      FilteredRelation relation = FilteredRelation.of(plan, spark);
      rewritten = relation == null ? null : relation.with(relation.request());
    }
    boolean below = mayCoalesce && !sortsByComputedKey(plan);
    return rewritten != null
        ? rewritten
        : plan.mapChildren(child -> visit(child, rewritesAggregates, below));
  }

  /**
   * Such a sort keeps its shuffle. Within one partition Spark takes keys that share a buffer, as
   * those of from_csv do, for equal, and only the shuffle puts them in order.
   */
  private static boolean sortsByComputedKey(LogicalPlan plan) {
    return plan instanceof Sort sort
        && !Plans.list(sort.order()).stream().allMatch(key -> key.child() instanceof Attribute);
  }

  private @Nullable LogicalPlan withTopN(LogicalPlan plan, int rows) {
    if (plan instanceof Project project) {
      LogicalPlan pushed = withTopN(project.child(), rows);
      return pushed == null ? null : Plans.withChild(project, pushed);
    }
    FilteredRelation relation =
        plan instanceof Sort sort && sort.global()
            ? FilteredRelation.of(sort.child(), spark)
            : null;
    if (relation == null || relation.flagsDeletes()) {
      return null;
    }
    Stream<SortOrder> order = Plans.list(((Sort) plan).order()).stream();
    TopN topN =
        TopN.of(order.map(by -> sortColumn(by, relation)).toList(), rows, relation.settings());
    ScanRequest request = topN == null ? null : relation.request(topN);
    return request == null ? null : Plans.withChild(plan, relation.with(request));
  }

  private static @Nullable SortColumn sortColumn(SortOrder order, FilteredRelation relation) {
    NestedField column = relation.columns().primitive(relation.inlined(order.child()));
    return SortColumn.of(column, !order.isAscending(), order.nullOrdering() instanceof NullsFirst$);
  }
}

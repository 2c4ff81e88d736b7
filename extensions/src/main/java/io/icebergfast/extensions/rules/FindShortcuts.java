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
 * Tells each fast scan what Spark's pushdown cannot: the filters that it does not translate, and
 * the top-N or aggregate above them.
 */
public final class FindShortcuts extends Rule<LogicalPlan> {
  private final SparkSession spark;

  public FindShortcuts(SparkSession spark) {
    this.spark = spark;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    // Spark takes a correlated subquery's aggregate apart later, and expects it as it was written.
    return visit(plan, !(plan instanceof Subquery subquery && subquery.correlated()), true);
  }

  private LogicalPlan visit(LogicalPlan plan, boolean rewritesAggregates, boolean mayCoalesce) {
    LogicalPlan found = null;
    if (plan instanceof Aggregate aggregate && rewritesAggregates) {
      FilteredRelation reading = FilteredRelation.of(aggregate.child(), spark);
      found = reading == null ? null : AggregateRewrite.of(aggregate, reading, mayCoalesce);
      found =
          reading == null || found != null ? found : FoldMetadataAggregates.of(aggregate, reading);
    } else if (plan instanceof LocalLimit limit
        && limit.limitExpr() instanceof Literal count
        && count.value() instanceof Integer rows) {
      LogicalPlan ranked = withTopN(limit.child(), rows);
      found = ranked == null ? null : Plans.withChild(limit, ranked);
    } else if (plan instanceof Filter) {
      FilteredRelation reading = FilteredRelation.of(plan, spark);
      found = reading == null ? null : reading.with(reading.request());
    }
    boolean below = mayCoalesce && !sortsByComputedKey(plan);
    return found != null
        ? found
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
      LogicalPlan ranked = withTopN(project.child(), rows);
      return ranked == null ? null : Plans.withChild(project, ranked);
    }
    FilteredRelation reading =
        plan instanceof Sort sort && sort.global()
            ? FilteredRelation.of(sort.child(), spark)
            : null;
    if (reading == null || reading.flagsDeletes()) {
      return null;
    }
    Stream<SortOrder> order = Plans.list(((Sort) plan).order()).stream();
    TopN topN =
        TopN.of(order.map(by -> sortColumn(by, reading)).toList(), rows, reading.settings());
    ScanRequest request = topN == null ? null : reading.request(topN);
    return request == null ? null : Plans.withChild(plan, reading.with(request));
  }

  private static @Nullable SortColumn sortColumn(SortOrder order, FilteredRelation reading) {
    NestedField column = reading.columns().primitive(reading.inlined(order.child()));
    return SortColumn.of(column, !order.isAscending(), order.nullOrdering() instanceof NullsFirst$);
  }
}

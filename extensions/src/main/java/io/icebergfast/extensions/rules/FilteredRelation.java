package io.icebergfast.extensions.rules;

import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.extensions.catalyst.Relations;
import io.icebergfast.pushdown.ScanFilter;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.pushdown.TopN;
import io.icebergfast.scan.AggregateScan;
import io.icebergfast.spark.FastTable;
import io.icebergfast.table.ReadVersion;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.MetadataColumns;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.jspecify.annotations.Nullable;

/** A fast table under a filter and a projection, either of which may be missing. */
record FilteredRelation(
    LogicalPlan top,
    @Nullable Expression filter,
    Map<ExprId, Expression> aliases,
    FastTable table,
    TableColumns columns,
    Settings settings) {

  static @Nullable FilteredRelation of(LogicalPlan top, SparkSession spark) {
    Map<ExprId, Expression> aliases = new HashMap<>();
    LogicalPlan node = top;
    if (node instanceof Project project && project.deterministic()) {
      for (NamedExpression column : Plans.list(project.projectList())) {
        if (column instanceof Alias alias) {
          aliases.put(alias.exprId(), alias.child());
        }
      }
      node = project.child();
    }
    Expression filter = node instanceof Filter test ? test.condition() : null;
    node = node instanceof Filter test ? test.child() : node;
    // A filter such as rand() < 0.1 would draw other rows if the scan dropped some first.
    if (!(node instanceof DataSourceV2Relation relation)
        || !(relation.table() instanceof FastTable table)
        || (filter != null && !filter.deterministic())) {
      return null;
    }
    ReadVersion version = table.versionToRead(relation.options());
    Settings settings = FastTable.settings(spark, table.catalog(), relation.options());
    return version.obstacle() != null || !settings.get(Options.ENABLED)
        ? null
        : new FilteredRelation(
            top, filter, aliases, table, new TableColumns(relation, version.schema()), settings);
  }

  /** An expression over the projection, as one over the table. */
  Expression inlined(Expression expression) {
    return Plans.replace(
        expression, part -> part instanceof Attribute column ? aliases.get(column.exprId()) : null);
  }

  /** Deleted rows are then returned, so none of the counts in metadata holds. */
  boolean flagsDeletes() {
    return Plans.list(columns.relation().output()).stream()
        .anyMatch(column -> column.name().equals(MetadataColumns.IS_DELETED.name()));
  }

  /** A request for the rows of the filter. */
  ScanRequest request() {
    return request(new FilterTranslator(filter, columns, settings).filter());
  }

  private ScanRequest request(ScanFilter translated) {
    return ScanRequest.of(table.request().mode()).withFilter(translated);
  }

  /** Returns null if the scan cannot evaluate the whole filter. */
  @Nullable ScanRequest request(TopN topN) {
    ScanFilter translated = new FilterTranslator(filter, columns, settings).filterForTopN();
    return translated == null ? null : request(translated).withTopN(topN);
  }

  /** Returns null where metadata cannot or may not answer an aggregate over this filter. */
  @Nullable ScanRequest requestForAggregate() {
    ScanRequest request = flagsDeletes() ? null : request();
    return request != null
            && request.filter().exact()
            && table.allowsAggregates(columns.relation().options())
        ? request
        : null;
  }

  List<String> names(List<Expression> results) {
    return results.stream().map(result -> Plans.text(inlined(result))).toList();
  }

  /** What manifests answer of a request's aggregate, whose columns are these results. */
  @Nullable AggregateScan answer(
      ScanRequest request, List<Expression> results, boolean allOrNothing) {
    List<String> filters =
        Stream.ofNullable(filter).flatMap(Plans::conjuncts).map(Plans::text).toList();
    ScanRequest described = request.withFilter(request.filter().describedAs(filters));
    return table.answer(columns.relation().options(), described, names(results), allOrNothing);
  }

  LogicalPlan with(ScanRequest request) {
    return with(top, table.with(request));
  }

  private static LogicalPlan with(LogicalPlan node, FastTable table) {
    return node instanceof DataSourceV2Relation relation
        ? Relations.copy(relation, table, relation.identifier(), relation.options())
        : node.mapChildren(child -> with(child, table));
  }
}

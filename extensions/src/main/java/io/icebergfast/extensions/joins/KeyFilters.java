package io.icebergfast.extensions.joins;

import io.icebergfast.expression.SparkValues;
import io.icebergfast.extensions.catalyst.Nodes;
import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.scan.FastScan;
import io.icebergfast.scan.JoinKeys;
import java.util.List;
import org.apache.spark.sql.catalyst.FileSourceOptions;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.DynamicPruningExpression;
import org.apache.spark.sql.catalyst.expressions.DynamicPruningSubquery;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.InSubquery;
import org.apache.spark.sql.catalyst.expressions.ListQuery;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.OctetLength;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Average;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.catalyst.optimizer.BuildSide;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.NO_BROADCAST_AND_REPLICATION$;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionByExpression;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.InMemoryFileIndex;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Option;

/** Makes the dynamic filters through which Spark hands a scan the keys of a join. */
final class KeyFilters {
  // Up to this many full lists may reach the driver before it finds that there are too many keys.
  private static final int MAX_LISTS_AT_ONCE = 4;

  // In a full list. A shorter one may have longer keys.
  private static final int MAX_KEY_BYTES = 64;

  private KeyFilters() {}

  static Option<BuildSide> broadcastSide(Join join) {
    Option<BuildSide> hinted = Nodes.broadcastSide(join, true, SQLConf.get());
    // MERGE only forbids a broadcast of its target.
    boolean bySize =
        join.hint().rightHint().isEmpty()
            && join.hint()
                .leftHint()
                .forall(hint -> hint.strategy().contains(NO_BROADCAST_AND_REPLICATION$.MODULE$));
    return hinted.isDefined() || !bySize ? hinted : Nodes.broadcastSide(join, false, SQLConf.get());
  }

  /** Reads a plan once more for its keys, and stops when it has too many. */
  static Expression subquery(Expression column, LogicalPlan source, Expression key) {
    Literal limit = new Literal(JoinKeys.MAX_KEYS + 1, DataTypes.IntegerType);
    LogicalPlan limited = new LocalLimit(limit, project(shortened(key, mostRows(source)), source));
    // A limit at the very top would run one task after another, and not all at once.
    LogicalPlan keys =
        mostRows(source) <= (long) MAX_LISTS_AT_ONCE * JoinKeys.MAX_KEYS
            ? limited
            : project(limited.output().head(), new GlobalLimit(limit, limited));
    ListQuery list =
        new ListQuery(
            keys,
            Plans.seq(List.of()),
            NamedExpression.newExprId(),
            1,
            Plans.seq(List.of()),
            Option.empty());
    return new DynamicPruningExpression(new InSubquery(Plans.seq(List.of(column)), list));
  }

  private static LogicalPlan project(Expression key, LogicalPlan child) {
    return new Project(
        Plans.seq(List.of(Plans.alias(key, "key", NamedExpression.newExprId()))), child);
  }

  /**
   * Bounds a list in bytes. A key that is too long becomes a null, for which the scan drops the
   * list.
   */
  private static Expression shortened(Expression key, long mostRows) {
    if (!SparkValues.isText(key.dataType())) {
      return key;
    }
    int maxBytes = MAX_KEY_BYTES * (int) Math.max(1, JoinKeys.MAX_KEYS / Math.max(1, mostRows));
    Literal empty =
        new Literal(
            key.dataType() instanceof BinaryType ? new byte[0] : UTF8String.EMPTY_UTF8,
            key.dataType());
    return new If(
        new GreaterThan(new OctetLength(key), new Literal(maxBytes, DataTypes.IntegerType)),
        new Literal(null, key.dataType()),
        new Coalesce(Plans.seq(List.of(key, empty))));
  }

  /** The most rows that a plan can bring to the driver. */
  private static long mostRows(LogicalPlan plan) {
    if (plan instanceof Project
        || plan instanceof Filter
        || plan instanceof RepartitionByExpression) {
      return mostRows(plan.children().head());
    } else if (plan instanceof DataSourceV2ScanRelation relation
        && relation.scan() instanceof FastScan scan) {
      return scan.estimates().fileRows();
    }
    // These are there already. An RDD gives keys only through HeldRows.
    return plan instanceof LocalRelation || plan instanceof LogicalRDD ? 0 : Long.MAX_VALUE;
  }

  /** Whether a plan gives the same rows each time, and has no effects. */
  static boolean isRepeatable(LogicalPlan plan) {
    boolean node;
    if (plan instanceof DataSourceV2ScanRelation relation) {
      node = relation.scan() instanceof FastScan scan && scan.isRepeatable();
    } else if (plan instanceof LogicalRelation relation) {
      node = relation.relation() instanceof HadoopFsRelation files && isRepeatable(files);
    } else if (plan instanceof Filter filter) {
      node =
          Plans.conjuncts(filter.condition())
              .allMatch(part -> Estimates.isRuntimeFilter(part) || Plans.isBuiltIn(part));
    } else {
      node =
          plan instanceof LocalRelation
              || plan instanceof Range
              || ((plan instanceof Project
                      || plan instanceof Join
                      || plan instanceof Union
                      || plan instanceof Aggregate)
                  && plan.expressions().forall(KeyFilters::isRepeatable));
    }
    return node && plan.children().forall(KeyFilters::isRepeatable);
  }

  /**
   * The files are listed once. Text formats are left out, since their rows depend on the columns.
   */
  private static boolean isRepeatable(HadoopFsRelation files) {
    FileSourceOptions options = new FileSourceOptions(files.options());
    return files.location().getClass() == InMemoryFileIndex.class
        && files.fileFormat().getClass() == ParquetFileFormat.class
        && !options.ignoreCorruptFiles()
        && !options.ignoreMissingFiles();
  }

  private static boolean isRepeatable(Expression expression) {
    // Any other aggregate is left in place, and is then not taken for a built-in.
    return Plans.isBuiltIn(
        Plans.replace(
            expression,
            part ->
                part instanceof AggregateExpression call && ignoresOrder(call)
                    ? new Literal(null, call.dataType())
                    : null));
  }

  private static boolean ignoresOrder(AggregateExpression call) {
    AggregateFunction function = call.aggregateFunction();
    return (function instanceof Count
            || function instanceof Sum
            || function instanceof Average
            || function instanceof Min
            || function instanceof Max)
        && SparkValues.isFlat(call.dataType())
        && !SparkValues.isFloating(call.dataType())
        && function.children().forall(Plans::isBuiltIn)
        && call.filter().forall(Plans::isBuiltIn);
  }

  /** How deep dynamic filters, ours or Spark's, lie within each other's subqueries. */
  static int depth(LogicalPlan plan) {
    int depth = 0;
    for (LogicalPlan child : Plans.list(plan.children())) {
      depth = Math.max(depth, depth(child));
    }
    for (Expression part :
        plan instanceof Filter ? Plans.expressions(plan) : List.<Expression>of()) {
      // Spark has turned the query's own IN subqueries into joins, so a list is a key subquery.
      if (part instanceof DynamicPruningSubquery || part instanceof ListQuery) {
        depth = Math.max(depth, 1 + depth(((SubqueryExpression) part).plan()));
      }
    }
    return depth;
  }
}

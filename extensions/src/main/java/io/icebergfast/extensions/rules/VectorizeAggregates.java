package io.icebergfast.extensions.rules;

import io.icebergfast.config.Options;
import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.extensions.comet.NativeEngines;
import io.icebergfast.extensions.vectorized.PipelineBuilder;
import io.icebergfast.extensions.vectorized.VectorAggregateExec;
import io.icebergfast.scan.FastScan;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.Partial$;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.execution.ExpandExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;
import org.apache.spark.sql.execution.aggregate.SortAggregateExec;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.internal.SQLConf;
import org.jspecify.annotations.Nullable;
import scala.collection.Seq;

/**
 * Replaces a partial aggregate, with the projections and filters between it and a fast scan, by one
 * node that works on the scan's columns. It does so only under a shuffle, which asks for no order
 * and no partitioning.
 */
public final class VectorizeAggregates extends Rule<SparkPlan> {
  /** On a scan: why the aggregate above it stayed Spark's. */
  public static final TreeNodeTag<String> OBSTACLE =
      new TreeNodeTag<>("icebergFastAggregateObstacle");

  private static final int FEW_GROUPS = 1 << 16;

  private final SparkSession spark;

  public VectorizeAggregates(SparkSession spark) {
    this.spark = spark;
  }

  @Override
  public SparkPlan apply(SparkPlan plan) {
    return plan.mapChildren(
        child ->
            child instanceof BaseAggregateExec aggregate && isFirstStage(aggregate)
                ? replace(aggregate, plan instanceof ShuffleExchangeExec)
                : apply(child));
  }

  private static boolean isFirstStage(BaseAggregateExec aggregate) {
    return aggregate.requiredChildDistributionExpressions().isEmpty()
        && aggregate
            .aggregateExpressions()
            .forall(call -> call.mode() instanceof Partial$ && !call.isDistinct());
  }

  private SparkPlan replace(BaseAggregateExec aggregate, boolean shuffled) {
    SparkPlan original = (SparkPlan) aggregate;
    SparkPlan child = original.children().head();
    child =
        aggregate instanceof SortAggregateExec && child instanceof SortExec sort
            ? sort.child()
            : child;
    SparkPlan leaf = child;
    while (leaf instanceof ProjectExec
        || leaf instanceof FilterExec
        || leaf instanceof ExpandExec) {
      leaf = leaf.children().head();
    }
    if (!(leaf instanceof BatchScanExec scan) || !(scan.scan() instanceof FastScan fast)) {
      return apply(original);
    }
    String obstacle = obstacle(scan, fast, child, aggregate, shuffled);
    if (obstacle == null) {
      try {
        SparkPlan replacement =
            VectorAggregateExec.of(
                PipelineBuilder.build(aggregate, child),
                original.output(),
                describe(aggregate, child),
                scan);
        // Adaptive execution needs the link to the logical plan.
        replacement.copyTagsFrom(original);
        return replacement;
      } catch (PipelineBuilder.UnsupportedException e) {
        obstacle = e.getMessage();
      }
    }
    scan.setTagValue(OBSTACLE, obstacle);
    return original;
  }

  private @Nullable String obstacle(
      BatchScanExec exec,
      FastScan scan,
      SparkPlan child,
      BaseAggregateExec aggregate,
      boolean shuffled) {
    if (!scan.settings().get(Options.PARTIAL_AGGREGATES)) {
      return Options.PARTIAL_AGGREGATES.key() + " is off";
    } else if (NativeEngines.reasonToStandDown(spark) != null) {
      return "Comet or Gluten runs the operators";
    } else if (NativeEngines.worksWithComet(spark)
        && (scan.usage().joined() || likelyGroups(aggregate, exec, scan) > FEW_GROUPS)) {
      // Comet takes a join only with both of its sides, and is faster at shuffling many groups.
      return "Comet can then take it, with its shuffle";
    } else if (scan.columnarSupportMode() != Scan.ColumnarSupportMode.SUPPORTED) {
      return "the scan returns rows, and not columns";
    } else if (child.exists(ExpandExec.class::isInstance)) {
      return "it has grouping sets, or DISTINCT on several expressions";
    }
    return shuffled ? null : "no shuffle follows it";
  }

  private static double likelyGroups(
      BaseAggregateExec aggregate, BatchScanExec exec, FastScan scan) {
    double groups = 1;
    for (NamedExpression key : Plans.list(aggregate.groupingExpressions())) {
      Integer column =
          key instanceof Attribute bare && exec.outputSet().contains(bare)
              ? scan.keyColumn(List.of(bare.name()))
              : null;
      groups *=
          column == null
              ? Double.POSITIVE_INFINITY
              : (double) Math.max(1, scan.estimates().likelyDistinctValues(column));
    }
    return groups;
  }

  private static String describe(BaseAggregateExec aggregate, SparkPlan child) {
    List<Expression> filters =
        Plans.nodes(child).stream()
            .takeWhile(node -> !(node instanceof BatchScanExec))
            .filter(FilterExec.class::isInstance)
            .map(node -> ((FilterExec) node).condition())
            .toList();
    int maxFields = SQLConf.get().maxToStringFields();
    Function<Seq<?>, String> list =
        items ->
            "["
                + Plans.list(items).stream()
                    .limit(maxFields)
                    .map(Object::toString)
                    .collect(Collectors.joining(", "))
                + (items.size() > maxFields ? ", ...]" : "]");
    return "(keys=%s, functions=%s, filters=%s)"
        .formatted(
            list.apply(aggregate.groupingExpressions()),
            list.apply(aggregate.aggregateExpressions()),
            list.apply(Plans.seq(filters)));
  }
}

package io.icebergfast.extensions.explain;

import io.icebergfast.extensions.catalyst.IcebergFunctions;
import io.icebergfast.extensions.catalyst.Plans;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.ApplyFunctionExpression;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.CallMethodViaReflection;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.InputFileName;
import org.apache.spark.sql.catalyst.expressions.MonotonicallyIncreasingID;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.catalyst.expressions.RowFrame$;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.expressions.SpecifiedWindowFrame;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;
import org.apache.spark.sql.catalyst.expressions.UserDefinedGenerator;
import org.apache.spark.sql.catalyst.expressions.WindowExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.V2Aggregator;
import org.apache.spark.sql.catalyst.expressions.objects.Invoke;
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.CollectMetrics;
import org.apache.spark.sql.catalyst.plans.logical.Deduplicate;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeRows;
import org.apache.spark.sql.catalyst.plans.logical.ObjectConsumer;
import org.apache.spark.sql.catalyst.plans.logical.ObjectProducer;
import org.apache.spark.sql.catalyst.plans.logical.Offset;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Sample;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Tail;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.connector.catalog.functions.ScalarFunction;
import org.apache.spark.sql.execution.aggregate.TypedAggregateExpression;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.jspecify.annotations.Nullable;

/** Tells from an analyzed plan how far two correct runs of it can differ. */
public final class Determinism {
  private static final Set<String> ORDER_DEPENDENT =
      Set.of(
          "First",
          "Last",
          "AnyValue",
          "CollectList",
          "CollectSet",
          "ListAgg",
          "MaxBy",
          "MinBy",
          "Mode",
          "ApproximatePercentile",
          "RowNumber",
          "NTile",
          "Lag",
          "Lead",
          "NthValue");
  private static final Set<String> EXACT = Set.of("Min", "Max");

  // By name, because each release of Spark adds nodes for Python.
  private static final Pattern USER_CODE =
      Pattern.compile("RDD|Pandas|Arrow|Python|PySpark|UDTF|Script|TypedFilter|AppendColumns");

  private Determinism() {}

  /** Whether a result holds floating-point arithmetic over many rows. */
  static boolean sumsFloats(LogicalPlan plan) {
    return aggregatesFloats(plan, false);
  }

  /** Whether it has a floating-point MIN or MAX, which may return either zero. */
  static boolean picksFloats(LogicalPlan plan) {
    return aggregatesFloats(plan, true);
  }

  private static boolean aggregatesFloats(LogicalPlan plan, boolean exactly) {
    return Plans.nodes(plan).stream()
        .flatMap(node -> Plans.expressions(node).stream())
        .anyMatch(
            expression ->
                expression instanceof AggregateFunction
                    && EXACT.contains(expression.getClass().getSimpleName()) == exactly
                    && (expression.dataType() instanceof DoubleType
                        || expression.dataType() instanceof FloatType));
  }

  /**
   * Why two correct runs may return other rows, or null.
   *
   * @param hasTies whether different rows of a window's input have the same keys
   */
  public static @Nullable String whyNoSingleAnswer(LogicalPlan plan, Predicate<Window> hasTies) {
    for (LogicalPlan node : Plans.nodes(plan)) {
      if ((node instanceof LocalLimit || node instanceof Offset || node instanceof Tail)
          && !isTotallyOrdered(node.children().head(), Plans.list(node.output()))) {
        return "it has a LIMIT or OFFSET without a total order";
      } else if (node instanceof Sample) {
        return "it takes a sample";
      } else if (node instanceof Deduplicate deduplicate
          && deduplicate.keys().size() < node.output().size()) {
        return "it keeps any one of several duplicates";
      }
      List<Expression> expressions = Plans.expressions(node);
      Optional<Expression> ordered =
          expressions.stream().filter(Determinism::dependsOnOrder).findFirst();
      if (ordered.isPresent()) {
        if (!(node instanceof Window window)) {
          return ordered.get().prettyName() + "() can depend on the order in which rows arrive";
        } else if (!covers(valuesOf(window), Plans.list(window.child().output()))
            && hasTies.test(window)) {
          return "rows can tie in the order of a window";
        }
      }
      for (Expression expression : expressions) {
        if (isRandom(expression, node)) {
          return expression.prettyName() + "() is not deterministic";
        }
      }
    }
    return null;
  }

  /** Why a query must not run a second time, or null. */
  static @Nullable String whyNotTwice(LogicalPlan plan) {
    for (LogicalPlan node : Plans.nodes(plan)) {
      if (node instanceof ObjectConsumer
          || node instanceof ObjectProducer
          || USER_CODE.matcher(node.nodeName()).find()) {
        return "it reads an RDD or runs a user's code";
      } else if (node instanceof CollectMetrics) {
        return "it observes metrics";
      }
      for (Expression expression : Plans.expressions(node)) {
        if (isUserDefined(expression)) {
          return "it has a user-defined function";
        } else if (isRandom(expression, node)) {
          return "it has a function that is not deterministic";
        }
      }
    }
    return null;
  }

  private static boolean isUserDefined(Expression call) {
    return IcebergFunctions.nameOf(call).isEmpty()
        && (call instanceof UserDefinedExpression
            || call instanceof TypedAggregateExpression
            || call instanceof UserDefinedGenerator
            || call instanceof V2Aggregator
            || call instanceof ApplyFunctionExpression
            || call instanceof CallMethodViaReflection
            || (call instanceof Invoke invoke
                && invoke.functionName().equals(ScalarFunction.MAGIC_METHOD_NAME))
            || (call instanceof StaticInvoke magic
                && ScalarFunction.class.isAssignableFrom(magic.staticObject())));
  }

  /** Spark numbers the target's rows of a MERGE only to find duplicate matches. */
  private static boolean isRandom(Expression expression, LogicalPlan node) {
    return !expression.deterministic()
        && Plans.list(expression.children()).stream().allMatch(Expression::deterministic)
        && !(expression instanceof InputFileName)
        && !(expression instanceof PlanExpression)
        && !(expression instanceof MonotonicallyIncreasingID
            && node.output().exists(column -> column.name().equals(MergeRows.ROW_ID())));
  }

  private static boolean dependsOnOrder(Expression expression) {
    return ORDER_DEPENDENT.contains(expression.getClass().getSimpleName())
        || (expression instanceof WindowExpression over
            && over.windowFunction() instanceof AggregateExpression
            && over.windowSpec().frameSpecification() instanceof SpecifiedWindowFrame frame
            && frame.frameType() instanceof RowFrame$
            && !frame.isUnbounded());
  }

  /** What a window partitions and orders by. */
  static List<Expression> valuesOf(Window window) {
    return Stream.concat(
            Plans.list(window.partitionSpec()).stream(),
            Plans.list(window.orderSpec()).stream().map(SortOrder::child))
        .toList();
  }

  /** Whether rows that tie in the order are certain to look the same. */
  private static boolean isTotallyOrdered(LogicalPlan plan, List<? extends Expression> shown) {
    if (plan.maxRows().isDefined() && (long) plan.maxRows().get() <= 1) {
      return true;
    } else if (plan instanceof Project project) {
      return isTotallyOrdered(project.child(), Plans.list(project.references().toSeq()));
    } else if (plan instanceof Offset offset) {
      return isTotallyOrdered(offset.child(), shown);
    }
    if (!(plan instanceof Sort sort) || !sort.global()) {
      return false;
    }
    List<Expression> keys = Plans.list(sort.order()).stream().map(SortOrder::child).toList();
    return covers(keys, shown)
        || (sort.child() instanceof Aggregate aggregate
            && covers(sourcesOf(keys, aggregate), Plans.list(aggregate.groupingExpressions())));
  }

  private static List<Expression> sourcesOf(List<Expression> keys, Aggregate aggregate) {
    List<Expression> sources = new ArrayList<>(keys);
    for (Object output : Plans.list(aggregate.aggregateExpressions())) {
      if (output instanceof Alias alias
          && keys.stream()
              .anyMatch(
                  key ->
                      key instanceof Attribute column && column.exprId().equals(alias.exprId()))) {
        sources.add(alias.child());
      }
    }
    return sources;
  }

  private static boolean covers(List<Expression> keys, List<? extends Expression> columns) {
    return columns.stream().allMatch(column -> keys.stream().anyMatch(column::semanticEquals));
  }
}

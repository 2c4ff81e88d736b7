package io.icebergfast.extensions.catalyst;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.NonSQLExpression;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.catalyst.expressions.Unevaluable;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Strategy$;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Metadata;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.JavaConverters;
import scala.collection.Seq;
import scala.runtime.AbstractPartialFunction;

/** Catalyst's trees, from Java. */
public final class Plans {
  private Plans() {}

  public static <T> List<T> list(Seq<T> items) {
    return JavaConverters.seqAsJavaList(items);
  }

  /** A DataFrame's plan. A command has already run, and must not run again. */
  public static LogicalPlan of(Dataset<?> query) {
    if (query.isStreaming()) {
      throw new IllegalArgumentException(
          "Cannot explain a stream, which never ends. Explain a batch read of its table.");
    }
    return query.queryExecution().commandExecuted();
  }

  public static QueryExecution execution(SparkSession spark, LogicalPlan plan) {
    return spark.sessionState().executePlan(plan, CommandExecutionMode.ALL());
  }

  /** Runs an action as a query of its own in the Spark UI. */
  public static <T> T run(QueryExecution execution, String name, Supplier<T> action) {
    return SQLExecution.withNewExecutionId(execution, Option.apply(name), action::get);
  }

  /** Every node of a plan and of its subqueries. */
  public static List<LogicalPlan> nodes(LogicalPlan plan) {
    List<LogicalPlan> nodes = new ArrayList<>();
    collect(plan, nodes);
    list(plan.subqueriesAll()).forEach(subquery -> collect(subquery, nodes));
    return nodes;
  }

  /** Every expression of one node, with its parts. */
  public static List<Expression> expressions(LogicalPlan node) {
    List<Expression> all = new ArrayList<>();
    list(node.expressions()).forEach(expression -> collect(expression, all));
    return all;
  }

  private static <T extends TreeNode<T>> void collect(T node, List<T> into) {
    into.add(node);
    list(node.children()).forEach(child -> collect(child, into));
  }

  /** Rewrites each relation of a plan and of its subqueries. */
  public static LogicalPlan mapRelations(
      LogicalPlan plan, Function<DataSourceV2Relation, LogicalPlan> rewrite) {
    return mapNodes(
        plan,
        node -> node instanceof DataSourceV2Relation relation ? rewrite.apply(relation) : node);
  }

  /** Rewrites each node of a plan and of its subqueries, from the leaves up. */
  public static LogicalPlan mapNodes(LogicalPlan plan, UnaryOperator<LogicalPlan> rewrite) {
    return plan.transformUpWithSubqueries(
        new AbstractPartialFunction<LogicalPlan, LogicalPlan>() {
          @Override
          public boolean isDefinedAt(LogicalPlan node) {
            return true;
          }

          @Override
          public LogicalPlan apply(LogicalPlan node) {
            return rewrite.apply(node);
          }
        });
  }

  public static <T> scala.collection.immutable.List<T> seq(List<T> items) {
    return JavaConverters.asScalaBuffer(items).toList();
  }

  public static Stream<Expression> conjuncts(Expression condition) {
    return condition instanceof And and
        ? Stream.concat(conjuncts(and.left()), conjuncts(and.right()))
        : Stream.of(condition);
  }

  /** Replaces the outermost subexpressions for which the function returns non-null. */
  public static Expression replace(
      Expression expression, Function<Expression, @Nullable Expression> replacement) {
    Expression replaced = replacement.apply(expression);
    return replaced != null
        ? replaced
        : expression.mapChildren(child -> replace(child, replacement));
  }

  /** The nodes of an expression. */
  public static long size(Expression expression) {
    return 1 + list(expression.children()).stream().mapToLong(Plans::size).sum();
  }

  /**
   * Whether an expression may be run anywhere, on any rows and more than once. A user's function
   * may be slow or have effects, so it may not.
   */
  public static boolean isBuiltIn(Expression expression) {
    return expression.deterministic()
        && !expression.exists(
            part ->
                (part instanceof Unevaluable && !(part instanceof AttributeReference))
                    || part instanceof PlanExpression
                    || ((part instanceof UserDefinedExpression || part instanceof NonSQLExpression)
                        && !callsSparkOrIceberg(part)));
  }

  private static boolean callsSparkOrIceberg(Expression call) {
    return !IcebergFunctions.nameOf(call).isEmpty()
        || (call instanceof StaticInvoke invoke
            && invoke.staticObject().getName().startsWith("org.apache.spark."));
  }

  /** Every node of a physical plan, with those of its adaptive stages and its subqueries. */
  public static List<SparkPlan> nodes(SparkPlan plan) {
    List<SparkPlan> nodes = new ArrayList<>(List.of(plan));
    List<SparkPlan> below =
        plan instanceof AdaptiveSparkPlanExec adaptive
            ? List.of(adaptive.executedPlan())
            : plan instanceof QueryStageExec stage ? List.of(stage.plan()) : list(plan.children());
    Stream.concat(below.stream(), list(plan.subqueries()).stream())
        .forEach(child -> nodes.addAll(nodes(child)));
    return nodes;
  }

  /** A node with another argument of a class. Constructors differ between the releases of Spark. */
  public static LogicalPlan copy(LogicalPlan node, Class<?> ofArgument, Object replacement) {
    return node.makeCopy(
        IntStream.range(0, node.productArity())
            .mapToObj(node::productElement)
            .map(argument -> ofArgument.isInstance(argument) ? replacement : argument)
            .toArray());
  }

  public static LogicalPlan withChild(LogicalPlan node, LogicalPlan child) {
    return node.withNewChildren(seq(List.of(child)));
  }

  public static AttributeReference attribute(String name, DataType type, boolean nullable) {
    return new AttributeReference(
        name, type, nullable, Metadata.empty(), NamedExpression.newExprId(), seq(List.of()));
  }

  public static Alias alias(Expression value, String name, ExprId id) {
    return new Alias(value, name, id, seq(List.of()), Option.empty(), seq(List.of()));
  }

  /** An expression with bare column names, as pushed filters have. */
  public static String text(Expression expression) {
    return StringUtils.abbreviate(
        replace(
                expression,
                part ->
                    part instanceof AttributeReference column
                        ? column.withQualifier(seq(List.of()))
                        : null)
            .sql(),
        300);
  }

  /** A filter as a source would be offered it, if it can be. */
  public static Option<org.apache.spark.sql.connector.expressions.filter.Predicate> pushable(
      Expression filter) {
    try {
      return DataSourceV2Strategy$.MODULE$.translateFilterV2(filter);
    } catch (AssertionError notAPredicate) {
      // Spark 3.5 asserts where later releases decline, as for a cast to BOOLEAN.
      return Option.empty();
    }
  }
}

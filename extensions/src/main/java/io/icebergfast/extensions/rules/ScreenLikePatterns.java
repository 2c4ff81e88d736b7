package io.icebergfast.extensions.rules;

import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.scan.FastScan;
import java.util.Comparator;
import java.util.regex.Pattern;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Contains;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Like;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * Spark runs a LIKE with several wildcards as a regular expression. Above a fast scan, a row must
 * first contain the pattern's longest word, which is many times quicker to test.
 */
public final class ScreenLikePatterns extends Rule<SparkPlan> {
  // ASCII, because LIKE takes invalid UTF-8 for U+FFFD and contains() does not.
  private static final Pattern BETWEEN_WORDS = Pattern.compile("[%_\\P{ASCII}]+");

  @Override
  public SparkPlan apply(SparkPlan plan) {
    return plan instanceof FilterExec filter
            && filter.child() instanceof BatchScanExec scan
            && scan.scan() instanceof FastScan
        ? (SparkPlan)
            plan.mapExpressions(condition -> Plans.replace(condition, ScreenLikePatterns::screened))
        : plan.mapChildren(this::apply);
  }

  private static @Nullable Expression screened(Expression test) {
    if (!(test instanceof Like like)
        || !TableColumns.isColumn(like.left())
        || !like.left().dataType().equals(DataTypes.StringType)
        || !(like.right() instanceof Literal literal
            && literal.value() instanceof UTF8String pattern)
        || !literal.dataType().equals(DataTypes.StringType)
        || pattern.toString().indexOf(like.escapeChar()) >= 0) {
      return null;
    }
    return BETWEEN_WORDS
        .splitAsStream(pattern.toString())
        .max(Comparator.comparingInt(String::length))
        .map(
            word ->
                new And(
                    new Contains(
                        like.left(),
                        new Literal(UTF8String.fromString(word), DataTypes.StringType)),
                    like))
        .orElse(null);
  }
}

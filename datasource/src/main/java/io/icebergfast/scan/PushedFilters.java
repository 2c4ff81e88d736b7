package io.icebergfast.scan;

import io.icebergfast.config.Limits;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.ValueSet;
import io.icebergfast.predicate.Verdict;
import io.icebergfast.pushdown.Hints;
import io.icebergfast.pushdown.Shortcuts;
import io.icebergfast.pushdown.TopN;
import io.icebergfast.report.PredicateText;
import io.icebergfast.report.ScanRecord;
import io.icebergfast.table.PinnedTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.ExpressionUtil;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.spark.SparkV2Filters;
import org.apache.spark.sql.connector.expressions.Literal;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.types.BinaryType;

/**
 * The filters that Spark offered a scan.
 *
 * @param condition what the scan prunes by and applies, claimed or not
 * @param pushed the predicates that narrow it
 * @param leftToSpark the predicates that Spark checks again
 * @param asStockSeesThem for scan reports
 * @param shortcuts what the extension adds to them
 */
public record PushedFilters(
    Condition condition,
    List<Predicate> offered,
    List<Predicate> pushed,
    List<Predicate> leftToSpark,
    Expression asStockSeesThem,
    Shortcuts shortcuts) {
  public static final PushedFilters NONE =
      new PushedFilters(
          Condition.TRUE,
          List.of(),
          List.of(),
          List.of(),
          Expressions.alwaysTrue(),
          Shortcuts.NONE);

  static PushedFilters of(List<Predicate> offered, ScanSource source, boolean claimsAll) {
    List<Condition> conditions = new ArrayList<>();
    List<Predicate> pushed = new ArrayList<>();
    List<Predicate> leftToSpark = new ArrayList<>();
    Expression stocks = Expressions.alwaysTrue();
    Limits limits = Limits.of(source.table().settings());
    for (Predicate predicate : offered) {
      PredicateTranslator.checkDepth(predicate, 0, limits);
      PredicateTranslator.Translation translation =
          PredicateTranslator.translate(predicate, source.table().schema());
      conditions.add(translation.condition());
      if (translation.exact() || !translation.condition().isTrue()) {
        pushed.add(predicate);
      }
      boolean claimed = claimsAll;
      try {
        Expression expression = SparkV2Filters.convert(predicate);
        if (expression != null) {
          claimed =
              claimed
                  || ExpressionUtil.selectsPartitions(
                      expression, source.table().table(), source.readConf().caseSensitive());
          stocks = Expressions.and(stocks, expression);
        }
      } catch (RuntimeException stockWouldNotPushIt) {
        claimed = claimsAll;
      }
      if (!claimed || !translation.exact()) {
        leftToSpark.add(predicate);
      }
    }
    return new PushedFilters(
        Condition.and(conditions), offered, pushed, leftToSpark, stocks, Shortcuts.NONE);
  }

  public PushedFilters with(Shortcuts more) {
    return new PushedFilters(
        Condition.and(List.of(condition, more.hints().condition())),
        offered,
        pushed,
        leftToSpark,
        asStockSeesThem,
        more);
  }

  /** The part that a reader can apply to rows. */
  Condition onRows() {
    return condition.given(
        leaf -> leaf.transform().equals(Condition.IDENTITY) ? Verdict.SOME : Verdict.ALL);
  }

  Set<Integer> fieldIds() {
    return condition.leaves().stream()
        .map(Condition.Leaf::fieldId)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  ScanRecord.Shape shape(PinnedTable table, List<String> columns, long limit) {
    Set<Integer> partitionColumns = table.metadata().spec().identitySourceIds();
    List<String> filterColumns =
        condition.leaves().stream()
            .filter(leaf -> !leaf.values().equals(ValueSet.ALL))
            .filter(leaf -> !partitionColumns.contains(leaf.fieldId()))
            .map(leaf -> table.schema().findColumnName(leaf.fieldId()))
            .distinct()
            .toList();
    Hints hints = shortcuts.hints();
    List<String> narrowing =
        Stream.concat(describe(pushed).stream(), shortcuts.filters().stream()).toList();
    return new ScanRecord.Shape(
        columns,
        narrowing,
        describe(leftToSpark),
        filterColumns,
        limit,
        hints.topN() == null ? "" : describe(hints.topN(), table.schema()),
        hints.tests().size());
  }

  private static String describe(TopN order, Schema schema) {
    return order.keys().stream()
        .map(key -> schema.findColumnName(key.fieldId()) + (key.descending() ? " DESC" : ""))
        .collect(
            Collectors.joining(", ", order.rows() + " by ", order.complete() ? "" : " and more"));
  }

  /** Spark prints the predicates that a scan calls pushed, and fails at a null binary. */
  static boolean isPrintable(org.apache.spark.sql.connector.expressions.Expression expression) {
    return expression instanceof Literal<?> literal
        ? literal.value() != null || !(literal.dataType() instanceof BinaryType)
        : Arrays.stream(expression.children()).allMatch(PushedFilters::isPrintable);
  }

  private static List<String> describe(List<Predicate> predicates) {
    return predicates.stream().map(PredicateText::of).toList();
  }
}

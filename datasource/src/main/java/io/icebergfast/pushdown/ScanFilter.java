package io.icebergfast.pushdown;

import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.ResidualFilter;
import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;

/**
 * The filter of a {@link ScanRequest}. The last three components are only for reports.
 *
 * @param condition holds for every row that the query keeps; the scan prunes by it and applies it
 * @param exact whether the top-N or aggregate above takes every row for which the condition holds
 * @param residuals the parts of the filter that need Spark's expressions; under a top-N, all that
 *     the condition's leaves on plain columns do not cover
 * @param pushed the predicates that narrow the scan
 * @param leftToSpark the predicates that Spark checks again
 * @param icebergFilter the filter that stock Iceberg would have planned with
 */
public record ScanFilter(
    Condition condition,
    boolean exact,
    List<ResidualFilter> residuals,
    List<String> pushed,
    List<String> leftToSpark,
    Expression icebergFilter)
    implements Serializable {
  public static final ScanFilter NONE = of(Condition.TRUE, true, List.of());

  public static ScanFilter of(Condition condition, boolean exact, List<ResidualFilter> residuals) {
    return new ScanFilter(
        condition, exact, residuals, List.of(), List.of(), Expressions.alwaysTrue());
  }

  public ScanFilter describedAs(List<String> pushed) {
    return new ScanFilter(condition, exact, residuals, pushed, leftToSpark, icebergFilter);
  }

  public ScanFilter and(ScanFilter other) {
    return new ScanFilter(
        Condition.and(List.of(condition, other.condition)),
        exact && other.exact,
        concat(residuals, other.residuals),
        concat(pushed, other.pushed),
        concat(leftToSpark, other.leftToSpark),
        Expressions.and(icebergFilter, other.icebergFilter));
  }

  public Stream<Integer> fieldIds() {
    return condition.leaves().stream().map(Condition.Leaf::fieldId).distinct();
  }

  private static <T> List<T> concat(List<T> first, List<T> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}

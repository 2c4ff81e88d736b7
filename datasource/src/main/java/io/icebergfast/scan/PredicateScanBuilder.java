package io.icebergfast.scan;

import io.icebergfast.pushdown.ScanRequest;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.Literal;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.SupportsPushDownV2Filters;
import org.apache.spark.sql.types.BinaryType;

/** The extension's builder. V2 predicates keep exact literals and Iceberg's functions. */
public final class PredicateScanBuilder extends BaseScanBuilder
    implements SupportsPushDownV2Filters {
  public PredicateScanBuilder(ScanSource source, ScanRequest request) {
    super(source, request);
  }

  @Override
  public Predicate[] pushPredicates(Predicate[] predicates) {
    return push(List.of(predicates)).toArray(Predicate[]::new);
  }

  @Override
  public Predicate[] pushedPredicates() {
    return pushed().stream().filter(PredicateScanBuilder::isPrintable).toArray(Predicate[]::new);
  }

  /** Spark prints the predicates that a scan calls pushed, and fails at a null binary. */
  private static boolean isPrintable(Expression expression) {
    return expression instanceof Literal<?> literal
        ? literal.value() != null || !(literal.dataType() instanceof BinaryType)
        : Arrays.stream(expression.children()).allMatch(PredicateScanBuilder::isPrintable);
  }
}

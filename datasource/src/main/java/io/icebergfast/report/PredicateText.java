package io.icebergfast.report;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.GeneralScalarExpression;
import org.apache.spark.sql.connector.expressions.Literal;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.internal.connector.ToStringSQLBuilder;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;

/** A predicate for people to read. Spark's own text shows dates and times as counts since 1970. */
public final class PredicateText extends ToStringSQLBuilder {
  private static final long serialVersionUID = 1;
  private static final int LONGEST = 300;

  private PredicateText() {}

  public static List<String> of(List<Predicate> predicates) {
    return predicates.stream()
        .map(predicate -> StringUtils.abbreviate(new PredicateText().build(predicate), LONGEST))
        .toList();
  }

  @Override
  public String visitLiteral(Literal<?> literal) {
    if (literal.value() instanceof Integer days && literal.dataType() instanceof DateType) {
      return LocalDate.ofEpochDay(days).toString();
    } else if (literal.value() instanceof Long micros) {
      Instant time = Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
      if (literal.dataType() instanceof TimestampType) {
        return time.toString();
      } else if (literal.dataType() instanceof TimestampNTZType) {
        return LocalDateTime.ofInstant(time, ZoneOffset.UTC).toString();
      }
    }
    return literal.value() == null ? "NULL" : super.visitLiteral(literal);
  }

  /** Spark's own builder raises, and its text for such an expression can recurse without end. */
  @Override
  public String visitUnexpectedExpr(Expression expression) {
    return expression instanceof GeneralScalarExpression call
        ? call.name()
            + Stream.of(call.children())
                .map(this::build)
                .collect(Collectors.joining(", ", "(", ")"))
        : expression.toString();
  }
}

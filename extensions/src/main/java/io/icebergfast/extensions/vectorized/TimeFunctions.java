package io.icebergfast.extensions.vectorized;

import io.icebergfast.expression.CalendarFunction;
import io.icebergfast.expression.LocalTimestamp;
import io.icebergfast.expression.SparkValues;
import io.icebergfast.expression.TimePart;
import io.icebergfast.expression.VectorExpression;
import io.icebergfast.extensions.catalyst.Plans;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.GetDateField;
import org.apache.spark.sql.catalyst.expressions.Hour;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Minute;
import org.apache.spark.sql.catalyst.expressions.Second;
import org.apache.spark.sql.catalyst.expressions.TimeZoneAwareExpression;
import org.apache.spark.sql.catalyst.expressions.TruncDate;
import org.apache.spark.sql.catalyst.expressions.TruncTimestamp;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.jspecify.annotations.Nullable;

/** Translates parts and truncations of dates and timestamps. */
final class TimeFunctions {
  private static final Map<Class<?>, TimePart.Part> PARTS =
      Map.of(
          Hour.class,
          TimePart.Part.HOUR,
          Minute.class,
          TimePart.Part.MINUTE,
          Second.class,
          TimePart.Part.SECOND);
  private static final Set<String> DAYS_OR_MORE =
      Set.of("DAY", "DD", "WEEK", "MON", "MONTH", "MM", "QUARTER", "YEAR", "YYYY", "YY");

  private TimeFunctions() {}

  static @Nullable VectorExpression translate(
      Expression expression, Function<Expression, VectorExpression> child) {
    List<Expression> variables =
        Plans.list(expression.children()).stream()
            .filter(part -> !(part instanceof Literal))
            .toList();
    if (variables.size() != 1) {
      return null;
    }
    Expression time = variables.get(0);
    DataType type = time.dataType();
    if (type instanceof DateType
        && !SparkValues.isText(expression.dataType())
        && (expression instanceof GetDateField || expression instanceof TruncDate)) {
      return new CalendarFunction(
          child.apply(time), child.apply(time), 1, bySpark(expression, time));
    } else if (!(expression instanceof TimeZoneAwareExpression zoned)
        || !(type instanceof TimestampType || type instanceof TimestampNTZType)) {
      return null;
    } else {
      TimePart.Part part =
          expression instanceof Cast && expression.dataType() instanceof DateType
              ? TimePart.Part.DATE
              : PARTS.get(expression.getClass());
      long period = expression instanceof TruncTimestamp truncation ? period(truncation) : 0;
      if (part == null && period == 0) {
        return null;
      }
      VectorExpression input = child.apply(time);
      VectorExpression local =
          type instanceof TimestampType ? new LocalTimestamp(input, zoned.zoneId()) : input;
      return part != null
          ? new TimePart(part, local)
          : new CalendarFunction(input, local, period, bySpark(expression, time));
    }
  }

  /** The microseconds of local time over which the result is constant, or zero. */
  private static long period(TruncTimestamp truncation) {
    String unit = String.valueOf(((Literal) truncation.format()).value()).toUpperCase(Locale.ROOT);
    return switch (unit) {
      case "MINUTE" -> TimeUnit.MINUTES.toMicros(1);
      case "HOUR" -> TimeUnit.HOURS.toMicros(1);
      default -> DAYS_OR_MORE.contains(unit) ? TimeUnit.DAYS.toMicros(1) : 0;
    };
  }

  /** Throws where the result is null. */
  private static LongUnaryOperator bySpark(Expression function, Expression time) {
    Expression bound =
        function.mapChildren(
            part -> part instanceof Literal ? part : new BoundReference(0, time.dataType(), false));
    boolean ofDays = time.dataType() instanceof DateType;
    return value ->
        ((Number)
                bound.eval(
                    new GenericInternalRow(
                        new Object[] {ofDays ? (Object) (int) value : (Object) value})))
            .longValue();
  }
}

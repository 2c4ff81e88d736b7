package io.icebergfast.extensions.rules;

import io.icebergfast.extensions.catalyst.IcebergFunctions;
import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.vector.OrderedValues;
import java.time.zone.ZoneRules;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.AddMonths;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Ceil;
import org.apache.spark.sql.catalyst.expressions.DateAdd;
import org.apache.spark.sql.catalyst.expressions.DateDiff;
import org.apache.spark.sql.catalyst.expressions.DateFormatClass;
import org.apache.spark.sql.catalyst.expressions.DateSub;
import org.apache.spark.sql.catalyst.expressions.DayOfMonth;
import org.apache.spark.sql.catalyst.expressions.DayOfWeek;
import org.apache.spark.sql.catalyst.expressions.DayOfYear;
import org.apache.spark.sql.catalyst.expressions.Divide;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Floor;
import org.apache.spark.sql.catalyst.expressions.Hour;
import org.apache.spark.sql.catalyst.expressions.IntegralDivide;
import org.apache.spark.sql.catalyst.expressions.LastDay;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Minute;
import org.apache.spark.sql.catalyst.expressions.Month;
import org.apache.spark.sql.catalyst.expressions.Multiply;
import org.apache.spark.sql.catalyst.expressions.Quarter;
import org.apache.spark.sql.catalyst.expressions.Second;
import org.apache.spark.sql.catalyst.expressions.Substring;
import org.apache.spark.sql.catalyst.expressions.Subtract;
import org.apache.spark.sql.catalyst.expressions.TimeZoneAwareExpression;
import org.apache.spark.sql.catalyst.expressions.TruncDate;
import org.apache.spark.sql.catalyst.expressions.TruncTimestamp;
import org.apache.spark.sql.catalyst.expressions.UnaryMinus;
import org.apache.spark.sql.catalyst.expressions.UnixDate;
import org.apache.spark.sql.catalyst.expressions.UnixMicros;
import org.apache.spark.sql.catalyst.expressions.UnixMillis;
import org.apache.spark.sql.catalyst.expressions.UnixSeconds;
import org.apache.spark.sql.catalyst.expressions.WeekDay;
import org.apache.spark.sql.catalyst.expressions.Year;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;

/**
 * Over which ranges of its one varying input an expression only rises or only falls. Each rule
 * names the points at which the extremes lie, or none where it cannot be sure.
 */
final class Monotonicity {
  private static final long MINUTE = 60_000_000L;
  private static final long HOUR = 60 * MINUTE;
  private static final String GAP = "(?:[^A-Za-z'\\[\\]{}#]|'[^']+')*";
  private static final Pattern ORDERED_PATTERN =
      Pattern.compile("~yyyy(~MM(~dd(~HH(~mm(~ss(~SSS(SSS)?)?)?)?)?)?)?~".replace("~", GAP));

  private static final Set<Class<?>> ALWAYS =
      Set.of(
          Year.class,
          TruncDate.class,
          LastDay.class,
          AddMonths.class,
          Floor.class,
          Ceil.class,
          UnixDate.class,
          UnixSeconds.class,
          UnixMillis.class,
          UnixMicros.class);
  private static final Set<Class<?>> ARITHMETIC =
      Set.of(
          Add.class,
          Subtract.class,
          Multiply.class,
          UnaryMinus.class,
          DateAdd.class,
          DateSub.class,
          DateDiff.class);
  // The longest span in which each can wrap round only by ending lower than it began.
  private static final Map<Class<?>, Long> CYCLES =
      Map.ofEntries(
          Map.entry(Month.class, 334L),
          Map.entry(Quarter.class, 273L),
          Map.entry(DayOfYear.class, 364L),
          Map.entry(DayOfMonth.class, 27L),
          Map.entry(DayOfWeek.class, 6L),
          Map.entry(WeekDay.class, 6L),
          Map.entry(Hour.class, 23 * HOUR),
          Map.entry(Minute.class, 59 * MINUTE),
          Map.entry(Second.class, 59_000_000L));

  private Monotonicity() {}

  /** Whether an expression with one varying input has a rule. */
  static boolean hasRule(Expression step) {
    List<Expression> parts = Plans.list(step.children());
    if (TableColumns.orderedType(step.dataType()) == null
        || parts.stream().filter(part -> !part.foldable()).count() != 1
        || parts.stream().noneMatch(BoundReference.class::isInstance)) {
      return false;
    } else if (step instanceof Cast cast) {
      return keepsOrder(cast.child().dataType(), cast.dataType());
    } else if (step instanceof DateFormatClass format) {
      return format.right() instanceof Literal pattern
          && ORDERED_PATTERN.matcher(String.valueOf(pattern.value())).matches();
    } else if (step instanceof Substring prefix) {
      return prefix.len().foldable()
          && prefix.pos() instanceof Literal start
          && start.value() instanceof Integer at
          && (at == 0 || at == 1);
    } else if (step instanceof TruncTimestamp trunc) {
      return trunc.format().foldable();
    } else if (step instanceof Divide || step instanceof IntegralDivide) {
      return parts.get(1).foldable() && parts.get(0).dataType() instanceof NumericType;
    } else if (ALWAYS.contains(step.getClass()) || CYCLES.containsKey(step.getClass())) {
      return !parts.get(0).foldable() && !(parts.get(0).dataType() instanceof StringType);
    }
    return (ARITHMETIC.contains(step.getClass())
            && parts.stream()
                .allMatch(
                    part ->
                        part.dataType() instanceof NumericType
                            || part.dataType() instanceof DateType))
        || IcebergFunctions.keepsOrder(step);
  }

  private static boolean keepsOrder(DataType from, DataType to) {
    return (from instanceof NumericType && to instanceof NumericType)
        || (isTime(from) && (isTime(to) || to instanceof StringType))
        || (from instanceof TimestampType && to instanceof LongType);
  }

  private static boolean isTime(DataType type) {
    return type instanceof DateType
        || type instanceof TimestampType
        || type instanceof TimestampNTZType;
  }

  private static DataType inputOf(Expression step) {
    return Plans.list(step.children()).stream()
        .filter(child -> !child.foldable())
        .findFirst()
        .orElseThrow()
        .dataType();
  }

  /** The inputs, within a range, among which the least and the greatest result are. */
  static List<Object> extremePoints(Expression step, Object least, Object greatest) {
    if (!hasRule(step)) {
      return List.of();
    }
    DataType input = inputOf(step);
    if (!isTime(input)) {
      return List.of(least, greatest);
    }
    long from = ((Number) least).longValue();
    long to = ((Number) greatest).longValue();
    long unit = input instanceof DateType ? OrderedValues.MICROS_PER_DAY : 1;
    Long cycle = CYCLES.get(step.getClass());
    boolean formatted = step.dataType() instanceof StringType;
    if (!TimeZones.isPlain(
            from / (OrderedValues.MICROS_PER_DAY / unit),
            to / (OrderedValues.MICROS_PER_DAY / unit),
            formatted)
        || (cycle != null && to - from > cycle)) {
      return List.of();
    } else if (input instanceof DateType
        || !(step instanceof TimeZoneAwareExpression aware && aware.timeZoneId().isDefined())) {
      return List.of(least, greatest);
    }
    ZoneRules zone = ((TimeZoneAwareExpression) step).zoneId().getRules();
    if (input instanceof TimestampNTZType) {
      // A local time in a gap is moved past times that follow it.
      boolean placed = step.dataType() instanceof TimestampType;
      return placed
              && !TimeZones.changesNearEnds(
                      zone, from - OrderedValues.MICROS_PER_DAY, to + OrderedValues.MICROS_PER_DAY)
                  .isEmpty()
          ? List.of()
          : List.of(least, greatest);
    }
    List<Object> points = new ArrayList<>(List.of(least, greatest));
    for (long change : TimeZones.changesNearEnds(zone, from, to)) {
      points.addAll(List.of(change - 1, change));
    }
    return cycle != null && points.size() > 2 ? List.of() : points;
  }

  /** Whether the results at the two ends show that nothing wrapped round between them. */
  static boolean staysInOrder(Expression step, List<Object> points, List<Object> results) {
    if (CYCLES.containsKey(step.getClass())) {
      return (int) results.get(0) <= (int) results.get(1);
    } else if (!(results.get(0) instanceof Integer || results.get(0) instanceof Long)
        || (isTime(inputOf(step)) && !ARITHMETIC.contains(step.getClass()))) {
      return !(step instanceof Multiply
              || step instanceof Divide
              || step instanceof Add
              || step instanceof Subtract)
          || hasFiniteConstant(step);
    }
    // Outside ANSI mode whole numbers overflow in silence, and then lie far from what doubles give.
    for (int end = 0; end < 2; end++) {
      double expected = approximate(step, number(points.get(end)));
      if (Math.abs(expected - number(results.get(end)))
          > Math.max(1 << 30, Math.abs(expected) / 4)) {
        return false;
      }
    }
    return true;
  }

  /** Zero times infinity is NaN, between two ends that are not. */
  private static boolean hasFiniteConstant(Expression step) {
    return Plans.list(step.children()).stream()
        .filter(Expression::foldable)
        .allMatch(constant -> Double.isFinite(number(constant.eval(null))));
  }

  private static double approximate(Expression step, double input) {
    List<Expression> parts = Plans.list(step.children());
    if (parts.size() != 2
        || !(ARITHMETIC.contains(step.getClass()) || step instanceof IntegralDivide)) {
      return step instanceof UnaryMinus ? -input : input;
    }
    double left = parts.get(0).foldable() ? number(parts.get(0).eval(null)) : input;
    double right = parts.get(1).foldable() ? number(parts.get(1).eval(null)) : input;
    return step instanceof Add || step instanceof DateAdd
        ? left + right
        : step instanceof Multiply
            ? left * right
            : step instanceof IntegralDivide ? left / right : left - right;
  }

  private static double number(Object value) {
    return value instanceof Decimal decimal ? decimal.toDouble() : ((Number) value).doubleValue();
  }
}

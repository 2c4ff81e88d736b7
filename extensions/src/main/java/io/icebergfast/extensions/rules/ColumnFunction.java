package io.icebergfast.extensions.rules;

import static java.util.Objects.requireNonNull;

import io.icebergfast.extensions.catalyst.IcebergFunctions;
import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.predicate.ValueFunction;
import io.icebergfast.vector.OrderedValues;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.LambdaFunction;
import org.jspecify.annotations.Nullable;

/**
 * An expression over one column, as a chain of steps with one input each. A range of the column is
 * pushed through step after step, by Spark's own evaluation of the points where that step can be
 * extreme.
 */
final class ColumnFunction implements ValueFunction {
  private static final long serialVersionUID = 1;

  private final Type input;
  private final Type output;
  // From the innermost, each over a row of one value.
  private final List<Expression> steps;
  private final @Nullable String transform;
  private transient @Nullable Object @Nullable [] lastRange;
  private transient @Nullable Image lastImage;

  private ColumnFunction(Type input, Type output, List<Expression> steps) {
    this.input = input;
    this.output = output;
    this.steps = steps;
    // A partition hashes the 16 bytes of a UUID, and the function its text.
    this.transform =
        steps.size() == 1 && input.typeId() != Type.TypeID.UUID
            ? IcebergFunctions.bucketTransform(steps.get(0))
            : null;
  }

  /** A function, and the column that it takes. */
  record Applied(NestedField column, ColumnFunction function) {}

  /** Returns null for an expression of several columns or none, or of a type that has no order. */
  static @Nullable Applied of(Expression expression, TableColumns table) {
    Set<Expression> columns = TableColumns.within(expression);
    NestedField column = columns.size() == 1 ? table.primitive(columns.iterator().next()) : null;
    Type output = TableColumns.orderedType(expression.dataType());
    if (column == null || output == null || !Plans.isBuiltIn(expression)) {
      return null;
    }
    Deque<Expression> steps = new ArrayDeque<>();
    for (Expression outer = expression; !TableColumns.isColumn(outer); ) {
      List<Expression> inputs =
          Plans.list(outer.children()).stream().filter(child -> !child.foldable()).toList();
      boolean chains =
          inputs.size() == 1
              && TableColumns.orderedType(inputs.get(0).dataType()) != null
              && !(inputs.get(0) instanceof LambdaFunction);
      Expression inner = chains ? inputs.get(0) : columns.iterator().next();
      steps.addFirst(
          Plans.replace(
              outer,
              part ->
                  part.semanticEquals(inner)
                      ? new BoundReference(0, inner.dataType(), true)
                      : null));
      outer = inner;
    }
    return new Applied(column, new ColumnFunction(column.type(), output, List.copyOf(steps)));
  }

  Type type() {
    return output;
  }

  @Override
  public synchronized @Nullable Image image(@Nullable Object lower, @Nullable Object upper) {
    @Nullable Object[] range = {lower, upper};
    if (!Arrays.deepEquals(range, lastRange)) {
      lastRange = range;
      try {
        lastImage = push(lower, upper);
      } catch (Exception e) {
        // Spark raises the error if it meets such a row.

        lastImage = null;
      }
    }
    return lastImage;
  }

  private @Nullable Image push(@Nullable Object lower, @Nullable Object upper) {
    List<@Nullable Object> ends =
        Arrays.asList(
            value(lower, OrderedValues.NEGATIVE_ZERO), value(upper, OrderedValues.POSITIVE_ZERO));
    for (Expression step : steps) {
      Object least = ends.get(0);
      Object greatest = ends.get(1);
      if (least == null || greatest == null || Objects.deepEquals(least, greatest)) {
        ends = Collections.nCopies(2, evaluate(step, least));
        continue;
      }
      List<Object> points = Monotonicity.extremePoints(step, least, greatest);
      List<Object> results = new ArrayList<>();
      for (Object point : points) {
        Object result = evaluate(step, point);
        if (result == null
            || (result instanceof Number number && Double.isNaN(number.doubleValue()))) {
          return null;
        }
        results.add(result);
      }
      if (results.isEmpty() || !Monotonicity.staysInOrder(step, points, results)) {
        return null;
      }
      Type type = requireNonNull(TableColumns.orderedType(step.dataType()));
      results.sort(
          Comparator.comparing(result -> OrderedValues.of(type, result), OrderedValues::compare));
      ends = Arrays.asList(results.get(0), results.get(results.size() - 1));
    }
    return new Image(ordered(ends.get(0)), ordered(ends.get(1)));
  }

  /** Writers disagree on the sign of a bound of zero, and a function may tell the two apart. */
  private @Nullable Object value(@Nullable Object ordered, long zero) {
    return OrderedValues.toSpark(
        input,
        ordered != null
                && OrderedValues.isFloating(input)
                && OrderedValues.toDouble((long) ordered) == 0
            ? zero
            : ordered);
  }

  private @Nullable Object ordered(@Nullable Object value) {
    return value == null ? null : OrderedValues.of(output, value);
  }

  private static @Nullable Object evaluate(Expression step, @Nullable Object value) {
    return step.eval(new GenericInternalRow(new Object[] {value}));
  }

  @Override
  public boolean keepsOrder() {
    return steps.stream().allMatch(Monotonicity::hasRule);
  }

  @Override
  public @Nullable String transform() {
    return transform;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ColumnFunction that && steps.equals(that.steps);
  }

  @Override
  public int hashCode() {
    return steps.hashCode();
  }
}

package io.icebergfast.extensions.vectorized;

import io.icebergfast.expression.AndOr;
import io.icebergfast.expression.Choice;
import io.icebergfast.expression.ColumnPath;
import io.icebergfast.expression.Comparison;
import io.icebergfast.expression.Conditional;
import io.icebergfast.expression.Constant;
import io.icebergfast.expression.DictionaryFunction;
import io.icebergfast.expression.FloatingCast;
import io.icebergfast.expression.Guarded;
import io.icebergfast.expression.InList;
import io.icebergfast.expression.NullTest;
import io.icebergfast.expression.SparkValues;
import io.icebergfast.expression.VectorExpression;
import io.icebergfast.expression.WideDecimals;
import io.icebergfast.extensions.catalyst.Plans;
import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.CaseWhen;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.ElementAt;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.GetMapValue;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Multiply;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.Subtract;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NumericType;
import org.jspecify.annotations.Nullable;

/**
 * Translates bound expressions of a flat type. Those of one translator must all be evaluated on the
 * same batches, because they share what they have in common.
 */
public final class ExpressionTranslator {
  // Beyond four branches, computing each for every row costs more than picking its rows.
  private static final int MOST_EAGER_PARTS = 9;

  // Zero within a function that already runs on a dictionary.
  private final int maxDictionarySize;
  private final QueryConf conf;
  private final Map<Expression, VectorExpression> known = new HashMap<>();

  public ExpressionTranslator(int maxDictionarySize, QueryConf conf) {
    this.conf = conf;
    this.maxDictionarySize = maxDictionarySize;
  }

  /** An expression with Spark's results and errors. A wide decimal may have either form. */
  public VectorExpression whole(Expression expression) {
    return isPath(expression)
        ? translate(expression)
        : new Guarded(translate(expression), GeneratedCode.of(expression, conf));
  }

  /** A filter that passes each row on which Spark's would raise an error. */
  public VectorExpression lenient(Expression filter) {
    return new Guarded(translate(filter), GeneratedCode.lenient(filter, conf));
  }

  VectorExpression translate(Expression expression) {
    VectorExpression result = known.get(expression);
    if (result == null) {
      result = create(expression);
      known.put(expression, result);
    }
    return result;
  }

  /** For a part that sees only some of the rows. */
  private VectorExpression branch(Expression expression) {
    return new ExpressionTranslator(maxDictionarySize, conf).translate(expression);
  }

  private VectorExpression create(Expression expression) {
    if (isPath(expression)) {
      return path(expression, List.of());
    } else if (expression instanceof Literal literal) {
      return constant(literal.value(), literal.dataType());
    } else if ((expression instanceof IsNull || expression instanceof IsNotNull)
        && isPath(expression.children().head())) {
      return new NullTest(translate(expression.children().head()), expression instanceof IsNull);
    }
    Expression column = maxDictionarySize == 0 ? null : onlyColumn(expression);
    if (column != null) {
      Expression argument = new BoundReference(0, column.dataType(), true);
      Expression function = Plans.replace(expression, part -> isPath(part) ? argument : null);
      return new DictionaryFunction(
          translate(column),
          new ExpressionTranslator(0, conf).translate(function),
          maxDictionarySize);
    }
    boolean flat = expression.children().forall(child -> SparkValues.isFlat(child.dataType()));
    VectorExpression kernel = flat ? kernel(expression) : null;
    return kernel != null ? kernel : GeneratedCode.of(expression, conf);
  }

  private @Nullable VectorExpression kernel(Expression expression) {
    List<Expression> parts = Plans.list(expression.children());
    boolean ofBytes = SparkValues.isText(expression.dataType());
    if ((expression instanceof If || expression instanceof CaseWhen)
        && !ofBytes
        && parts.size() <= MOST_EAGER_PARTS
        && parts.stream().skip(1).allMatch(ExpressionTranslator::isCheap)) {
      return choice(parts);
    } else if (expression instanceof And || expression instanceof Or) {
      return new AndOr(expression instanceof And, translate(parts.get(0)), branch(parts.get(1)));
    } else if (expression instanceof Not not) {
      return new Comparison(Comparison.Operator.EQUAL, translate(not.child()), Constant.of(0));
    } else if (expression instanceof IsNull || expression instanceof IsNotNull) {
      return new NullTest(translate(parts.get(0)), expression instanceof IsNull);
    } else if (expression instanceof If || expression instanceof CaseWhen) {
      return new Conditional(branches(parts), ofBytes);
    } else if (expression instanceof Coalesce) {
      return new Conditional(
          parts.stream().map(part -> new Conditional.Branch(null, branch(part))).toList(), ofBytes);
    } else if (expression instanceof BinaryComparison && !(expression instanceof EqualNullSafe)) {
      return comparison(expression, parts.get(0), parts.get(1));
    } else if (expression instanceof In in && in.list().forall(Literal.class::isInstance)) {
      return inList(
          in.value(), parts.stream().skip(1).map(part -> ((Literal) part).value()).toList());
    } else if (expression instanceof InSet in) {
      return inList(in.child(), Plans.list(in.hset().toList()));
    }
    VectorExpression function = NumberFunctions.translate(expression, this::translate);
    function = function != null ? function : StringFunctions.translate(expression, this::translate);
    return function != null ? function : TimeFunctions.translate(expression, this::translate);
  }

  /** Whether it takes a few instructions, and is seldom what a condition guards against. */
  private static boolean isCheap(Expression expression) {
    boolean cheap =
        expression instanceof Add
            || expression instanceof Subtract
            || expression instanceof Multiply
            || expression instanceof Cast
            || (expression instanceof BinaryComparison && !(expression instanceof EqualNullSafe));
    return expression instanceof Literal
        || isPath(expression)
        || (cheap
            && !SparkValues.isText(expression.dataType())
            && expression
                .children()
                .forall(part -> part.dataType() instanceof NumericType && isCheap(part)));
  }

  private VectorExpression choice(List<Expression> parts) {
    return switch (parts.size()) {
      case 0 -> new Constant(null, false);
      case 1 -> translate(parts.get(0));
      default ->
          new Choice(
              translate(parts.get(0)),
              translate(parts.get(1)),
              choice(parts.subList(2, parts.size())));
    };
  }

  /** Of conditions and values in turn, and perhaps a last value. */
  private List<Conditional.Branch> branches(List<Expression> parts) {
    List<Conditional.Branch> branches = new ArrayList<>();
    for (int i = 0; i < parts.size(); i += 2) {
      branches.add(
          i + 1 < parts.size()
              ? new Conditional.Branch(branch(parts.get(i)), branch(parts.get(i + 1)))
              : new Conditional.Branch(null, branch(parts.get(i))));
    }
    return branches;
  }

  private VectorExpression comparison(Expression test, Expression left, Expression right) {
    // A stored wide decimal is bytes already, and may well not fit a long.
    boolean asBytes = SparkValues.isWideDecimal(left.dataType()) && (isPath(left) || isPath(right));
    Function<Expression, VectorExpression> side =
        part ->
            asBytes
                ? WideDecimals.asBytes(translate(part))
                : SparkValues.isFloating(part.dataType())
                    ? new FloatingCast(FloatingCast.Kind.POSITIVE_ZERO, translate(part), 1)
                    : translate(part);
    boolean swapped = test instanceof GreaterThan || test instanceof GreaterThanOrEqual;
    Comparison.Operator operator =
        test instanceof EqualTo
            ? Comparison.Operator.EQUAL
            : test instanceof LessThan || test instanceof GreaterThan
                ? Comparison.Operator.LESS
                : Comparison.Operator.LESS_OR_EQUAL;
    return new Comparison(
        operator, side.apply(swapped ? right : left), side.apply(swapped ? left : right));
  }

  private @Nullable VectorExpression inList(Expression value, List<Object> list) {
    DataType type = value.dataType();
    // Spark's short and long lists differ on NaN and -0.0, and its releases on an empty one.
    if (SparkValues.isFloating(type) || list.isEmpty() || list.stream().anyMatch(Objects::isNull)) {
      return null;
    }
    FlatVector constants = SparkValues.newVector(type);
    list.forEach(
        item -> SparkValues.append(new GenericInternalRow(new Object[] {item}), type, constants));
    return new InList(
        SparkValues.isWideDecimal(type) ? WideDecimals.asBytes(translate(value)) : translate(value),
        constants);
  }

  private static VectorExpression constant(@Nullable Object value, DataType type) {
    if (value instanceof Decimal decimal) {
      BigInteger unscaled =
          decimal
              .toJavaBigDecimal()
              .setScale(((DecimalType) type).scale(), RoundingMode.HALF_UP)
              .unscaledValue();
      if (unscaled.bitLength() < Long.SIZE) {
        return Constant.of(unscaled.longValue());
      }
    }
    FlatVector vector = SparkValues.newVector(type);
    SparkValues.append(new GenericInternalRow(new Object[] {value}), type, vector);
    return new Constant(vector.valueAt(0), vector instanceof BytesVector);
  }

  /**
   * A column, or a value inside one that is reached through struct fields and constant map keys.
   */
  private static boolean isPath(Expression expression) {
    return expression instanceof BoundReference
        || ((expression instanceof GetStructField || mapKey(expression) != null)
            && isPath(expression.children().head()));
  }

  private static @Nullable Literal mapKey(Expression lookUp) {
    return (lookUp instanceof GetMapValue
                || (lookUp instanceof ElementAt at && at.left().dataType() instanceof MapType))
            && lookUp.children().last() instanceof Literal key
            && key.value() != null
            && SparkValues.isFlat(key.dataType())
            && !SparkValues.isFloating(key.dataType())
        ? key
        : null;
  }

  private VectorExpression path(Expression expression, List<ColumnPath.Step> below) {
    if (expression instanceof BoundReference column) {
      return new ColumnPath(column.ordinal(), below);
    }
    Literal key = mapKey(expression);
    ColumnPath.Step step =
        key == null
            ? new ColumnPath.Step(((GetStructField) expression).ordinal(), null)
            : new ColumnPath.Step(
                1, branch(new EqualTo(new BoundReference(0, key.dataType(), false), key)));
    return path(
        expression.children().head(), Stream.concat(Stream.of(step), below.stream()).toList());
  }

  /** The one flat column that an expression reads, or null. */
  private static @Nullable Expression onlyColumn(Expression expression) {
    Set<Expression> columns = new HashSet<>();
    collectColumns(expression, columns);
    Expression only = columns.size() == 1 ? columns.iterator().next() : null;
    return only != null && SparkValues.isFlat(only.dataType()) ? only : null;
  }

  private static void collectColumns(Expression expression, Set<Expression> into) {
    if (isPath(expression)) {
      into.add(expression);
    } else if (into.size() < 2) {
      Plans.list(expression.children()).forEach(child -> collectColumns(child, into));
    }
  }
}

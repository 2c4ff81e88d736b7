package io.icebergfast.extensions.vectorized;

import io.icebergfast.expression.Constant;
import io.icebergfast.expression.DoubleArithmetic;
import io.icebergfast.expression.FloatingCast;
import io.icebergfast.expression.FloatingCast.Kind;
import io.icebergfast.expression.IntegerArithmetic;
import io.icebergfast.expression.IntegerArithmetic.Operator;
import io.icebergfast.expression.SparkValues;
import io.icebergfast.expression.VectorExpression;
import io.icebergfast.vector.OrderedValues;
import java.math.BigInteger;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.BinaryArithmetic;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IntegralDivide;
import org.apache.spark.sql.catalyst.expressions.KnownFloatingPointNormalized;
import org.apache.spark.sql.catalyst.expressions.UnaryMinus;
import org.apache.spark.sql.catalyst.expressions.UnscaledValue;
import org.apache.spark.sql.catalyst.optimizer.NormalizeNaNAndZero;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.NumericType;
import org.jspecify.annotations.Nullable;

/**
 * Translates arithmetic and numeric casts. ANSI, TRY and legacy modes differ only on values that
 * the vectorized expressions leave to Spark, so one translation serves all three.
 */
final class NumberFunctions {
  private NumberFunctions() {}

  static @Nullable VectorExpression translate(
      Expression expression, Function<Expression, VectorExpression> child) {
    DataType type = expression.dataType();
    if (expression instanceof UnscaledValue || expression instanceof KnownFloatingPointNormalized) {
      return child.apply(expression.children().head());
    } else if (expression instanceof NormalizeNaNAndZero normal) {
      return new FloatingCast(Kind.POSITIVE_ZERO, child.apply(normal.child()), 1);
    } else if (expression instanceof Cast cast
        && cast.child().dataType() instanceof NumericType from) {
      return cast(child.apply(cast.child()), from, type);
    } else if (expression instanceof UnaryMinus minus && type instanceof DoubleType) {
      return new DoubleArithmetic(
          DoubleArithmetic.Operator.MULTIPLY,
          child.apply(minus.child()),
          Constant.of(OrderedValues.ofDouble(-1)));
    } else if (expression instanceof UnaryMinus minus && isExact(type)) {
      return new IntegerArithmetic(
          Operator.SUBTRACT, Constant.of(0), child.apply(minus.child()), limit(type));
    } else if (expression instanceof BinaryArithmetic binary) {
      return arithmetic(binary, child.apply(binary.left()), child.apply(binary.right()));
    }
    return null;
  }

  private static @Nullable VectorExpression arithmetic(
      BinaryArithmetic binary, VectorExpression left, VectorExpression right) {
    DataType type = binary.left().dataType();
    Operator operator = operator(binary);
    if (operator == null) {
      return null;
    } else if (type instanceof IntegralType) {
      return new IntegerArithmetic(operator, left, right, limit(binary.dataType()));
    } else if (type instanceof DecimalType) {
      return decimalArithmetic(operator, binary, left, right);
    }
    DoubleArithmetic.Operator onDoubles =
        switch (operator) {
          case ADD -> DoubleArithmetic.Operator.ADD;
          case SUBTRACT -> DoubleArithmetic.Operator.SUBTRACT;
          case MULTIPLY -> DoubleArithmetic.Operator.MULTIPLY;
          case DIVIDE_HALF_UP -> DoubleArithmetic.Operator.DIVIDE;
          default -> null;
        };
    return type instanceof DoubleType && onDoubles != null
        ? new DoubleArithmetic(onDoubles, left, right)
        : null;
  }

  private static @Nullable Operator operator(BinaryArithmetic binary) {
    return switch (binary.symbol()) {
      case "+" -> Operator.ADD;
      case "-" -> Operator.SUBTRACT;
      case "*" -> Operator.MULTIPLY;
      case "/" -> binary instanceof IntegralDivide ? Operator.DIVIDE : Operator.DIVIDE_HALF_UP;
      case "%" -> Operator.REMAINDER;
      case "pmod" -> Operator.POSITIVE_REMAINDER;
      default -> null;
    };
  }

  /** Computes the exact result, and then rounds it to the result's type as Spark does. */
  private static @Nullable VectorExpression decimalArithmetic(
      Operator operator, BinaryArithmetic binary, VectorExpression left, VectorExpression right) {
    int leftScale = scale(binary.left().dataType());
    int rightScale = scale(binary.right().dataType());
    int missing = scale(binary.dataType()) - leftScale - rightScale;
    long limit = limit(binary.dataType());
    return switch (operator) {
      case ADD, SUBTRACT -> {
        int common = Math.max(leftScale, rightScale);
        yield rounded(
            operator,
            shifted(left, common - leftScale),
            shifted(right, common - rightScale),
            scale(binary.dataType()) - common,
            limit);
      }
      case MULTIPLY -> rounded(operator, left, right, missing, limit);
      case DIVIDE_HALF_UP ->
          missing + 2 * rightScale < 0
              ? null
              : rounded(operator, shifted(left, missing + 2 * rightScale), right, 0, limit);
      default -> null;
    };
  }

  private static @Nullable VectorExpression rounded(
      Operator operator,
      @Nullable VectorExpression left,
      @Nullable VectorExpression right,
      int digits,
      long limit) {
    if (left == null || right == null) {
      return null;
    }
    return digits == 0
        ? new IntegerArithmetic(operator, left, right, limit)
        : rescaled(
            new IntegerArithmetic(operator, left, right, Long.MAX_VALUE),
            digits,
            Operator.DIVIDE_HALF_UP,
            limit);
  }

  private static @Nullable VectorExpression shifted(VectorExpression value, int digits) {
    return digits == 0 ? value : rescaled(value, digits, Operator.DIVIDE, Long.MAX_VALUE);
  }

  /** Times a power of ten, or null if that power is no long. */
  private static @Nullable VectorExpression rescaled(
      VectorExpression value, int digits, Operator division, long limit) {
    if (Math.abs(digits) > Decimal.MAX_LONG_DIGITS()) {
      return null;
    }
    return new IntegerArithmetic(
        digits < 0 ? division : Operator.MULTIPLY,
        value,
        Constant.of(powerOfTen(Math.abs(digits))),
        limit);
  }

  private static @Nullable VectorExpression cast(
      VectorExpression value, NumericType from, DataType to) {
    boolean smallScale = Math.max(scale(from), scale(to)) <= Decimal.MAX_LONG_DIGITS();
    if (isExact(from) && isExact(to)) {
      int digits = scale(to) - scale(from);
      boolean widens =
          from instanceof DecimalType decimal
              ? to instanceof DecimalType wider && wider.precision() >= decimal.precision()
              : limit(to) > limit(from);
      return digits == 0 && widens
          ? value
          : rescaled(
              value,
              digits,
              to instanceof IntegralType ? Operator.DIVIDE : Operator.DIVIDE_HALF_UP,
              limit(to));
    } else if (to instanceof DoubleType && smallScale) {
      return from instanceof IntegralType
          ? new FloatingCast(Kind.INTEGER_TO_DOUBLE, value, 1)
          : from instanceof DecimalType
              ? new FloatingCast(Kind.DECIMAL_TO_DOUBLE, value, powerOfTen(scale(from)))
              : value;
    } else if (from instanceof DoubleType && to instanceof FloatType) {
      return new FloatingCast(Kind.DOUBLE_TO_FLOAT, value, 1);
    } else if (from instanceof DoubleType && isExact(to) && smallScale) {
      Kind kind = to instanceof DecimalType ? Kind.DOUBLE_TO_DECIMAL : Kind.DOUBLE_TO_INTEGER;
      return rescaled(
          new FloatingCast(kind, value, powerOfTen(scale(to))), 0, Operator.DIVIDE, limit(to));
    }
    return null;
  }

  private static boolean isExact(DataType type) {
    return type instanceof IntegralType || type instanceof DecimalType;
  }

  private static int scale(DataType type) {
    return type instanceof DecimalType decimal ? decimal.scale() : 0;
  }

  /** The greatest long that a type holds. */
  private static long limit(DataType type) {
    if (type instanceof DecimalType decimal) {
      return SparkValues.isWideDecimal(type) ? Long.MAX_VALUE : powerOfTen(decimal.precision()) - 1;
    }
    return Long.MAX_VALUE >> (Long.SIZE - Byte.SIZE * type.defaultSize());
  }

  private static long powerOfTen(int exponent) {
    return BigInteger.TEN.pow(exponent).longValueExact();
  }
}

package io.icebergfast.extensions.vectorized;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.icebergfast.expression.StringLength;
import io.icebergfast.expression.StringMatch;
import io.icebergfast.expression.StringSlice;
import io.icebergfast.expression.VectorExpression;
import io.icebergfast.extensions.catalyst.Plans;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Contains;
import org.apache.spark.sql.catalyst.expressions.EndsWith;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Length;
import org.apache.spark.sql.catalyst.expressions.Like;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.OctetLength;
import org.apache.spark.sql.catalyst.expressions.StartsWith;
import org.apache.spark.sql.catalyst.expressions.Substring;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Translates functions of strings without a collation. */
final class StringFunctions {
  private static final byte[] ANY = {};

  private StringFunctions() {}

  static @Nullable VectorExpression translate(
      Expression expression, Function<Expression, VectorExpression> child) {
    List<Expression> parts = Plans.list(expression.children());
    if (parts.isEmpty()
        || !parts.get(0).dataType().equals(DataTypes.StringType)
        || !parts.stream()
            .skip(1)
            .allMatch(part -> part instanceof Literal literal && literal.value() != null)) {
      return null;
    }
    IntFunction<Object> argument = index -> ((Literal) parts.get(index)).value();
    if (expression instanceof Length || expression instanceof OctetLength) {
      return new StringLength(child.apply(parts.get(0)), expression instanceof OctetLength);
    } else if (expression instanceof Substring) {
      return new StringSlice(
          child.apply(parts.get(0)), (int) argument.apply(1), (int) argument.apply(2));
    }
    List<byte[]> pattern =
        parts.size() == 2 && argument.apply(1) instanceof UTF8String text
            ? pattern(expression, text)
            : null;
    return pattern == null ? null : new StringMatch(child.apply(parts.get(0)), pattern);
  }

  private static @Nullable List<byte[]> pattern(Expression test, UTF8String text) {
    if (test instanceof StartsWith) {
      return List.of(text.getBytes(), ANY);
    } else if (test instanceof EndsWith) {
      return List.of(ANY, text.getBytes());
    } else if (test instanceof Contains) {
      return List.of(ANY, text.getBytes(), ANY);
    }
    // LIKE compares characters, which comes to the same as bytes for a pattern of ASCII.
    String pattern = text.toString();
    return test instanceof Like like
            && pattern.contains("%")
            && pattern
                .chars()
                .noneMatch(each -> each > 0x7F || each == '_' || each == like.escapeChar())
        ? Stream.of(pattern.split("%", -1)).map(part -> part.getBytes(UTF_8)).toList()
        : null;
  }
}

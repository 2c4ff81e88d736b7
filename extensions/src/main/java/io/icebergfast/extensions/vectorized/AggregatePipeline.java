package io.icebergfast.extensions.vectorized;

import io.icebergfast.aggregate.AggregateBuffer;
import io.icebergfast.aggregate.PartialAggregation;
import io.icebergfast.expression.SparkValues;
import io.icebergfast.expression.VectorExpression;
import io.icebergfast.expression.WideDecimals;
import io.icebergfast.extensions.catalyst.Plans;
import java.io.Serializable;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Expression;

/**
 * A partial aggregate with the filters and projections under it, as expressions that are bound to a
 * scan's columns.
 */
public record AggregatePipeline(
    List<Expression> filters,
    List<Expression> keys,
    List<Expression> inputs,
    List<AggregateBuffer> buffers)
    implements Serializable {
  // Every node of an expression has a vector, and all of them together stay within this.
  private static final int VECTOR_BYTES = 4 << 20;
  private static final int MIN_ROWS = 64;
  private static final int DICTIONARY_FACTOR = 4;

  AggregatePipeline map(UnaryOperator<Expression> change) {
    return new AggregatePipeline(
        filters.stream().map(change).toList(),
        keys.stream().map(change).toList(),
        inputs.stream().map(change).toList(),
        buffers);
  }

  Stream<Expression> expressions() {
    return Stream.of(filters, keys, inputs).flatMap(List::stream);
  }

  /** Makes one task's expressions. */
  PartialAggregation.Plan compile(QueryConf conf) {
    long nodes = 1 + expressions().mapToLong(Plans::size).sum();
    int maxRows = (int) Math.max(MIN_ROWS, VECTOR_BYTES / Long.BYTES / nodes);
    int maxDictionarySize = DICTIONARY_FACTOR * maxRows;
    ExpressionTranslator shared = new ExpressionTranslator(maxDictionarySize, conf);
    Set<Integer> compared =
        buffers.stream()
            .filter(
                buffer ->
                    buffer.kind() == AggregateBuffer.Kind.MIN
                        || buffer.kind() == AggregateBuffer.Kind.MAX)
            .map(AggregateBuffer::input)
            .collect(Collectors.toSet());
    return new PartialAggregation.Plan(
        filters.stream()
            .map(filter -> new ExpressionTranslator(maxDictionarySize, conf).whole(filter))
            .toList(),
        keys.stream().map(key -> comparable(key, shared)).toList(),
        IntStream.range(0, inputs.size())
            .mapToObj(
                i ->
                    compared.contains(i)
                        ? comparable(inputs.get(i), shared)
                        : shared.whole(inputs.get(i)))
            .toList(),
        buffers,
        maxRows);
  }

  private static VectorExpression comparable(
      Expression expression, ExpressionTranslator translator) {
    VectorExpression values = translator.whole(expression);
    return SparkValues.isWideDecimal(expression.dataType()) ? WideDecimals.asBytes(values) : values;
  }
}

package io.icebergfast.expression;

import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.vectorized.ColumnarBatchRow;
import org.jspecify.annotations.Nullable;

/** An expression that Spark's generated code computes, row by row. */
public final class RowFunction extends VectorExpression {
  private static final int MAX_RESULT_BYTES = 8 << 20;

  /** The results of a batch take too much memory. Half as many rows may not. */
  public static final class BatchTooLargeException extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  private final DataType type;
  private final Supplier<UnaryOperator<InternalRow>> compiler;
  private final FlatVector result;
  private @Nullable UnaryOperator<InternalRow> function;

  /** The function gives a row of one value. It is compiled on first use. */
  public RowFunction(DataType type, Supplier<UnaryOperator<InternalRow>> compiler) {
    this.type = type;
    this.compiler = compiler;
    this.result = SparkValues.newVector(type);
  }

  @Override
  FlatVector compute(Batch batch) {
    if (function == null) {
      function = compiler.get();
    }
    ColumnarBatchRow row = new ColumnarBatchRow(batch.columns());
    result.clear();
    long bytes = 0;
    for (int i = 0; i < batch.size(); i++) {
      if (bytes > MAX_RESULT_BYTES) {
        throw new BatchTooLargeException();
      }
      row.rowId = batch.slot(i);
      SparkValues.append(function.apply(row), type, result);
      bytes += result instanceof BytesVector values ? values.lengths()[i] : 0;
    }
    return result;
  }
}

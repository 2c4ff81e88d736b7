package io.icebergfast.expression;

import io.icebergfast.vector.FlatVector;

/**
 * A whole expression. If its vectorized form throws, Spark's own code computes the batch, so any
 * error or null is Spark's, for exactly the rows on which Spark would run the part at fault.
 */
public final class Guarded extends VectorExpression {
  // A failed attempt is wasted, and the next batch is likely to fail as well.
  private static final int PAUSE = 15;

  private final VectorExpression vectorized;
  private final RowFunction bySpark;
  private int pause;

  public Guarded(VectorExpression vectorized, RowFunction bySpark) {
    this.vectorized = vectorized;
    this.bySpark = bySpark;
  }

  @Override
  FlatVector compute(Batch batch) {
    if (pause > 0) {
      pause--;
      return bySpark.evaluate(batch);
    }
    try {
      return vectorized.evaluate(batch);
    } catch (Exception e) {
      pause = PAUSE;
      return bySpark.evaluate(batch);
    }
  }
}

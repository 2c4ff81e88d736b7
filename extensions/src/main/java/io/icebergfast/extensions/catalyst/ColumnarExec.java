package io.icebergfast.extensions.catalyst;

import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.jspecify.annotations.Nullable;
import scala.collection.IndexedSeq;

/**
 * A physical node with one child and columnar output, written in Java. Spark copies it through its
 * constructor, by the elements of its product, and finds its subqueries among them.
 */
public abstract class ColumnarExec extends SparkPlan {
  private static final long serialVersionUID = 1;

  protected final SparkPlan child;

  protected ColumnarExec(SparkPlan child) {
    this.child = child;
  }

  /** What the constructor was given. */
  protected abstract List<Object> arguments();

  /** The arguments by which two nodes are the same. */
  protected List<Object> identity() {
    return arguments();
  }

  protected abstract SparkPlan withChild(SparkPlan newChild);

  /** For a caller that runs a plan to which Spark has not added its transitions. */
  @Override
  public RDD<InternalRow> doExecute() {
    return new ColumnarToRowExec(this).execute();
  }

  @Override
  public final boolean supportsColumnar() {
    return true;
  }

  // Spark's own needs a Scala class. Raw, because json4s moved JValue between Spark 3.5 and 4.0.
  @Override
  @SuppressWarnings({"rawtypes", "unchecked"})
  public final scala.collection.immutable.List jsonFields() {
    return Plans.seq(List.of());
  }

  @Override
  public final scala.collection.immutable.List<SparkPlan> children() {
    return Plans.seq(List.of(child));
  }

  // Scala 2.12 calls the first of these two, and Scala 2.13 the second.
  @SuppressWarnings("MissingOverride")
  public final SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children) {
    return withChild(children.head());
  }

  @SuppressWarnings("MissingOverride")
  public final SparkPlan withNewChildrenInternal(
      scala.collection.immutable.IndexedSeq<SparkPlan> children) {
    return withChild(children.head());
  }

  @Override
  public final int productArity() {
    return arguments().size();
  }

  @Override
  public final Object productElement(int index) {
    return arguments().get(index);
  }

  @Override
  public final boolean canEqual(Object other) {
    return getClass().isInstance(other);
  }

  @Override
  public final boolean equals(@Nullable Object other) {
    return other instanceof ColumnarExec that
        && canEqual(that)
        && identity().equals(that.identity());
  }

  @Override
  public final int hashCode() {
    return identity().hashCode();
  }
}

package io.icebergfast.extensions.comet;

import io.icebergfast.extensions.catalyst.ColumnarExec;
import java.util.List;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Gives Comet's bridge a scan's batches in the vectors that it copies fastest. */
public final class HandOverExec extends ColumnarExec {
  private static final long serialVersionUID = 1;

  public HandOverExec(SparkPlan child) {
    super(child);
  }

  @Override
  public RDD<ColumnarBatch> doExecuteColumnar() {
    StructType columns = schema();
    return child
        .executeColumnar()
        .toJavaRDD()
        .mapPartitions(batches -> new SparkVectors(batches, columns))
        .rdd();
  }

  @Override
  public String nodeName() {
    return "IcebergFastHandOver";
  }

  @Override
  public scala.collection.immutable.List<Attribute> output() {
    return child.output().toList();
  }

  @Override
  public Partitioning outputPartitioning() {
    return child.outputPartitioning();
  }

  @Override
  protected SparkPlan withChild(SparkPlan newChild) {
    return new HandOverExec(newChild);
  }

  @Override
  protected List<Object> arguments() {
    return List.of(child);
  }
}

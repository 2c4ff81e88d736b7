package io.icebergfast.extensions.vectorized;

import io.icebergfast.aggregate.AggregateBuffer;
import io.icebergfast.aggregate.PartialAggregation;
import io.icebergfast.aggregate.TaskMemory;
import io.icebergfast.extensions.catalyst.ColumnarExec;
import io.icebergfast.extensions.catalyst.Plans;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.execution.ScalarSubquery;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.execution.metric.SQLMetrics;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import scala.collection.Seq;

/** The physical node of an {@link AggregatePipeline}. */
public final class VectorAggregateExec extends ColumnarExec {
  private static final long serialVersionUID = 1;
  private static final String ROWS_IN = "numInputRows";
  private static final String PASSED_THROUGH = "numPassedThroughRows";
  private static final String ROWS_OUT = "numOutputRows";

  private final Seq<Expression> filters;
  private final Seq<Expression> keys;
  private final Seq<Expression> inputs;
  private final List<AggregateBuffer> buffers;
  private final Seq<Attribute> output;
  private final String description;

  private transient scala.collection.immutable.@Nullable Map<String, SQLMetric> metrics;

  public VectorAggregateExec(
      Seq<Expression> filters,
      Seq<Expression> keys,
      Seq<Expression> inputs,
      List<AggregateBuffer> buffers,
      Seq<Attribute> output,
      String description,
      SparkPlan child) {
    super(child);
    this.filters = filters;
    this.keys = keys;
    this.inputs = inputs;
    this.buffers = buffers;
    this.output = output;
    this.description = description;
  }

  public static VectorAggregateExec of(
      AggregatePipeline pipeline, Seq<Attribute> output, String description, SparkPlan scan) {
    return new VectorAggregateExec(
        Plans.seq(pipeline.filters()),
        Plans.seq(pipeline.keys()),
        Plans.seq(pipeline.inputs()),
        pipeline.buffers(),
        output,
        description,
        scan);
  }

  public long rowsIn() {
    return longMetric(ROWS_IN).value();
  }

  public long rowsPassedThrough() {
    return longMetric(PASSED_THROUGH).value();
  }

  public long rowsOut() {
    return longMetric(ROWS_OUT).value();
  }

  @Override
  public synchronized scala.collection.immutable.Map<String, SQLMetric> metrics() {
    if (metrics == null) {
      metrics =
          new scala.collection.immutable.Map.Map3<>(
              ROWS_IN, SQLMetrics.createMetric(sparkContext(), "number of input rows"),
              PASSED_THROUGH,
                  SQLMetrics.createMetric(
                      sparkContext(), "rows with nearly unique keys, passed through"),
              ROWS_OUT, SQLMetrics.createMetric(sparkContext(), "number of output rows"));
    }
    return metrics;
  }

  @Override
  public RDD<ColumnarBatch> doExecuteColumnar() {
    AggregatePipeline pipeline =
        new AggregatePipeline(Plans.list(filters), Plans.list(keys), Plans.list(inputs), buffers)
            .map(
                expression ->
                    Plans.replace(
                        expression,
                        part ->
                            part instanceof ScalarSubquery done
                                ? new Literal(done.eval(InternalRow.empty()), done.dataType())
                                : null));
    SQLMetric rowsIn = longMetric(ROWS_IN);
    SQLMetric passedThrough = longMetric(PASSED_THROUGH);
    SQLMetric rowsOut = longMetric(ROWS_OUT);
    QueryConf conf = new QueryConf(conf());
    return child
        .executeColumnar()
        .toJavaRDD()
        .mapPartitions(
            batches ->
                new PartialAggregation(
                    batches,
                    conf.call(() -> pipeline.compile(conf)),
                    TaskMemory.of(TaskContext.get()),
                    new PartialAggregation.Metrics(rowsIn::add, passedThrough::add, rowsOut::add)))
        .rdd();
  }

  @Override
  public String nodeName() {
    return "IcebergFastAggregate";
  }

  @Override
  public String argString(int maxFields) {
    return description;
  }

  @Override
  public scala.collection.immutable.List<Attribute> output() {
    return output.toList();
  }

  @Override
  public AttributeSet producedAttributes() {
    return outputSet();
  }

  @Override
  protected SparkPlan withChild(SparkPlan newChild) {
    return new VectorAggregateExec(filters, keys, inputs, buffers, output, description, newChild);
  }

  @Override
  protected List<Object> arguments() {
    return List.of(filters, keys, inputs, buffers, output, description, child);
  }

  /** Without the description, whose names must not keep Spark from reusing an exchange. */
  @Override
  protected List<Object> identity() {
    return List.of(filters, keys, inputs, buffers, output, child);
  }
}

package io.icebergfast.scan;

import static java.util.Objects.requireNonNull;

import io.icebergfast.deletes.SplitDeletes;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.plan.FileSlice;
import io.icebergfast.read.JoinKeyFilter;
import io.icebergfast.read.ReadContext;
import io.icebergfast.read.ReadSpec;
import io.icebergfast.read.SplitReader;
import io.icebergfast.report.CountersAccumulator;
import io.icebergfast.report.MetricDeclaration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.InputFileBlockHolder;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.apache.spark.util.CollectionAccumulator;
import org.jspecify.annotations.Nullable;

/** One split's batches, with the bookkeeping that Spark expects of a reader. */
final class FastBatchReader implements PartitionReader<ColumnarBatch> {
  private final Map<TaskContext, Long> bytesByTask;

  private final Counters counters = new Counters();
  // A task of a storage-partitioned join reads several splits, and reports their sum.
  private final Counters earlierSplits = new Counters();
  private final CountersAccumulator taskCounters;
  private final SplitReader reader;
  private @Nullable ColumnarBatch batch;
  private @Nullable FileSlice slice;
  private boolean closed;

  FastBatchReader(
      ScanEnvironment environment,
      ReadSpec spec,
      List<FileSlice> slices,
      List<JoinKeyFilter.Keys> joinKeys,
      CountersAccumulator taskCounters,
      CollectionAccumulator<JoinKeys.Outcome> keyOutcomes) {
    ReadContext context = new ReadContext(environment.resources(), spec, counters);
    List<JoinKeyFilter> filters = joinKeys.stream().map(JoinKeyFilter::new).toList();
    context.filterBy(filters);
    context.onClose(
        () ->
            filters.forEach(
                filter ->
                    keyOutcomes.add(
                        new JoinKeys.Outcome(
                            filter.fieldId(), filter.removed(), filter.untested()))));
    this.bytesByTask = environment.bytesByTask();
    this.taskCounters = taskCounters;
    this.reader = SplitReader.of(context, slices, new SplitDeletes(context, slices)::of);
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public boolean next() {
    long start = System.nanoTime() - counters.get(Metric.NETWORK_WAIT_TIME);
    batch = reader.next();
    counters.add(
        Metric.DECODE_TIME, System.nanoTime() - counters.get(Metric.NETWORK_WAIT_TIME) - start);
    if (batch == null) {
      reader.close();
    } else if (reader.slice() != slice) {
      slice = reader.slice();
      InputFileBlockHolder.set(slice.data().file().path(), slice.fromByte(), slice.byteCount());
    }
    return batch != null;
  }

  @Override
  public ColumnarBatch get() {
    return requireNonNull(batch);
  }

  @Override
  public CustomTaskMetric[] currentMetricsValues() {
    TaskContext task = TaskContext.get();
    if (task != null && task.isCompleted()) {
      // Spark asks for the last time before it closes a reader that a LIMIT left unfinished.
      reader.close();
    }
    Counters total = new Counters();
    total.addAll(earlierSplits);
    total.addAll(counters);
    return MetricDeclaration.values(total, Metric.Side.TASK);
  }

  @Override
  public void initMetricsValues(CustomTaskMetric[] earlier) {
    Map<String, Long> values =
        Arrays.stream(earlier)
            .collect(Collectors.toMap(CustomTaskMetric::name, CustomTaskMetric::value));
    for (Metric metric : Metric.values()) {
      earlierSplits.add(metric, values.getOrDefault(metric.key(), 0L));
    }
  }

  @Override
  public void close() {
    if (closed) {
      return;
    }
    closed = true;
    reader.close();
    InputFileBlockHolder.unset();
    taskCounters.add(counters);
    TaskContext task = TaskContext.get();
    if (task != null) {
      long fetched = bytesByTask.merge(task, counters.get(Metric.BYTES_FETCHED), Long::sum);
      if (task.isCompleted()) {
        // Spark counts only what this thread read. It overwrites the figure for the last time just
        // before it closes each scan of the task, so each adds the bytes of all.
        task.taskMetrics().inputMetrics().incBytesRead(fetched);
      }
    }
  }
}

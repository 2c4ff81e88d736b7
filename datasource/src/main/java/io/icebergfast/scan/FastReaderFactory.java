package io.icebergfast.scan;

import io.icebergfast.read.ReadSpec;
import io.icebergfast.report.CountersAccumulator;
import java.io.IOException;
import java.util.Collections;
import java.util.Iterator;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.util.SerializableSupplier;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.apache.spark.util.CollectionAccumulator;

/** Opens a split on an executor. */
record FastReaderFactory(
    SerializableSupplier<ScanEnvironment> environment,
    ReadSpec spec,
    CountersAccumulator taskCounters,
    CollectionAccumulator<JoinKeys.Outcome> keyOutcomes,
    StaleTableAccumulator alarm)
    implements PartitionReaderFactory {
  @Override
  public PartitionReader<ColumnarBatch> createColumnarReader(InputPartition partition) {
    alarm.arm();
    FastInputPartition input = (FastInputPartition) partition;
    TaskKeys keys = input.keys();
    return new FastBatchReader(
        environment.get(),
        keys.condition().isTrue() ? spec : spec.narrowed(keys.condition(), keys.columns()),
        input.split().slices(),
        keys.sets(),
        taskCounters,
        keyOutcomes);
  }

  @Override
  public boolean supportColumnarReads(InputPartition partition) {
    return true;
  }

  /** For users who switched vectorization off. */
  @Override
  public PartitionReader<InternalRow> createReader(InputPartition partition) {
    PartitionReader<ColumnarBatch> batches = createColumnarReader(partition);
    // Some of Spark's functions would take a null in a columnar list for a value.
    UnsafeProjection copier =
        UnsafeProjection.create(
            spec.request().columns().stream()
                .map(column -> SparkSchemaUtil.convert(column.type()))
                .toArray(DataType[]::new));
    return new PartitionReader<>() {
      private Iterator<InternalRow> rows = Collections.emptyIterator();
      private InternalRow row = InternalRow.empty();

      @Override
      public boolean next() throws IOException {
        if (!rows.hasNext()) {
          if (!batches.next()) {
            return false;
          }
          rows = batches.get().rowIterator();
        }
        row = copier.apply(rows.next());
        return true;
      }

      @Override
      public InternalRow get() {
        return row;
      }

      @Override
      public CustomTaskMetric[] currentMetricsValues() {
        return batches.currentMetricsValues();
      }

      @Override
      public void initMetricsValues(CustomTaskMetric[] earlier) {
        batches.initMetricsValues(earlier);
      }

      @Override
      public void close() throws IOException {
        batches.close();
      }
    };
  }
}

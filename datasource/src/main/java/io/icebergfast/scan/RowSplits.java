package io.icebergfast.scan;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;

/** Carries rows that the driver already has to Spark's tasks. */
record RowSplits() implements PartitionReaderFactory {
  // At some 50 bytes a row, this keeps a task near the 1 MB above which Spark warns.
  static final int MOST_ROWS = 20_000;

  private record Split(List<InternalRow> rows) implements InputPartition {}

  static InputPartition[] of(InternalRow[] rows) {
    List<Split> splits = new ArrayList<>();
    for (int from = 0; from < rows.length; from += MOST_ROWS) {
      int to = Math.min(rows.length, from + MOST_ROWS);
      splits.add(new Split(List.of(Arrays.copyOfRange(rows, from, to))));
    }
    return splits.toArray(InputPartition[]::new);
  }

  @Override
  public PartitionReader<InternalRow> createReader(InputPartition partition) {
    List<InternalRow> rows = ((Split) partition).rows;
    return new PartitionReader<>() {
      private int position = -1;

      @Override
      public boolean next() {
        return ++position < rows.size();
      }

      @Override
      public InternalRow get() {
        return rows.get(position);
      }

      @Override
      public void close() {}
    };
  }
}

package io.icebergfast.scan;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;

/** Carries rows that the driver already has to Spark's tasks. */
record RowSplits() implements PartitionReaderFactory {
  // At some 50 bytes a row, this keeps a task near the 1 MB above which Spark warns.
  static final int MAX_ROWS = 20_000;

  private record Rows(List<InternalRow> rows) implements InputPartition {}

  static InputPartition[] of(List<InternalRow> rows) {
    return IntStream.iterate(0, from -> from < rows.size(), from -> from + MAX_ROWS)
        .mapToObj(from -> rows.subList(from, Math.min(rows.size(), from + MAX_ROWS)))
        .map(part -> new Rows(List.copyOf(part)))
        .toArray(InputPartition[]::new);
  }

  @Override
  public PartitionReader<InternalRow> createReader(InputPartition partition) {
    List<InternalRow> rows = ((Rows) partition).rows;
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

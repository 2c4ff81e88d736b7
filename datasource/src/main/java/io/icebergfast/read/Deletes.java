package io.icebergfast.read;

import io.icebergfast.predicate.RowFilter;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.iceberg.types.Types.NestedField;

/** The deleted rows of one data file. */
public interface Deletes {
  Deletes NONE = new Deletes() {};

  /** Completes when the deletes are in memory. Only {@link #keyFilter} may be called before. */
  default CompletableFuture<?> loaded() {
    return CompletableFuture.completedFuture(this);
  }

  /** Clears the deleted rows. Bit zero stands for the position {@code firstRow}. */
  default void clearPositions(long firstRow, BitSet rows) {}

  /** The paths to the columns that {@link #keyFilter} reads. */
  default List<NestedField> keyColumns() {
    return List.of();
  }

  /** A filter that keeps the rows which no equality delete matches. */
  default RowFilter keyFilter(Function<NestedField, RowFilter.Column> columnOfPath) {
    return rows -> {};
  }

  /** Says that the file has been read, which makes room for the deletes of later files. */
  default void release() {}
}

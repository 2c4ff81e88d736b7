package io.icebergfast.read;

import io.icebergfast.io.Range;
import io.icebergfast.parquet.LeafReader;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One way of narrowing the rows of a row group, by changing its {@link RowGroupState}. */
interface Step {
  /** Does what needs no waiting, and plans the requests for the rest. */
  void start();

  /** Goes on as far as the bytes that have arrived allow. Returns whether the step is done. */
  default boolean resume(long allowance, ReadUnit.Turn turn) {
    return true;
  }

  /** Whether it may leave pages unread. If no step may, offset indexes are not fetched. */
  default boolean maySkipPages() {
    return false;
  }

  /** The columns that it may read, besides those of the output. */
  default Set<LeafReader> columns() {
    return Set.of();
  }

  /** Picks the column indexes and bloom filters that {@link IndexFetch} loads for it. */
  default Stream<@Nullable Range> chooseIndexes() {
    return Stream.empty();
  }
}

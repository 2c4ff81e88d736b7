package io.icebergfast.read;

import io.icebergfast.parquet.LeafReader;
import io.icebergfast.predicate.RowFilter;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** A filter on the rows of one row group, and the columns that it reads. */
record BoundFilter(RowFilter filter, Set<LeafReader> columns) {
  static final BoundFilter NONE = new BoundFilter(rows -> {}, Set.of());

  static BoundFilter of(ParquetColumns columns, Function<ParquetReaders, RowFilter> binder) {
    ParquetReaders readers = new ParquetReaders(columns);
    return new BoundFilter(binder.apply(readers), readers.leaves());
  }

  BoundFilter and(BoundFilter other) {
    return new BoundFilter(
        RowFilter.allOf(List.of(filter, other.filter)), LeafReaders.union(columns, other.columns));
  }
}

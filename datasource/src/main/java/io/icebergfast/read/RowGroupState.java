package io.icebergfast.read;

import io.icebergfast.io.RangeBuffer;
import io.icebergfast.metrics.Metric;
import io.icebergfast.parquet.LeafReader;
import io.icebergfast.parquet.RowGroup;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.predicate.Condition;
import java.util.BitSet;
import java.util.Set;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * What the {@link Step steps} of one row group share. The rows to return are the {@code candidates}
 * that pass the {@code filter} and are not deleted. Once there is no candidate, the read is over.
 */
final class RowGroupState {
  final ReadContext context;
  final OpenFile file;
  final RowGroup group;
  final ParquetColumns columns;
  final RangeBuffer bytes;
  final RowGroupIndexes indexes;
  final RowGroupMetrics metrics;
  final Set<LeafReader> output;

  BitSet candidates = new BitSet();

  /** What statistics have left undecided of the scan's condition. It holds only for candidates. */
  Condition condition;

  /** What has yet to be run on the candidates. */
  BoundFilter filter = BoundFilter.NONE;

  /** Whether an earlier pass has counted the candidates as decoded. */
  boolean decoded;

  /** The rows to return in place of the real ones. */
  @Nullable StatisticsRows answer;

  RowGroupState(ParquetColumns columns, Set<LeafReader> output, int fromRow, int toRow) {
    this.context = columns.context();
    this.file = columns.file();
    this.group = columns.group();
    this.columns = columns;
    this.bytes = columns.bytes();
    this.indexes = new RowGroupIndexes(columns);
    // A row group that tasks share is counted by the one that has its first row.
    this.metrics = new RowGroupMetrics(context.counters(), fromRow == 0);
    this.output = output;
    this.condition = file.data().matchesAll() ? Condition.TRUE : context.spec().filter();
    candidates.set(fromRow, toRow);
  }

  Set<LeafReader> columnsToRead() {
    return LeafReaders.union(output, filter.columns());
  }

  Bounds bounds(Condition.Leaf leaf) {
    return columns.bounds(context.spec().filterColumn(leaf.fieldId()));
  }

  @Nullable LeafReader stored(Condition.Leaf leaf) {
    return columns.stored(context.spec().filterColumn(leaf.fieldId()));
  }

  /** Simplifies the condition by a verdict on each leaf, and skips the row group if it is false. */
  void prune(Metric reason, ToIntFunction<Condition.Leaf> evaluator) {
    condition = condition.given(evaluator);
    if (condition.isFalse()) {
      skip(reason);
    }
  }

  void skip(Metric reason) {
    metrics.countRowGroup(reason);
    candidates.clear();
  }

  /** Narrows the candidates to rows that have passed the filter. */
  void keepOnly(BitSet survivors) {
    candidates = survivors;
    condition = Condition.TRUE;
    filter = BoundFilter.NONE;
    decoded = true;
  }
}

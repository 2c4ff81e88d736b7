package io.icebergfast.read;

import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.plan.PlannedFile;
import io.icebergfast.predicate.RowFilter;
import io.icebergfast.vector.Rows;
import java.util.BitSet;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * Applies the filter, joins' keys, the deletes and the projection to consecutive rows of a file.
 */
final class BatchBuilder {
  private final ReadContext context;
  private final Deletes deletes;
  private final long firstRow;
  private final boolean flagsDeletes;
  private final Rows rows = new Rows();
  private final Rows live = new Rows();
  private final Projection projection;
  private final RowFilter joinFilter;
  private final RowFilter keyFilter;
  private BitSet livePositions = new BitSet();

  BatchBuilder(
      ReadContext context,
      Columns columns,
      Columns keys,
      PlannedFile data,
      Deletes deletes,
      long firstRow) {
    this.context = context;
    this.deletes = deletes;
    this.firstRow = firstRow;
    this.flagsDeletes = context.spec().request().flagsDeletes();
    this.projection =
        new Projection(context.spec().request().columns(), columns, data, firstRow, live);
    this.joinFilter = JoinKeyFilter.bind(context.joinKeys(), keys);
    this.keyFilter = deletes.keyFilter(keys::values);
  }

  /** Returns the candidates without the deleted positions. The deletes must have been loaded. */
  BitSet start(BitSet candidates, boolean countsDecoded) {
    livePositions = deletes.equals(Deletes.NONE) ? candidates : (BitSet) candidates.clone();
    deletes.clearPositions(firstRow, livePositions);
    if (flagsDeletes) {
      return candidates;
    }
    int deleted = candidates.cardinality() - livePositions.cardinality();
    context.counters().add(Metric.ROWS_DELETED, deleted);
    context.counters().add(Metric.ROWS_DECODED, countsDecoded ? deleted : 0);
    return livePositions;
  }

  /** Reads the next batch, which may be empty. Returns null at its end. */
  @Nullable ColumnarBatch next(BatchCursor cursor, RowFilter filter, boolean countsDecoded) {
    if (!cursor.next(rows)) {
      return null;
    }
    Counters counters = context.counters();
    int decoded = rows.count();
    filter.apply(rows);
    joinFilter.apply(rows);
    int matching = rows.count();
    if (matching > 0 && flagsDeletes) {
      findLiveRows();
    } else if (matching > 0) {
      keyFilter.apply(rows);
    }
    counters.add(Metric.ROWS_DECODED, countsDecoded ? decoded : 0);
    counters.add(Metric.ROWS_FILTERED, decoded - matching);
    counters.add(Metric.ROWS_DELETED, matching - rows.count());
    rows.truncate((int) Math.min(rows.count(), context.rowsWanted()));
    return projection.read(rows);
  }

  private void findLiveRows() {
    live.copyFrom(rows);
    int kept = 0;
    for (int i = 0; i < rows.count(); i++) {
      live.numbers()[kept] = rows.numbers()[i];
      kept += livePositions.get(rows.numbers()[i]) ? 1 : 0;
    }
    live.truncate(kept);
    if (kept > 0) {
      keyFilter.apply(live);
    }
  }
}

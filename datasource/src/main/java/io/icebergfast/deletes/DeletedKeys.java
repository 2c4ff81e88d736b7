package io.icebergfast.deletes;

import io.icebergfast.cache.Weighted;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.GroupHashTable;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.Rows;
import java.util.Arrays;
import java.util.List;
import org.apache.iceberg.types.Type;

/** The keys of equality deletes, each with the highest sequence number that deletes it. */
final class DeletedKeys implements Weighted {
  /** The keys of one file, a vector for each column. */
  record OfFile(FlatVector[] columns) implements Weighted {
    @Override
    public long weight() {
      return Arrays.stream(columns).mapToLong(FlatVector::weight).sum();
    }
  }

  private final GroupHashTable index;
  private final LongVector sequenceNumbers = new LongVector();
  private long oldest = Long.MAX_VALUE;

  DeletedKeys(List<Type> types) {
    this.index = new GroupHashTable(types, 0);
  }

  void add(OfFile file, long sequenceNumber) {
    add(file.columns, file.columns[0].size(), sequenceNumber);
  }

  synchronized void add(FlatVector[] columns, int rows, long sequenceNumber) {
    oldest = Math.min(oldest, sequenceNumber);
    for (int row = 0; row < rows; row++) {
      int number = index.add(columns, row);
      if (number == sequenceNumbers.size()) {
        sequenceNumbers.appendLong(sequenceNumber);
      }
      sequenceNumbers.values()[number] = Math.max(sequenceNumbers.values()[number], sequenceNumber);
    }
  }

  DeletedKeys seal() {
    index.seal();
    return this;
  }

  /** Removes the rows deleted after their file was written. The int arrays are scratch. */
  void removeFrom(
      Rows rows, FlatVector[] keys, long fileSequenceNumber, int[] found, int[] numbers) {
    int count = index.findAll(keys, found, numbers);
    long[] deletedAt = sequenceNumbers.values();
    int[] rowNumbers = rows.numbers();
    for (int i = 0; i < count; i++) {
      if (oldest > fileSequenceNumber || deletedAt[numbers[i]] > fileSequenceNumber) {
        rowNumbers[found[i]] = -1;
      }
    }
    int kept = count == 0 ? rows.count() : found[0];
    for (int i = kept; i < rows.count(); i++) {
      int row = rowNumbers[i];
      rowNumbers[kept] = row;
      kept += row < 0 ? 0 : 1;
    }
    rows.truncate(kept);
  }

  @Override
  public long weight() {
    return index.weight() + sequenceNumbers.weight();
  }
}

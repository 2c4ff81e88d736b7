package io.icebergfast.deletes;

import io.icebergfast.cache.Weighted;
import io.icebergfast.predicate.KeySet;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.GroupHashTable;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.Rows;
import java.util.Arrays;
import java.util.List;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** The keys of equality deletes, each with the highest sequence number that deletes it. */
final class DeletedKeys implements Weighted {
  /** The keys of one file, a vector for each column. */
  record OfFile(FlatVector[] columns) implements Weighted {
    @Override
    public long weight() {
      return Arrays.stream(columns).mapToLong(FlatVector::weight).sum();
    }
  }

  private final FlatVector[] distinct;
  private final GroupHashTable index;
  private final LongVector sequenceNumbers = new LongVector();
  private long oldest = Long.MAX_VALUE;
  // Dense numbers, such as generated ids, are found without hashing.
  private @Nullable KeySet bitmap;

  DeletedKeys(List<Type> types) {
    this.distinct = types.stream().map(FlatVector::forValuesOf).toArray(FlatVector[]::new);
    this.index = new GroupHashTable(distinct, 0);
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
    bitmap =
        distinct.length == 1 && !distinct[0].hasNull() && KeySet.areDense(distinct[0])
            ? KeySet.of(distinct[0])
            : null;
    return this;
  }

  /** Removes the rows deleted after their file was written. The int arrays are scratch. */
  void removeFrom(
      Rows rows, FlatVector[] keys, long fileSequenceNumber, int[] found, int[] numbers) {
    if (bitmap != null && oldest > fileSequenceNumber && !keys[0].hasNull()) {
      removeAll(rows, keys[0], bitmap);
      return;
    }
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

  private static void removeAll(Rows rows, FlatVector key, KeySet deleted) {
    boolean[] members = new boolean[key.size()];
    deleted.test(key, members);
    int[] rowNumbers = rows.numbers();
    int kept = 0;
    for (int i = 0; i < rows.count(); i++) {
      rowNumbers[kept] = rowNumbers[i];
      kept += members[i] ? 0 : 1;
    }
    rows.truncate(kept);
  }

  @Override
  public long weight() {
    return index.weight() + sequenceNumbers.weight() + (bitmap == null ? 0 : bitmap.bitmapBytes());
  }
}

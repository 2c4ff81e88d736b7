package io.icebergfast.plan;

import io.icebergfast.io.RemoteFile;
import io.icebergfast.vector.OrderedValues;
import java.io.Serializable;
import java.util.List;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.types.Types.NestedField;

/** A file of deletes, or a deletion vector within one. */
public sealed interface PlannedDelete extends Serializable {
  RemoteFile file();

  /** A guess at the bytes of heap that it takes once loaded. */
  long estimatedWeight();

  /** The live rows of a data file, or -1 under any deletes but a deletion vector. */
  static long liveRows(long recordCount, List<PlannedDelete> deletes) {
    if (deletes.isEmpty()) {
      return recordCount;
    }
    return deletes.size() == 1 && deletes.get(0) instanceof DeletionVector vector
        ? recordCount - vector.cardinality
        : -1;
  }

  /** A file of rows, which is read as a data file is. */
  sealed interface OfRows extends PlannedDelete {
    FileFormat format();

    long recordCount();
  }

  /** A bitmap of positions in one data file. */
  record DeletionVector(RemoteFile file, long offset, int length, long cardinality)
      implements PlannedDelete {
    @Override
    public long estimatedWeight() {
      return length;
    }
  }

  /** Pairs of a data file's path and a position. */
  record Positions(RemoteFile file, FileFormat format, long recordCount) implements OfRows {
    @Override
    public long estimatedWeight() {
      return Character.BYTES * recordCount;
    }
  }

  /** Keys, which delete the rows that have them in files of a lower sequence number. */
  record Equality(
      RemoteFile file, FileFormat format, long recordCount, long sequenceNumber, KeyGroup group)
      implements OfRows {
    @Override
    public long estimatedWeight() {
      // A key's hash slots and sequence number, and for each column a long or a UUID's text.
      return recordCount
          * (24
              + group.keys.stream()
                  .mapToLong(
                      key ->
                          key.type().isNestedType() || OrderedValues.isBytes(key.type()) ? 64 : 12)
                  .sum());
    }
  }

  /**
   * The equality deletes of one partition, or of the whole table, that have the same key columns.
   *
   * @param number tells the groups of one scan apart
   * @param keys the path to each key column
   */
  record KeyGroup(int number, List<NestedField> keys) implements Serializable {}
}

package io.icebergfast.plan;

import java.io.Serializable;

/**
 * Some rows of a file. Cutting by rows, and not by bytes, lets two tasks share one large row group.
 * The last slice has no end, so that a wrong record count loses nothing.
 */
public record FileSlice(PlannedFile data, long fromRow, long toRow) implements Serializable {
  public static FileSlice whole(PlannedFile data) {
    return new FileSlice(data, 0, Long.MAX_VALUE);
  }

  public long fromByte() {
    return byteOf(fromRow);
  }

  public long byteCount() {
    return byteOf(toRow) - fromByte();
  }

  /** Where a row would lie if all were of one size. */
  private long byteOf(long row) {
    long length = data.file().length();
    return row == 0
        ? 0
        : row >= data.recordCount() ? length : (long) ((double) row / data.recordCount() * length);
  }
}

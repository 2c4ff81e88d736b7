package io.icebergfast.plan;

import io.icebergfast.manifest.PartitionLayout;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.GroupHashTable;
import io.icebergfast.vector.LongVector;
import java.util.BitSet;

/** Counts the distinct partitions of one spec, for a metric that must not slow planning down. */
final class PartitionCount {
  // Days, hours, buckets and most ids lie below this, and take at most 512 KiB of bits.
  private static final int SMALL = 1 << 22;

  private final BitSet small = new BitSet();
  private final GroupHashTable others;

  PartitionCount(PartitionLayout layout) {
    this.others = new GroupHashTable(layout.types(), 0);
  }

  void add(FlatVector[] values, int file) {
    long value =
        values.length == 1 && values[0] instanceof LongVector longs && !longs.isNullAt(file)
            ? longs.getLong(file)
            : -1;
    if (value >= 0 && value < SMALL) {
      small.set((int) value);
    } else {
      others.add(values, file);
    }
  }

  long size() {
    return (long) small.cardinality() + others.size();
  }
}

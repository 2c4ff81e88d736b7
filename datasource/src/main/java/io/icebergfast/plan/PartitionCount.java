package io.icebergfast.plan;

import io.icebergfast.manifest.PartitionLayout;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.GroupHashTable;
import io.icebergfast.vector.LongVector;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Counts distinct partitions, for a metric that must not slow planning down. */
final class PartitionCount {
  // Days, hours, buckets and most ids lie below this, and take at most 512 KiB of bits.
  private static final int SMALL = 1 << 22;

  private record Seen(BitSet small, GroupHashTable others) {}

  private final Map<Integer, Seen> bySpec = new HashMap<>();

  /** For the few files that a LIMIT or a top-N has left. */
  static long of(List<PlannedFile> files) {
    return files.stream()
        .filter(file -> !file.layout().isUnpartitioned())
        .map(file -> List.of(file.layout().specId(), Arrays.deepToString(file.partition())))
        .distinct()
        .count();
  }

  void add(PartitionLayout layout, FlatVector[] values, int file) {
    Seen seen = bySpec.get(layout.specId());
    if (seen == null) {
      if (layout.isUnpartitioned()) {
        return;
      }
      seen = new Seen(new BitSet(), new GroupHashTable(layout.types(), 0));
      bySpec.put(layout.specId(), seen);
    }
    long value =
        values.length == 1 && values[0] instanceof LongVector longs && !longs.isNullAt(file)
            ? longs.getLong(file)
            : -1;
    if (value >= 0 && value < SMALL) {
      seen.small.set((int) value);
    } else {
      seen.others.add(values, file);
    }
  }

  long size() {
    return bySpec.values().stream()
        .mapToLong(seen -> (long) seen.small.cardinality() + seen.others.size())
        .sum();
  }
}

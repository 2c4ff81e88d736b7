package io.icebergfast.read;

import io.icebergfast.io.Range;
import io.icebergfast.io.RangeBuffer;
import io.icebergfast.io.RequestPlanner;
import io.icebergfast.parquet.LeafReader;
import io.icebergfast.parquet.RowGroup;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Sets of a row group's leaf readers, and what reading them takes. */
final class LeafReaders {
  private LeafReaders() {}

  static Set<LeafReader> union(Set<LeafReader> leaves, Set<LeafReader> others) {
    Set<LeafReader> all = new LinkedHashSet<>(leaves);
    all.addAll(others);
    return all;
  }

  static Set<LeafReader> without(Set<LeafReader> leaves, Set<LeafReader> others) {
    Set<LeafReader> rest = new LinkedHashSet<>(leaves);
    rest.removeAll(others);
    return rest;
  }

  static LeafReader largest(Set<LeafReader> leaves) {
    return Collections.max(leaves, Comparator.comparingLong(leaf -> leaf.chunk().bytes().length()));
  }

  /** The bytes to fetch for some rows. */
  static long size(Set<LeafReader> leaves, BitSet rows) {
    return leaves.stream()
        .flatMap(leaf -> leaf.pages().rangesOf(rows).stream())
        .mapToLong(Range::length)
        .sum();
  }

  static int batchSize(Set<LeafReader> leaves, RowGroup group, ReadContext context) {
    long rowBytes =
        leaves.stream()
                .mapToLong(
                    leaf ->
                        Math.max(
                            leaf.chunk().uncompressedSize(),
                            leaf.chunk().valueCount() * Long.BYTES))
                .sum()
            / group.rowCount();
    return (int)
        Math.max(
            1, Math.min(context.spec().batchSize(), context.batchBytes() / Math.max(1, rowBytes)));
  }

  /** Starts a pass over some rows. */
  static void plan(
      Set<LeafReader> leaves, BitSet rows, RangeBuffer bytes, RequestPlanner.Pace pace) {
    Map<RangeBuffer.Cursor, List<Range>> ranges = new LinkedHashMap<>();
    leaves.forEach(leaf -> ranges.put(leaf.pages().cursor(), leaf.startPass(rows)));
    bytes.plan(ranges, pace);
  }
}

package io.icebergfast.read;

import static java.util.Objects.requireNonNull;

import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.parquet.LeafReader;
import io.icebergfast.parquet.PageOffsets;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Counts a row group and its pages as read, or as skipped for the first reason that held. */
final class RowGroupMetrics {
  private final Counters counters;
  private final Map<LeafReader, Integer> remaining = new HashMap<>();
  private final Set<LeafReader> leaves = new HashSet<>();
  private boolean rowGroupPending;
  private boolean skipped;

  RowGroupMetrics(Counters counters, boolean countsRowGroup) {
    this.counters = counters;
    this.rowGroupPending = countsRowGroup;
  }

  void countRowGroup(Metric outcome) {
    counters.add(outcome, rowGroupPending ? 1 : 0);
    rowGroupPending = false;
    skipped = outcome != Metric.ROW_GROUPS_READ;
  }

  /** Notes how many pages the rows have, where an offset index says so. */
  void begin(Set<LeafReader> needed, BitSet rows) {
    leaves.addAll(needed);
    for (LeafReader leaf : needed) {
      PageOffsets pages = leaf.pages().offsets();
      if (pages != null) {
        remaining.put(leaf, pages.pagesOf(rows).cardinality());
      }
    }
  }

  void narrow(BitSet rows, Metric reason) {
    remaining.replaceAll(
        (leaf, before) -> {
          int after =
              Math.max(
                  leaf.pages().pagesDecoded(),
                  requireNonNull(leaf.pages().offsets()).pagesOf(rows).cardinality());
          counters.add(reason, before - after);
          return after;
        });
  }

  void finish(Set<LeafReader> read, boolean limitReached) {
    boolean wasSkipped = skipped;
    countRowGroup(Metric.ROW_GROUPS_SKIPPED_BY_LIMIT);
    for (LeafReader leaf : leaves) {
      int decoded = leaf.pages().pagesDecoded();
      int unread =
          wasSkipped
              ? 0
              : Math.max(0, remaining.getOrDefault(leaf, leaf.pages().pagesSeen()) - decoded);
      // A filter column that is not read at all had its test settled by the column index.
      Metric reason =
          limitReached
              ? Metric.PAGES_SKIPPED_BY_LIMIT
              : read.contains(leaf) || decoded > 0
                  ? Metric.PAGES_SKIPPED_BY_FILTER
                  : Metric.PAGES_SKIPPED_BY_BOUNDS;
      counters.add(Metric.PAGES_READ, decoded);
      counters.add(reason, unread);
    }
  }
}

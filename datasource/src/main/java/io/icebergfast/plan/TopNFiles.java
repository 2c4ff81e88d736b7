package io.icebergfast.plan;

import io.icebergfast.predicate.Bounds;
import io.icebergfast.pushdown.TopN;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the files that can hold a top-N's rows, by the bounds of files whose rows all match. */
record TopNFiles(TopN.SortColumn column, TopNThreshold threshold) {
  TopNFiles(TopN topN) {
    // By the first column alone, and keeping ties: the files that set the threshold must pass it.
    this(topN.first(), new TopNThreshold(new TopN(List.of(topN.first()), false, topN.rows())));
  }

  boolean admits(@Nullable Object best) {
    return threshold.admits(best);
  }

  void addCertain(@Nullable Bounds bounds, int file, long rows) {
    Object worst = column.worst(bounds, file);
    if (worst != TopN.Unbounded.LAST) {
      threshold.add(new Object[] {worst}, rows, new BitSet(), 0);
    }
  }

  /** Leaves out the files that cannot reach the threshold. */
  List<PlannedFile> bestFirst(List<PlannedFile> files) {
    threshold.settle();
    return files.stream()
        .filter(file -> admits(file.best()))
        .sorted((left, right) -> column.compare(left.best(), right.best()))
        .toList();
  }
}

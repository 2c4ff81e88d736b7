package io.icebergfast.plan;

import io.icebergfast.predicate.Bounds;
import io.icebergfast.pushdown.TopN;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the files that can hold a top-N's rows, from those whose rows are all sure to count. */
final class TopNFiles {
  private final TopN.SortColumn key;
  private final TopNThreshold leaders;
  // TopNThreshold marks who still leads; here only its threshold matters.
  private final BitSet ignoredMarks = new BitSet();

  TopNFiles(TopN order) {
    this.key = order.first();
    // By the first key alone, and keeping ties: the files that set the threshold must pass it.
    this.leaders = new TopNThreshold(new TopN(List.of(key), false, order.rows()));
  }

  int fieldId() {
    return key.fieldId();
  }

  @Nullable Object best(@Nullable Bounds bounds, int file) {
    return key.best(bounds, file);
  }

  boolean admits(@Nullable Object best) {
    return leaders.admits(best);
  }

  void addCertain(@Nullable Bounds bounds, int file, long rows) {
    Object worst = key.worst(bounds, file);
    if (rows > 0 && worst != TopN.Unbounded.LAST) {
      leaders.add(new Object[] {worst}, rows, ignoredMarks, 0);
    }
  }

  /** Those that can still win, the best first. */
  List<FileSelection.Selected> winners(List<FileSelection.Selected> files) {
    leaders.settle();
    return files.stream()
        .filter(file -> admits(file.data().best()))
        .sorted((left, right) -> key.compare(left.data().best(), right.data().best()))
        .toList();
  }
}

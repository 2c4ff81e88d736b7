package io.icebergfast.plan;

import static java.util.Objects.requireNonNull;

import io.icebergfast.manifest.Manifest;
import io.icebergfast.manifest.ManifestRef;
import io.icebergfast.manifest.PartitionLayout;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.predicate.Verdict;
import io.icebergfast.table.PinnedTable;
import io.icebergfast.vector.OrderedValues;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Ordered values between which a column lies in some files, nulls and NaNs aside. */
public record ColumnRange(Object least, Object greatest) {
  private ColumnRange span(ColumnRange other) {
    return new ColumnRange(
        OrderedValues.compare(least, other.least) <= 0 ? least : other.least,
        OrderedValues.compare(greatest, other.greatest) >= 0 ? greatest : other.greatest);
  }

  /** Finds the ranges of the columns that have bounds in every file that has values. */
  static final class Finder implements Planner.Visitor {
    final Map<Integer, ColumnRange> ranges = new HashMap<>();
    private final PinnedTable table;
    private final Set<Integer> bounded;

    Finder(PinnedTable table, Set<Integer> fieldIds) {
      this.table = table;
      this.bounded = new HashSet<>(fieldIds);
    }

    @Override
    public boolean visit(ManifestRef ref, Manifest manifest, byte[] verdicts, DeleteIndex deletes) {
      PartitionLayout layout = table.types().layout(manifest.specId());
      bounded.removeIf(id -> !widen(id, manifest.bounds(id, layout), verdicts));
      ranges.keySet().retainAll(bounded);
      return !bounded.isEmpty();
    }

    private boolean widen(int fieldId, @Nullable Bounds bounds, byte[] verdicts) {
      for (int file = 0; file < verdicts.length; file++) {
        if (verdicts[file] == Verdict.NONE
            || (bounds != null && bounds.has(file, Bounds.NO_VALUES))) {
          continue;
        }
        if (bounds == null || !bounds.has(file, Bounds.BOUNDED)) {
          return false;
        }
        ranges.merge(
            fieldId,
            new ColumnRange(
                requireNonNull(bounds.lower().valueAt(file)),
                requireNonNull(bounds.upper().valueAt(file))),
            ColumnRange::span);
      }
      return true;
    }

    @Override
    public boolean mayStopEarly() {
      return false;
    }
  }
}

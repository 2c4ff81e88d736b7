package io.icebergfast.plan;

import static java.util.Objects.requireNonNull;

import io.icebergfast.manifest.Manifest;
import io.icebergfast.manifest.ManifestRef;
import io.icebergfast.predicate.Verdict;
import io.icebergfast.pushdown.AggregateSpec;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.table.PinnedTable;
import io.icebergfast.vector.FlatVector;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.util.ByteBuffers;
import org.jspecify.annotations.Nullable;

/** Computes an aggregate from manifests, over the files whose statistics are exact. */
public final class MetadataAggregates implements Planner.Visitor {
  /**
   * The partial answer.
   *
   * @param rows for each group its keys, and then its aggregates
   * @param answered the files that it covers, by the path of their manifest
   * @param complete whether no file is left to read
   * @param answeredShare the share of the matching files' rows that it covers
   */
  public record Answer(
      List<@Nullable Object[]> rows,
      Map<String, BitSet> answered,
      boolean complete,
      double answeredShare) {}

  /** An extreme stays where it is, so that no file costs an allocation. */
  private record Totals(long[] counts, @Nullable FlatVector[] extremes, int[] extremeRows) {}

  private final PinnedTable table;
  private final AggregateSpec spec;
  private final boolean allOrNothing;
  private final Map<List<@Nullable Object>, Totals> groups = new LinkedHashMap<>();
  private final Map<String, BitSet> answered = new HashMap<>();
  private boolean complete = true;
  private long answeredRows;
  private long allRows;

  private MetadataAggregates(PinnedTable table, AggregateSpec spec, boolean allOrNothing) {
    this.table = table;
    this.spec = spec;
    this.allOrNothing = allOrNothing;
  }

  /** The request's filter must be exact. */
  public static Answer answer(Planner planner, ScanRequest request, boolean allOrNothing) {
    AggregateSpec spec = requireNonNull(request.aggregate());
    MetadataAggregates visitor = new MetadataAggregates(planner.table(), spec, allOrNothing);
    if (spec.groups().isEmpty()) {
      // Without groups there is a row even over no rows.
      var unused = visitor.totals(List.of());
    }
    planner.plan(request.filter().condition(), visitor);
    List<@Nullable Object[]> rows = new ArrayList<>();
    visitor.groups.forEach((keys, totals) -> rows.add(visitor.row(keys, totals)));
    return new Answer(
        rows,
        visitor.answered,
        visitor.complete,
        (double) visitor.answeredRows / Math.max(1, visitor.allRows));
  }

  private @Nullable Object[] row(List<@Nullable Object> keys, Totals totals) {
    List<@Nullable Object> row = new ArrayList<>();
    keys.forEach(
        key -> row.add(key instanceof ByteBuffer bytes ? ByteBuffers.toByteArray(bytes) : key));
    for (int i = 0; i < totals.counts.length; i++) {
      FlatVector extremes = totals.extremes[i];
      row.add(
          spec.aggregates().get(i).counts()
              ? (Object) totals.counts[i]
              : extremes == null ? null : extremes.valueAt(totals.extremeRows[i]));
    }
    return row.toArray();
  }

  private Totals totals(List<@Nullable Object> keys) {
    int width = spec.aggregates().size();
    return groups.computeIfAbsent(
        keys, key -> new Totals(new long[width], new FlatVector[width], new int[width]));
  }

  @Override
  public boolean mayStopEarly() {
    // A scan that follows needs every manifest too.
    return false;
  }

  @Override
  public boolean visit(ManifestRef ref, Manifest manifest, byte[] verdicts, DeleteIndex deletes) {
    FileStatistics statistics = new FileStatistics(table.types(), manifest, spec);
    Totals ungrouped = groups.get(List.of());
    BitSet done = new BitSet(verdicts.length);
    for (int file = 0; file < verdicts.length && (complete || !allOrNothing); file++) {
      if (verdicts[file] == Verdict.NONE) {
        continue;
      }
      long live =
          verdicts[file] == Verdict.ALL
              ? statistics.liveRows(file, deletes.deletesOf(manifest, file))
              : -1;
      List<@Nullable Object> keys =
          live > 0 && statistics.hasAggregates(file) ? statistics.groupOf(file) : null;
      if (keys != null) {
        add(ungrouped == null ? totals(keys) : ungrouped, statistics, file, live);
      }
      allRows += manifest.recordCounts()[file];
      if (keys != null || live == 0) {
        answeredRows += manifest.recordCounts()[file];
        done.set(file);
      } else {
        complete = false;
      }
    }
    if (!done.isEmpty()) {
      answered.put(ref.path(), done);
    }
    return complete || !allOrNothing;
  }

  private void add(Totals totals, FileStatistics statistics, int file, long live) {
    for (int i = 0; i < totals.counts.length; i++) {
      AggregateSpec.Aggregate aggregate = spec.aggregates().get(i);
      if (aggregate.counts()) {
        totals.counts[i] +=
            aggregate.kind() == AggregateSpec.Kind.COUNT_ROWS
                ? live
                : statistics.nonNullCount(i, file);
        continue;
      }
      FlatVector candidates = statistics.extremes(i, file);
      FlatVector known = totals.extremes[i];
      int sign = aggregate.kind() == AggregateSpec.Kind.MAX ? 1 : -1;
      if (candidates != null
          && (known == null || sign * candidates.compare(file, known, totals.extremeRows[i]) > 0)) {
        totals.extremes[i] = candidates;
        totals.extremeRows[i] = file;
      }
    }
  }
}

package io.icebergfast.plan;

import io.icebergfast.manifest.ColumnStats;
import io.icebergfast.manifest.Manifest;
import io.icebergfast.manifest.ManifestRef;
import io.icebergfast.manifest.PartitionLayout;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.predicate.Verdict;
import io.icebergfast.pushdown.AggregateSpec;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.table.PinnedTable;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.OrderedValues;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.FileFormat;
import org.jspecify.annotations.Nullable;

/** Chooses the data files that a scan reads. Under a limit it stops at the first that fill it. */
public final class FileSelection implements Planner.Visitor {
  private final PinnedTable table;
  private final Counters counters;
  private final ScanRequest request;
  private final Set<Integer> fieldIds;
  // The filter's columns, and those of a top-N or an aggregate that can hold NaN.
  private final List<Integer> boundedIds;
  private final @Nullable TopNFiles topN;
  private final List<PlannedFile> candidates = new ArrayList<>();
  // The candidates with a known number of matching rows, which count toward a limit.
  private final List<PlannedFile> certain = new ArrayList<>();
  private final PartitionCount partitions = new PartitionCount();
  private long certainRows;
  private long skipped;
  private long withoutBounds;

  private FileSelection(Planner planner, ScanRequest request, Set<Integer> fieldIds) {
    this.table = planner.table();
    this.counters = planner.counters();
    this.request = request;
    this.fieldIds = fieldIds;
    this.topN = request.topN() == null ? null : new TopNFiles(request.topN());
    Stream<Integer> floating =
        Stream.concat(
                Stream.ofNullable(topN).map(files -> files.column().fieldId()),
                Stream.ofNullable(request.aggregate()).flatMap(AggregateSpec::fieldIds))
            .filter(id -> OrderedValues.isFloating(table.schema().findType(id)));
    this.boundedIds = Stream.concat(request.filter().fieldIds(), floating).toList();
  }

  /** {@code fieldIds} are the leaf columns that the scan reads. */
  public static List<PlannedFile> of(Planner planner, ScanRequest request, Set<Integer> fieldIds) {
    FileSelection selection = new FileSelection(planner, request, fieldIds);
    planner.plan(request.filter().condition(), selection);
    return selection.finish();
  }

  @Override
  public boolean mayStopEarly() {
    return request.hasLimit();
  }

  @Override
  public boolean visit(ManifestRef ref, Manifest manifest, byte[] verdicts, DeleteIndex deletes) {
    request.answeredFiles().getOrDefault(ref.path(), new BitSet()).stream()
        .forEach(file -> verdicts[file] = Verdict.NONE);
    int first = 0;
    while (first < verdicts.length && verdicts[first] == Verdict.NONE) {
      first++;
    }
    if (first == verdicts.length) {
      return true;
    }
    PartitionLayout layout = table.types().layout(manifest.specId());
    List<@Nullable Bounds> tested = new ArrayList<>();
    boundedIds.forEach(id -> tested.add(manifest.bounds(id, layout)));
    Bounds sortBounds = topN == null ? null : manifest.bounds(topN.column().fieldId(), layout);
    FlatVector[] values = manifest.partitionValues();
    double readShare = readShare(manifest);
    for (int file = first; file < verdicts.length; file++) {
      if (verdicts[file] == Verdict.NONE) {
        continue;
      }
      Object best = topN == null ? null : topN.column().best(sortBounds, file);
      if (certainRows >= request.limit() || (topN != null && !topN.admits(best))) {
        skipped++;
        continue;
      }
      boolean matchesAll = verdicts[file] == Verdict.ALL;
      boolean withoutNans = true;
      boolean bounded = true;
      for (Bounds bounds : tested) {
        withoutNans &= bounds != null && bounds.has(file, Bounds.NO_NANS);
        bounded &=
            bounds != null
                && (bounds.has(file, Bounds.BOUNDED) || bounds.has(file, Bounds.NO_VALUES));
      }
      withoutBounds += bounded || matchesAll ? 0 : 1;
      PlannedFile data =
          new PlannedFile(
              manifest.file(file),
              manifest.formats()[file],
              manifest.recordCounts()[file],
              manifest.rowGroupSizes()[file],
              manifest.sequenceNumbers()[file],
              manifest.firstRowIds().length == 0 ? -1 : manifest.firstRowIds()[file],
              layout,
              partitionOf(manifest, file),
              matchesAll,
              withoutNans,
              deletes.deletesOf(manifest, file),
              best,
              manifest.formats()[file] == FileFormat.PARQUET ? readShare : 1);
      candidates.add(data);
      partitions.add(layout, values, file);
      long matching = matchesAll ? PlannedDelete.liveRows(data.recordCount(), data.deletes()) : 0;
      if (matching > 0 && topN != null && request.filter().exact()) {
        topN.addCertain(sortBounds, file, matching);
      }
      if (matching > 0 && request.hasLimit()) {
        certain.add(data);
        certainRows += matching;
      }
    }
    return certainRows < request.limit();
  }

  private static @Nullable Object[] partitionOf(Manifest manifest, int file) {
    @Nullable Object[] partition = new Object[manifest.partitions().size()];
    Arrays.setAll(partition, field -> manifest.partitions().get(field).lower().valueAt(file));
    return partition;
  }

  /** A column without a recorded size is taken to be an average one of those that have none. */
  private double readShare(Manifest manifest) {
    long fileBytes = Math.max(1, Arrays.stream(manifest.fileSizes()).sum());
    long sizedBytes = manifest.columns().values().stream().mapToLong(ColumnStats::bytes).sum();
    long sizedColumns =
        manifest.columns().values().stream().filter(column -> column.bytes() > 0).count();
    double ofUnsized =
        (double) Math.max(0, fileBytes - sizedBytes)
            / Math.max(1, table.schema().highestFieldId() - sizedColumns);
    double bytes = 0;
    for (int fieldId : fieldIds) {
      ColumnStats column = manifest.columns().get(fieldId);
      bytes += column == null || column.bytes() == 0 ? ofUnsized : (double) column.bytes();
    }
    return Math.min(1, bytes / fileBytes);
  }

  private List<PlannedFile> finish() {
    List<PlannedFile> files = certainRows >= request.limit() ? certain : candidates;
    files = topN == null ? files : topN.bestFirst(files);
    counters.add(
        topN == null ? Metric.FILES_SKIPPED_BY_LIMIT : Metric.FILES_SKIPPED_BY_TOP_N,
        candidates.size() - files.size() + skipped);
    counters.add(Metric.FILES_WITHOUT_BOUNDS, withoutBounds);
    counters.add(Metric.FILES_READ, files.size());
    counters.add(
        Metric.PARTITIONS_READ,
        files.size() < candidates.size() ? PartitionCount.of(files) : partitions.size());
    Set<PlannedDelete> deletes = Collections.newSetFromMap(new IdentityHashMap<>());
    for (PlannedFile data : files) {
      counters.add(Metric.FILE_BYTES, data.file().length());
      counters.add(Metric.FILE_ROWS, Math.max(0, data.recordCount()));
      counters.add(Metric.FILES_READ_BY_STOCK, data.format() == FileFormat.PARQUET ? 0 : 1);
      deletes.addAll(data.deletes());
    }
    counters.add(Metric.DELETE_FILES, deletes.size());
    return files;
  }
}

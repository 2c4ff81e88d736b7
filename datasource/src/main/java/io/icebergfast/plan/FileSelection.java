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
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.FileFormat;
import org.jspecify.annotations.Nullable;

/**
 * The data files that a scan reads, each with an estimate of the bytes that it fetches from them.
 */
public final class FileSelection {
  /** A file, and the share of its bytes that the scan's columns take. */
  public record Selected(PlannedFile data, double share) {}

  private final List<Selected> files;

  private FileSelection(List<Selected> files) {
    this.files = files;
  }

  /**
   * Plans a scan. Under a {@code limit} it stops at the first files that are sure to fill it.
   *
   * @param fieldIds the leaf columns that the scan reads
   * @param answered the files to leave out, by their manifest
   */
  public static FileSelection of(Planner planner, ScanRequest request, Set<Integer> fieldIds) {
    Collector collector = new Collector(planner.table(), request, fieldIds);
    planner.plan(request.filter().condition(), collector);
    List<Selected> files =
        collector.certainRows >= request.limit() ? collector.certain : collector.files;
    Counters counters = planner.counters();
    files = collector.top == null ? files : collector.top.winners(files);
    counters.add(
        collector.top == null ? Metric.FILES_SKIPPED_BY_LIMIT : Metric.FILES_SKIPPED_BY_TOP_N,
        collector.files.size() - files.size() + collector.passedOver);
    counters.add(Metric.FILES_WITHOUT_BOUNDS, collector.withoutBounds);
    counters.add(Metric.FILES_READ, files.size());
    counters.add(
        Metric.PARTITIONS_READ,
        files.size() < collector.files.size()
            ? partitionsOf(files)
            : collector.partitions.values().stream().mapToLong(PartitionCount::size).sum());
    Set<PlannedDelete> deletes = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Selected file : files) {
      counters.add(Metric.FILE_BYTES, file.data.file().length());
      counters.add(Metric.FILE_ROWS, Math.max(0, file.data.recordCount()));
      counters.add(Metric.FILES_READ_BY_STOCK, file.data.format() == FileFormat.PARQUET ? 0 : 1);
      deletes.addAll(file.data.deletes());
    }
    counters.add(Metric.DELETE_FILES, deletes.size());
    return new FileSelection(files);
  }

  /** For the few files that a LIMIT or a top-N has left. */
  private static long partitionsOf(List<Selected> files) {
    return files.stream()
        .map(Selected::data)
        .filter(file -> !file.layout().isUnpartitioned())
        .map(file -> List.of(file.layout().specId(), Arrays.deepToString(file.partition())))
        .distinct()
        .count();
  }

  public List<Selected> files() {
    return files;
  }

  public long rowCount() {
    return files.stream().mapToLong(file -> Math.max(0, file.data.recordCount())).sum();
  }

  public Set<Integer> specIds() {
    return files.stream().map(file -> file.data.layout().specId()).collect(Collectors.toSet());
  }

  /**
   * The rows of a file that are sure to be live: all, less a deletion vector's. -1 under other
   * deletes.
   */
  static long liveRows(long recordCount, List<PlannedDelete> deletes) {
    if (deletes.isEmpty()) {
      return recordCount;
    }
    return deletes.size() == 1 && deletes.get(0) instanceof PlannedDelete.DeletionVector vector
        ? recordCount - vector.cardinality()
        : -1;
  }

  private static final class Collector implements Planner.Visitor {
    private final PinnedTable table;
    private final List<Integer> filterIds;
    private final List<Integer> judgedIds = new ArrayList<>();
    private final boolean exact;
    private final @Nullable TopNFiles top;
    private final Map<String, BitSet> answered;
    private final Set<Integer> fieldIds;
    private final long limit;
    private final List<Selected> files = new ArrayList<>();
    private final List<Selected> certain = new ArrayList<>();
    private final Map<Integer, PartitionCount> partitions = new HashMap<>();
    private long certainRows;
    private long passedOver;
    private long withoutBounds;

    Collector(PinnedTable table, ScanRequest request, Set<Integer> fieldIds) {
      this.table = table;
      this.filterIds = request.filter().fieldIds().toList();
      this.exact = request.filter().exact();
      this.top = request.topN() == null ? null : new TopNFiles(request.topN());
      this.answered = request.answeredFiles();
      Stream.ofNullable(top).map(TopNFiles::fieldId).forEach(judgedIds::add);
      Stream.ofNullable(request.aggregate())
          .flatMap(AggregateSpec::fieldIds)
          .forEach(judgedIds::add);
      judgedIds.removeIf(id -> !OrderedValues.isFloating(table.schema().findType(id)));
      this.fieldIds = fieldIds;
      this.limit = request.limit();
    }

    @Override
    public boolean mayStopEarly() {
      return limit < Long.MAX_VALUE;
    }

    @Override
    public boolean visit(ManifestRef ref, Manifest manifest, byte[] verdicts, DeleteIndex deletes) {
      answered.getOrDefault(ref.path(), new BitSet()).stream()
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
      filterIds.forEach(id -> tested.add(manifest.bounds(id, layout)));
      judgedIds.forEach(id -> tested.add(manifest.bounds(id, layout)));
      Bounds ranks = top == null ? null : manifest.bounds(top.fieldId(), layout);
      FlatVector[] values = manifest.partitionValues();
      double share = share(manifest);
      for (int file = first; file < verdicts.length; file++) {
        if (verdicts[file] == Verdict.NONE) {
          continue;
        }
        Object best = top == null ? null : top.best(ranks, file);
        if (certainRows >= limit || (top != null && !top.admits(best))) {
          passedOver++;
          continue;
        }
        PlannedFile data =
            dataFile(manifest, file, layout, verdicts[file] == Verdict.ALL, tested, deletes, best);
        if (top != null && exact && data.matchesAll()) {
          top.addCertain(ranks, file, liveRows(data.recordCount(), data.deletes()));
        }
        Selected selected = new Selected(data, data.format() == FileFormat.PARQUET ? share : 1);
        files.add(selected);
        if (!layout.isUnpartitioned()) {
          partitions
              .computeIfAbsent(layout.specId(), id -> new PartitionCount(layout))
              .add(values, file);
        }
        long live =
            data.matchesAll() && mayStopEarly() ? liveRows(data.recordCount(), data.deletes()) : 0;
        if (live > 0) {
          certain.add(selected);
          certainRows += live;
        }
      }
      return certainRows < limit;
    }

    private PlannedFile dataFile(
        Manifest manifest,
        int file,
        PartitionLayout layout,
        boolean matchesAll,
        List<@Nullable Bounds> tested,
        DeleteIndex deletes,
        @Nullable Object best) {
      @Nullable Object[] partition = new Object[manifest.partitions().size()];
      for (int field = 0; field < partition.length; field++) {
        partition[field] = manifest.partitions().get(field).lower().valueAt(file);
      }
      boolean withoutNans = true;
      boolean bounded = true;
      for (Bounds bounds : tested) {
        withoutNans &= bounds != null && bounds.has(file, Bounds.NO_NANS);
        bounded &=
            bounds != null
                && (bounds.has(file, Bounds.BOUNDED) || bounds.has(file, Bounds.NO_VALUES));
      }
      withoutBounds += bounded || matchesAll ? 0 : 1;
      return new PlannedFile(
          manifest.file(file),
          manifest.formats()[file],
          manifest.recordCounts()[file],
          manifest.sequenceNumbers()[file],
          manifest.firstRowIds().length == 0 ? -1 : manifest.firstRowIds()[file],
          layout,
          partition,
          matchesAll,
          withoutNans,
          deletes.deletesOf(manifest, file),
          best);
    }

    /** A column without a recorded size is taken to be an average one of those that have none. */
    private double share(Manifest manifest) {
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
  }
}

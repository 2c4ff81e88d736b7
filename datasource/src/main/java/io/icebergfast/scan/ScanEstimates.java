package io.icebergfast.scan;

import io.icebergfast.manifest.ColumnStats;
import io.icebergfast.manifest.Manifest;
import io.icebergfast.plan.PlannedFile;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.Selectivity;
import io.icebergfast.pushdown.ScanFilter;
import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.LongVector;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;

/** Guesses about a scan's rows, from its manifests. */
public final class ScanEstimates {
  // A guess for a filter of which bounds say nothing.
  private static final double RESIDUAL_SELECTIVITY = 0.25;
  private static final int VALUES_OF_A_BYTE = 256;
  // By default Iceberg cuts a bound to this length, so different values can share it.
  private static final int TRUNCATED_BOUND = 16;

  private final ScanSource source;
  private final ScanFilter filter;
  private final Supplier<List<PlannedFile>> files;
  private final Map<Integer, List<Bounds>> sampledBounds = new HashMap<>();

  ScanEstimates(ScanSource source, ScanFilter filter, Supplier<List<PlannedFile>> files) {
    this.source = source;
    this.filter = filter;
    this.files = files;
  }

  /** The rows of the files that the filter leaves. */
  public long fileRows() {
    return files.get().stream().mapToLong(file -> Math.max(0, file.recordCount())).sum();
  }

  /** A guess of the bytes that the scan fetches. */
  public double bytesToFetch() {
    return files.get().stream()
        .mapToDouble(data -> (double) data.file().length() * data.readShare())
        .sum();
  }

  /** The rows of the whole table, as far as its snapshot says. */
  public long tableRows() {
    Long snapshotId = source.version().snapshotId();
    Snapshot snapshot = snapshotId == null ? null : source.table().metadata().snapshot(snapshotId);
    Map<String, String> summary = snapshot == null ? null : snapshot.summary();
    return Math.max(
        fileRows(),
        summary == null ? 0 : NumberUtils.toLong(summary.get(SnapshotSummary.TOTAL_RECORDS_PROP)));
  }

  /** A guess of the share of {@link #fileRows} that the filter keeps. */
  public double selectivity() {
    return selectivity(filter.condition())
        * Math.pow(RESIDUAL_SELECTIVITY, filter.residuals().size());
  }

  double selectivity(Condition condition) {
    return Selectivity.of(condition, source.table().schema(), this::sampleBounds);
  }

  /** A guess of how many values a column can have: the rows, or fewer if its range is small. */
  public long mostDistinctValues(int fieldId) {
    double least = Double.POSITIVE_INFINITY;
    double greatest = Double.NEGATIVE_INFINITY;
    for (Bounds bounds : sampleBounds(fieldId)) {
      for (int file = 0;
          bounds.lower() instanceof LongVector && file < bounds.flags().length;
          file++) {
        if (bounds.has(file, Bounds.BOUNDED)) {
          least = Math.min(least, (double) bounds.lower().getLong(file));
          greatest = Math.max(greatest, (double) bounds.upper().getLong(file));
        }
      }
    }
    return least > greatest
        ? fileRows()
        : (long) Math.min((double) fileRows(), greatest - least + 1);
  }

  /**
   * As {@link #mostDistinctValues}, but bolder on strings. One that takes under a byte a row is
   * either repeated or sorted, and sorted files start at different values.
   */
  public long likelyDistinctValues(int fieldId) {
    Set<Integer> starts = new HashSet<>();
    long files = 0;
    long spareBytes = 0;
    for (Manifest manifest : source.planner().sample(filter.condition())) {
      ColumnStats column = manifest.columns().get(fieldId);
      if (column == null
          || column.bytes() == 0
          || !(column.bounds().lower() instanceof BytesVector lower)) {
        return mostDistinctValues(fieldId);
      }
      spareBytes += Arrays.stream(manifest.recordCounts()).sum() - column.bytes();
      for (int file = 0; file < manifest.recordCounts().length; file++) {
        if (column.bounds().has(file, Bounds.BOUNDED)) {
          if (lower.lengths()[file] >= TRUNCATED_BOUND) {
            return fileRows();
          }
          starts.add(lower.hash(file));
          files++;
        }
      }
    }
    return spareBytes > 0 && files > 0 && 2L * starts.size() <= files
        ? VALUES_OF_A_BYTE
        : fileRows();
  }

  synchronized List<Bounds> sampleBounds(int fieldId) {
    return sampledBounds.computeIfAbsent(
        fieldId,
        id ->
            source.planner().sample(filter.condition()).stream()
                .map(
                    manifest ->
                        manifest.bounds(id, source.table().types().layout(manifest.specId())))
                .filter(Objects::nonNull)
                .toList());
  }
}

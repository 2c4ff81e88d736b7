package io.icebergfast.manifest;

import io.icebergfast.cache.Weighted;
import io.icebergfast.io.RemoteFile;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.FileFormat;
import org.jspecify.annotations.Nullable;

/**
 * The live entries of a manifest, a flat array for each attribute.
 *
 * @param rowGroupSizes the mean size of a file's row groups or stripes but the last; 0 if unknown
 * @param added the entries that the manifest's own snapshot added
 * @param firstRowIds -1 for an entry that has none; empty if none has
 * @param partitions the values of each partition field, as bounds that are exact
 * @param deletes what the entries of a delete manifest have besides
 */
public record Manifest(
    int specId,
    int size,
    BytesVector paths,
    FileFormat[] formats,
    long[] recordCounts,
    long[] fileSizes,
    long[] rowGroupSizes,
    long[] sequenceNumbers,
    long[] firstRowIds,
    BitSet added,
    List<Bounds> partitions,
    Map<Integer, ColumnStats> columns,
    @Nullable Deletes deletes)
    implements Weighted {

  /**
   * The attributes of delete files.
   *
   * @param equalityIds the sorted key columns; empty for position deletes
   * @param contentOffsets where a deletion vector starts in its file; -1 for other deletes
   */
  public record Deletes(
      List<List<Integer>> equalityIds,
      BytesVector referencedFiles,
      long[] contentOffsets,
      long[] contentSizes) {}

  public RemoteFile file(int entry) {
    return new RemoteFile(paths.string(entry), fileSizes[entry]);
  }

  public FlatVector[] partitionValues() {
    return partitions.stream().map(Bounds::lower).toArray(FlatVector[]::new);
  }

  /** A column's bounds in each file. An identity partition overrides the file's own. */
  public @Nullable Bounds bounds(int fieldId, PartitionLayout layout) {
    int identity = layout.identityOf(fieldId);
    ColumnStats stats = columns.get(fieldId);
    return identity >= 0 ? partitions.get(identity) : stats == null ? null : stats.bounds();
  }

  @Override
  public long weight() {
    return 400
        + 36L * size
        + 8L * firstRowIds.length
        + size / 8
        + paths.weight()
        + partitions.stream().mapToLong(Bounds::weight).sum()
        + columns.values().stream().mapToLong(ColumnStats::weight).sum()
        + (deletes == null ? 0 : 20L * size + deletes.referencedFiles.weight());
  }
}

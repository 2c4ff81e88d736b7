package io.icebergfast.plan;

import static java.util.Objects.requireNonNull;

import io.icebergfast.io.RemoteFile;
import io.icebergfast.io.UnreadableFileException;
import io.icebergfast.io.UnreadableFileException.Reason;
import io.icebergfast.manifest.ColumnStats;
import io.icebergfast.manifest.Manifest;
import io.icebergfast.manifest.PartitionLayout;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.table.PinnedTable;
import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.GroupHashTable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Finds a data file's deletes, by path, partition, sequence number and key bounds. */
final class DeleteIndex {
  private static final int PATH_ID = MetadataColumns.DELETE_FILE_PATH.fieldId();
  private static final Object WHOLE_TABLE = List.of();

  /**
   * An equality delete applies only where the bounds of its key columns overlap the data file's.
   */
  private record Entry(PlannedDelete delete, Manifest manifest, int index, List<Integer> keyIds) {
    long sequenceNumber() {
      return manifest.sequenceNumbers()[index];
    }
  }

  private final PinnedTable table;
  private final Map<String, List<Entry>> byPath = new HashMap<>();
  private final Map<Object, List<Entry>> byPartition = new HashMap<>();
  private final Map<Integer, GroupHashTable> partitions = new HashMap<>();
  private final Map<Object, PlannedDelete.KeyGroup> groups = new HashMap<>();

  DeleteIndex(PinnedTable table, List<Manifest> manifests) {
    this.table = table;
    for (Manifest manifest : manifests) {
      FlatVector[] values = manifest.partitionValues();
      for (int index = 0; index < manifest.size(); index++) {
        add(manifest, values, index);
      }
    }
    // Newest first, so that a search can stop at the data file's sequence number.
    byPartition
        .values()
        .forEach(
            entries -> entries.sort(Comparator.comparingLong(Entry::sequenceNumber).reversed()));
  }

  private void add(Manifest manifest, FlatVector[] values, int index) {
    Manifest.Deletes details = requireNonNull(manifest.deletes());
    List<Integer> keyIds = details.equalityIds().get(index);
    RemoteFile file = manifest.file(index);
    FileFormat format = manifest.formats()[index];
    long records = manifest.recordCounts()[index];
    String target = keyIds.isEmpty() ? referencedFile(manifest, details, index) : null;
    if (format == FileFormat.PUFFIN) {
      long size = details.contentSizes()[index];
      if (size != (int) size) {
        throw invalid(file.path(), "its deletion vector is said to have " + size + " bytes");
      }
      PlannedDelete vector =
          new PlannedDelete.DeletionVector(
              file, details.contentOffsets()[index], (int) size, records);
      if (target == null) {
        throw invalid(file.path(), "its deletion vector names no data file");
      }
      byPath
          .computeIfAbsent(target, path -> new ArrayList<>())
          .add(new Entry(vector, manifest, index, keyIds));
    } else if (target != null) {
      byPath
          .computeIfAbsent(target, path -> new ArrayList<>())
          .add(
              new Entry(
                  new PlannedDelete.Positions(file, format, records), manifest, index, keyIds));
    } else {
      PartitionLayout layout = table.types().layout(manifest.specId());
      Object scope =
          !keyIds.isEmpty() && layout.isUnpartitioned()
              ? WHOLE_TABLE
              : List.of(
                  layout.specId(),
                  partitions
                      .computeIfAbsent(layout.specId(), id -> new GroupHashTable(layout.types(), 0))
                      .add(values, index));
      PlannedDelete delete =
          keyIds.isEmpty()
              ? new PlannedDelete.Positions(file, format, records)
              : new PlannedDelete.Equality(
                  file,
                  format,
                  records,
                  manifest.sequenceNumbers()[index],
                  group(scope, keyIds, file));
      byPartition
          .computeIfAbsent(scope, key -> new ArrayList<>())
          .add(new Entry(delete, manifest, index, keyIds));
    }
  }

  private static @Nullable String referencedFile(
      Manifest manifest, Manifest.Deletes details, int index) {
    if (!details.referencedFiles().isNullAt(index)) {
      return details.referencedFiles().string(index);
    }
    ColumnStats paths = manifest.columns().get(PATH_ID);
    boolean one =
        paths != null
            && paths.bounds().has(index, Bounds.BOUNDED)
            && paths.bounds().lower().compare(index, paths.bounds().upper(), index) == 0;
    return paths != null && one ? ((BytesVector) paths.bounds().lower()).string(index) : null;
  }

  private PlannedDelete.KeyGroup group(Object scope, List<Integer> keyIds, RemoteFile file) {
    for (int id : keyIds) {
      NestedField field = table.types().field(id);
      if (field == null || !field.type().isPrimitiveType()) {
        throw invalid(
            file.path(),
            "its key column " + id + " is not a primitive column in any schema of the table");
      }
    }
    int number = groups.size();
    return groups.computeIfAbsent(
        List.of(scope, keyIds),
        key ->
            new PlannedDelete.KeyGroup(
                number, keyIds.stream().map(table.types()::pathTo).toList()));
  }

  List<PlannedDelete> deletesOf(Manifest data, int file) {
    if (byPath.isEmpty() && byPartition.isEmpty()) {
      return List.of();
    }
    long sequenceNumber = data.sequenceNumbers()[file];
    List<Entry> named =
        byPath.isEmpty() ? List.of() : byPath.getOrDefault(data.paths().string(file), List.of());
    List<PlannedDelete> deletes = new ArrayList<>();
    for (Entry entry : named) {
      if (entry.delete instanceof PlannedDelete.DeletionVector) {
        if (!deletes.isEmpty() || entry.sequenceNumber() < sequenceNumber) {
          throw invalid(
              data.paths().string(file),
              deletes.isEmpty()
                  ? "its deletion vector is older than it is"
                  : "it has two deletion vectors");
        }
        deletes.add(entry.delete);
      }
    }
    // A vector holds every position that was deleted before it.
    boolean wantsPositions = deletes.isEmpty();
    for (Entry entry : named) {
      if (wantsPositions && entry.sequenceNumber() >= sequenceNumber) {
        deletes.add(entry.delete);
      }
    }
    GroupHashTable known = partitions.get(data.specId());
    Object partition =
        List.of(data.specId(), known == null ? -1 : known.find(data.partitionValues(), file));
    for (Object scope : List.of(partition, WHOLE_TABLE)) {
      for (Entry entry : byPartition.getOrDefault(scope, List.of())) {
        if (entry.sequenceNumber() < sequenceNumber) {
          break;
        }
        boolean applies =
            entry.keyIds.isEmpty()
                ? wantsPositions && mayReference(entry, data, file)
                : entry.sequenceNumber() > sequenceNumber && mayShareKeys(entry, data, file);
        if (applies) {
          deletes.add(entry.delete);
        }
      }
    }
    return List.copyOf(deletes);
  }

  private static boolean mayReference(Entry entry, Manifest data, int file) {
    ColumnStats paths = entry.manifest.columns().get(PATH_ID);
    return paths == null
        || !paths.bounds().has(entry.index, Bounds.BOUNDED)
        || (paths.bounds().lower().compare(entry.index, data.paths(), file) <= 0
            && paths.bounds().upper().compare(entry.index, data.paths(), file) >= 0);
  }

  private boolean mayShareKeys(Entry entry, Manifest data, int file) {
    for (int fieldId : entry.keyIds) {
      ColumnStats keys = entry.manifest.columns().get(fieldId);
      Bounds values = data.bounds(fieldId, table.types().layout(data.specId()));
      if (keys != null && values != null && !keys.bounds().mayOverlap(entry.index, values, file)) {
        return false;
      }
    }
    return true;
  }

  private UnreadableFileException invalid(String path, String cause) {
    return new UnreadableFileException(
        Reason.CORRUPT,
        table.name(),
        path,
        cause,
        "The commit that added the deletes is invalid; roll the table back to before it.",
        null);
  }
}

package io.icebergfast.deletes;

import io.icebergfast.cache.Weighted;
import io.icebergfast.config.CacheKind;
import io.icebergfast.io.Fetcher;
import io.icebergfast.io.RemoteFile;
import io.icebergfast.plan.PlannedDelete;
import io.icebergfast.read.FieldPaths;
import io.icebergfast.read.ReadContext;
import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.Vector;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.ObjIntConsumer;
import java.util.stream.Collectors;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;

/** Fetches and decodes delete files, each once for all the tasks and queries of a JVM. */
final class DeleteFiles {
  private record PositionsByPath(Map<String, PositionSet> sets) implements Weighted {
    @Override
    public long weight() {
      return sets.entrySet().stream()
          .mapToLong(entry -> 80 + entry.getKey().length() + entry.getValue().weight())
          .sum();
    }
  }

  private record KeysOfFile(RemoteFile file, List<NestedField> keys) {}

  private record KeysOfFiles(Map<RemoteFile, Long> sequenceNumbers, List<NestedField> keys) {}

  private final ReadContext context;
  private final DeleteFileReader reader;

  DeleteFiles(ReadContext context) {
    this.context = context;
    this.reader = new DeleteFileReader(context);
  }

  CompletableFuture<PositionSet> vector(PlannedDelete.DeletionVector vector) {
    Fetcher fetcher = context.fetcher();
    return context
        .cache()
        .get(
            CacheKind.DELETES,
            vector,
            () ->
                fetcher.decode(
                    vector.file().path(),
                    fetcher.fetch(vector.file(), vector.offset(), vector.length()).bytes(),
                    blob -> PositionSet.ofVector(blob, vector.cardinality())));
  }

  /** The positions that a file deletes, by the path of the data file. */
  CompletableFuture<Map<String, PositionSet>> positions(PlannedDelete.Positions delete) {
    List<NestedField> columns =
        List.of(MetadataColumns.DELETE_FILE_PATH, MetadataColumns.DELETE_FILE_POS);
    return context
        .cache()
        .get(
            CacheKind.DELETES,
            delete,
            () -> reader.read(delete, columns, DeleteFiles::readPositions))
        .thenApply(PositionsByPath::sets);
  }

  private static PositionsByPath readPositions(DeleteFileReader.Batches batches) {
    Map<String, PositionSet> sets = new HashMap<>();
    batches.forEach(
        batch -> {
          BytesVector paths = (BytesVector) batch.column(0);
          PositionSet set = null;
          for (int row = 0; row < batch.numRows(); row++) {
            if (set == null || paths.compare(row, paths, row - 1) != 0) {
              set = sets.computeIfAbsent(paths.string(row), path -> new PositionSet());
            }
            set.add(batch.column(1).getLong(row));
          }
        });
    return new PositionsByPath(sets);
  }

  /** Merges the keys of several files into one table. */
  CompletableFuture<DeletedKeys> keys(
      Collection<PlannedDelete.Equality> deletes, List<NestedField> paths) {
    Map<RemoteFile, Long> files =
        deletes.stream()
            .collect(
                Collectors.toMap(
                    PlannedDelete::file, PlannedDelete.Equality::sequenceNumber, Math::max));
    return context
        .cache()
        .get(
            CacheKind.DELETES,
            new KeysOfFiles(files, paths),
            () -> {
              DeletedKeys table = new DeletedKeys(typesOf(paths));
              CompletableFuture<?>[] merges =
                  deletes.stream()
                      .map(
                          delete ->
                              deletes.size() > 1 && delete.estimatedWeight() <= reader.budget()
                                  ? mergeCached(delete, paths, table)
                                  : mergeDirectly(delete, paths, table))
                      .toArray(CompletableFuture<?>[]::new);
              return CompletableFuture.allOf(merges).thenApply(merged -> table.seal());
            });
  }

  /** Holds no second copy of the keys. */
  private CompletableFuture<?> mergeDirectly(
      PlannedDelete.Equality delete, List<NestedField> paths, DeletedKeys table) {
    return reader.read(
        delete,
        paths,
        batches -> {
          forEachKeys(
              batches, paths, (keys, rows) -> table.add(keys, rows, delete.sequenceNumber()));
          return table;
        });
  }

  /** Caches the file by itself too, as other tasks and later commits combine it with others. */
  private CompletableFuture<?> mergeCached(
      PlannedDelete.Equality delete, List<NestedField> paths, DeletedKeys table) {
    return context
        .cache()
        .get(
            CacheKind.DELETES,
            new KeysOfFile(delete.file(), paths),
            () -> reader.read(delete, paths, batches -> readKeys(batches, paths)))
        // Merged on arrival, so that a file which the cache rejects is soon garbage.
        .thenAcceptAsync(
            keys -> table.add(keys, delete.sequenceNumber()), context.fetcher().decoders());
  }

  private static DeletedKeys.OfFile readKeys(
      DeleteFileReader.Batches batches, List<NestedField> paths) {
    FlatVector[] columns = vectorsFor(paths);
    forEachKeys(
        batches,
        paths,
        (keys, rows) -> {
          for (int column = 0; column < columns.length; column++) {
            for (int row = 0; row < rows; row++) {
              columns[column].appendCopyOf(keys[column], row);
            }
          }
        });
    Arrays.stream(columns).forEach(FlatVector::trim);
    return new DeletedKeys.OfFile(columns);
  }

  private static void forEachKeys(
      DeleteFileReader.Batches batches,
      List<NestedField> paths,
      ObjIntConsumer<FlatVector[]> action) {
    FlatVector[] scratch = vectorsFor(paths);
    FlatVector[] keys = new FlatVector[scratch.length];
    batches.forEach(
        batch -> {
          Arrays.setAll(keys, i -> FieldPaths.valuesOf((Vector) batch.column(i), scratch[i]));
          action.accept(keys, batch.numRows());
        });
  }

  private static FlatVector[] vectorsFor(List<NestedField> paths) {
    return typesOf(paths).stream().map(FlatVector::forValuesOf).toArray(FlatVector[]::new);
  }

  private static List<Type> typesOf(List<NestedField> paths) {
    return paths.stream().map(path -> FieldPaths.leafOf(path).type()).toList();
  }
}

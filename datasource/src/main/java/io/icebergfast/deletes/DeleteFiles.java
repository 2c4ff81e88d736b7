package io.icebergfast.deletes;

import io.icebergfast.cache.Weighted;
import io.icebergfast.config.CacheKind;
import io.icebergfast.io.Fetcher;
import io.icebergfast.io.RemoteFile;
import io.icebergfast.manifest.AvroFile;
import io.icebergfast.plan.PlannedDelete;
import io.icebergfast.read.FieldPaths;
import io.icebergfast.read.ReadContext;
import io.icebergfast.read.SplitReader;
import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.Vector;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.vectorized.ColumnarBatch;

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

  DeleteFiles(ReadContext context) {
    this.context = context;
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
    return loadWhole(delete, delete.file().path(), bytes -> readPositions(delete, bytes))
        .thenApply(PositionsByPath::sets);
  }

  private PositionsByPath readPositions(PlannedDelete.Positions delete, byte[] bytes)
      throws IOException {
    Map<String, PositionSet> sets = new HashMap<>();
    forEachBatch(
        delete.file(),
        delete.format(),
        bytes,
        List.of(MetadataColumns.DELETE_FILE_PATH, MetadataColumns.DELETE_FILE_POS),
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

  /** Merges the keys of several files. Each file is cached too, as commits add more. */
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
              // Merged on arrival, so that a file which the cache rejects is soon garbage.
              CompletableFuture<?>[] merges =
                  deletes.stream()
                      .map(
                          delete ->
                              keysOfFile(delete, paths)
                                  .thenAcceptAsync(
                                      keys -> {
                                        synchronized (table) {
                                          table.add(keys, delete.sequenceNumber());
                                        }
                                      },
                                      context.fetcher().decoders()))
                      .toArray(CompletableFuture<?>[]::new);
              return CompletableFuture.allOf(merges).thenApply(merged -> table.seal());
            });
  }

  private CompletableFuture<DeletedKeys.OfFile> keysOfFile(
      PlannedDelete.Equality delete, List<NestedField> paths) {
    return loadWhole(
        new KeysOfFile(delete.file(), paths),
        delete.file().path(),
        bytes -> readKeys(delete, paths, bytes));
  }

  private DeletedKeys.OfFile readKeys(
      PlannedDelete.Equality delete, List<NestedField> paths, byte[] bytes) throws IOException {
    List<Type> types = typesOf(paths);
    FlatVector[] columns = types.stream().map(FlatVector::forValuesOf).toArray(FlatVector[]::new);
    FlatVector[] scratch = types.stream().map(FlatVector::forValuesOf).toArray(FlatVector[]::new);
    forEachBatch(
        delete.file(),
        delete.format(),
        bytes,
        paths,
        batch -> {
          for (int column = 0; column < columns.length; column++) {
            FlatVector keys = FieldPaths.valuesOf((Vector) batch.column(column), scratch[column]);
            for (int row = 0; row < batch.numRows(); row++) {
              columns[column].appendCopyOf(keys, row);
            }
          }
        });
    Arrays.stream(columns).forEach(FlatVector::trim);
    return new DeletedKeys.OfFile(columns);
  }

  private static List<Type> typesOf(List<NestedField> paths) {
    return paths.stream().map(path -> FieldPaths.leafOf(path).type()).toList();
  }

  private <T extends Weighted> CompletableFuture<T> loadWhole(
      Object identity, String path, Fetcher.Decoder<T> decoder) {
    Fetcher fetcher = context.fetcher();
    return context
        .cache()
        .get(
            CacheKind.DELETES,
            identity,
            () -> fetcher.decode(path, fetcher.fetchAll(path), decoder));
  }

  private void forEachBatch(
      RemoteFile file,
      FileFormat format,
      byte[] bytes,
      List<NestedField> columns,
      Consumer<ColumnarBatch> action)
      throws IOException {
    if (format == FileFormat.AVRO) {
      AvroFile.checkWhole(bytes, file.length(), context.fetcher().limits());
    }
    try (SplitReader reader =
        SplitReader.ofContents(
            context.resources(), context.spec().ofColumns(columns), file, format, bytes)) {
      for (ColumnarBatch batch = reader.next(); batch != null; batch = reader.next()) {
        action.accept(batch);
      }
    }
  }
}

package io.icebergfast.read;

import io.icebergfast.cache.CacheScope;
import io.icebergfast.cache.ReadResources;
import io.icebergfast.config.Settings;
import io.icebergfast.io.RemoteFile;
import io.icebergfast.io.SerializedFileIO;
import io.icebergfast.manifest.PartitionLayout;
import io.icebergfast.metrics.Counters;
import io.icebergfast.plan.FileSlice;
import io.icebergfast.plan.PlannedFile;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.pushdown.TopN;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Types.NestedField;

/** Builds what a reader needs, without Spark. */
public final class Reads {
  public static final ReadResources RESOURCES = ReadResources.create();

  private Reads() {}

  /** A read in which any top-level primitive of {@code table} may be filtered or sorted on. */
  public static ReadSpec spec(
      FileIO io, Settings settings, List<NestedField> table, ScanRequest request, int batchSize) {
    String id = UUID.randomUUID().toString();
    SerializedFileIO storage = RESOURCES.storage().serialize(io, id);
    Map<Integer, NestedField> paths =
        table.stream()
            .filter(field -> field.type().isPrimitiveType())
            .collect(Collectors.toMap(NestedField::fieldId, field -> field));
    return new ReadSpec(
        "t",
        storage,
        new CacheScope("test", id, storage.id(), settings),
        request,
        paths,
        batchSize,
        null);
  }

  /** A reader of a whole Parquet file. */
  public static SplitReader reader(ReadSpec spec, Path file, long rows, Deletes deletes)
      throws IOException {
    PlannedFile planned =
        new PlannedFile(
            new RemoteFile(file.toString(), Files.size(file)),
            FileFormat.PARQUET,
            rows,
            0,
            0,
            -1,
            new PartitionLayout(0, List.of()),
            new Object[0],
            false,
            false,
            List.of(),
            TopN.Unbounded.FIRST,
            1);
    return SplitReader.of(
        context(spec, new Counters()), List.of(FileSlice.whole(planned)), slice -> deletes);
  }

  static ReadContext context(ReadSpec spec, Counters counters) {
    return new ReadContext(RESOURCES, spec, counters);
  }
}

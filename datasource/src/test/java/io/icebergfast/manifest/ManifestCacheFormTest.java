package io.icebergfast.manifest;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.icebergfast.cache.DiskEntry;
import io.icebergfast.config.Limits;
import io.icebergfast.vector.FlatVector;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestWriter;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.openjdk.jol.info.GraphLayout;

/** What the caches hold of a manifest: its weight in memory, and its form on disk. */
final class ManifestCacheFormTest {
  private static final FileIO IO = new InMemoryFileIO();

  private static Manifest manifest(int columns, int files, int longestBound) throws IOException {
    Schema schema =
        new Schema(
            IntStream.rangeClosed(1, columns)
                .mapToObj(
                    id ->
                        NestedField.optional(
                            id,
                            "c" + id,
                            id % 3 == 0 ? Types.StringType.get() : Types.LongType.get()))
                .toList());
    PartitionSpec spec = PartitionSpec.builderFor(schema).identity("c1").build();
    OutputFile out = IO.newOutputFile(UUID.randomUUID() + ".avro");
    Random random = new Random(files);
    try (ManifestWriter<org.apache.iceberg.DataFile> writer =
        ManifestFiles.write(2, spec, out, 1L)) {
      for (int file = 0; file < files; file++) {
        Map<Integer, Long> values = new HashMap<>();
        Map<Integer, Long> nulls = new HashMap<>();
        Map<Integer, ByteBuffer> bounds = new HashMap<>();
        for (NestedField field : schema.columns()) {
          values.put(field.fieldId(), 100L);
          nulls.put(field.fieldId(), field.fieldId() % 4 == 0 ? 7L : 0L);
          Object bound =
              field.fieldId() % 3 == 0
                  ? "x".repeat((int) Math.pow(longestBound, random.nextDouble()))
                  : random.nextLong();
          bounds.put(field.fieldId(), Conversions.toByteBuffer(field.type(), bound));
        }
        writer.add(
            DataFiles.builder(spec)
                .withPath("s3://bucket/table/data/" + new UUID(file, file) + ".parquet")
                .withPartitionPath("c1=" + (file % 5 == 1 ? "__HIVE_DEFAULT_PARTITION__" : file))
                .withFileSizeInBytes(1000 + file)
                .withMetrics(
                    new org.apache.iceberg.Metrics(100L, null, values, nulls, null, bounds, bounds))
                .build());
      }
    }
    TableMetadata metadata =
        TableMetadata.newTableMetadata(schema, spec, "s3://bucket/table", Map.of());
    try (InputStream in = out.toInputFile().newStream()) {
      return ManifestDecoder.decode(
          in.readAllBytes(),
          new ManifestRef(out.location(), -1, 0, false, 1, 1, 0, files),
          new TableTypes(metadata, schema),
          Limits.DEFAULTS);
    }
  }

  @ParameterizedTest
  @CsvSource({"18,1000,16", "18,1,16", "3,40,20000", "1000,1,16", "1000,30,16"})
  void weightIsWithinFifteenPercentOfWhatIsRetained(int columns, int files, int longestBound)
      throws IOException {
    Manifest first = manifest(columns, files, longestBound);
    Manifest second = fromDisk(first);
    long both = GraphLayout.parseInstance(first, second).totalSize();
    assertThat(first.weight())
        .isCloseTo(both - GraphLayout.parseInstance(second).totalSize(), withinPercentage(15));
    assertThat(second.weight())
        .isCloseTo(both - GraphLayout.parseInstance(first).totalSize(), withinPercentage(15));
  }

  private static Manifest fromDisk(Manifest manifest) {
    return requireNonNull(
        DiskEntry.decode(
            DiskEntry.encode("key", manifest, ManifestCodecs.MANIFEST),
            "key",
            ManifestCodecs.MANIFEST));
  }

  @Test
  void manifestComesBackFromDiskAsItWas() throws IOException {
    Manifest manifest = manifest(8, 12, 30);
    assertThat(fromDisk(manifest))
        .usingRecursiveComparison()
        .withEqualsForType((left, right) -> keys(left).equals(keys(right)), FlatVector.class)
        .withEqualsForType(BitSet::equals, BitSet.class)
        .isEqualTo(manifest);
  }

  static String keys(FlatVector vector) {
    return Arrays.deepToString(
        IntStream.range(0, vector.size()).mapToObj(vector::valueAt).toArray());
  }
}

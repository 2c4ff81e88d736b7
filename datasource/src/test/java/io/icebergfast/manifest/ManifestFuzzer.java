package io.icebergfast.manifest;

import static org.apache.iceberg.types.Types.NestedField.optional;

import io.icebergfast.Fuzzer;
import io.icebergfast.cache.Weighted;
import io.icebergfast.config.Limits;
import io.icebergfast.io.UnreadableFileException;
import io.icebergfast.testkit.Directories;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.avro.file.CodecFactory;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Decodes bytes as a manifest list, a manifest or a delete manifest, as the first byte says. */
public final class ManifestFuzzer {
  private static final Schema SCHEMA =
      new Schema(
          optional(1, "id", Types.LongType.get()),
          optional(2, "text", Types.StringType.get()),
          optional(3, "price", Types.DecimalType.of(20, 2)),
          optional(4, "real", Types.DoubleType.get()));
  private static final PartitionSpec SPEC =
      PartitionSpec.builderFor(SCHEMA).bucket("id", 4).identity("text").identity("price").build();
  private static final TableTypes TYPES =
      new TableTypes(TableMetadata.newTableMetadata(SCHEMA, SPEC, "t", Map.of()), SCHEMA);
  private static final Limits LIMITS = Limits.of(Fuzzer.SETTINGS);

  private ManifestFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    var unused = decode(input);
  }

  /** Null for input that is refused. */
  public static @Nullable Weighted decode(byte[] input) {
    if (input.length == 0) {
      return null;
    }
    try {
      byte[] file = Arrays.copyOfRange(input, 1, input.length);
      ManifestRef ref = new ManifestRef("m", 1 << 20, 0, input[0] == 2, 1, 1, 0, -1);
      return input[0] == 0
          ? ManifestList.decode(file, Map.of("total-data-files", "3"), TYPES, LIMITS)
          : ManifestDecoder.decode(file, ref, TYPES, LIMITS);
    } catch (RuntimeException e) {
      Fuzzer.rethrowIfInternal(UnreadableFileException.whileDecoding("t", "m", e));
      return null;
    }
  }

  public static List<byte[]> seeds() throws IOException {
    Table table =
        new HadoopTables(new Configuration())
            .create(
                SCHEMA,
                SPEC,
                Map.of("format-version", "3"),
                Directories.temporary("seed").toString());
    RowDelta commit = table.newRowDelta();
    for (int i = 0; i < 3; i++) {
      String partition = "id_bucket=" + i + "/text=a/price=1.50";
      Map<Integer, Long> counts = Map.of(1, 9L, 2, 9L, 3, 9L, 4, 9L);
      ByteBuffer bound = ByteBuffer.wrap(new byte[] {1, 2, 3, 4, 5, 6, 7, (byte) i});
      Map<Integer, ByteBuffer> bounds = Map.of(1, bound, 2, bound, 3, bound, 4, bound);
      Metrics metrics =
          new Metrics(9L, counts, counts, Map.of(1, 0L, 2, 4L), Map.of(4, 0L), bounds, bounds);
      commit.addRows(
          DataFiles.builder(SPEC)
              .withPath(i + ".parquet")
              .withPartitionPath(partition)
              .withFileSizeInBytes(99)
              .withMetrics(metrics)
              .build());
      commit.addDeletes(
          FileMetadata.deleteFileBuilder(SPEC)
              .ofEqualityDeletes(1, 2)
              .withPath(i + "-deletes.parquet")
              .withPartitionPath(partition)
              .withFileSizeInBytes(99)
              .withMetrics(metrics)
              .build());
    }
    commit.commit();
    Snapshot snapshot = table.currentSnapshot();
    List<byte[]> seeds = new ArrayList<>();
    for (String codec : List.of("null", "deflate", "snappy", "zstandard", "bzip2", "xz")) {
      seeds.add(seed(0, snapshot.manifestListLocation(), codec));
      seeds.add(seed(1, snapshot.dataManifests(table.io()).get(0).path(), codec));
      seeds.add(seed(2, snapshot.deleteManifests(table.io()).get(0).path(), codec));
    }
    return seeds;
  }

  /** Copies a file without its schema's comments, where most changes would otherwise land. */
  private static byte[] seed(int kind, String path, String codec) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.write(kind);
    try (DataFileReader<Object> in =
            new DataFileReader<>(new File(path), new GenericDatumReader<>());
        DataFileWriter<Object> copy = new DataFileWriter<>(new GenericDatumWriter<>())) {
      String schema =
          in.getSchema().toString().replaceAll(",\"(doc\":\"[^\"]*\"|default\":null)", "");
      copy.setCodec(CodecFactory.fromString(codec))
          .create(new org.apache.avro.Schema.Parser().parse(schema), out, new byte[16]);
      for (Object entry : in) {
        copy.append(entry);
      }
    }
    return out.toByteArray();
  }
}

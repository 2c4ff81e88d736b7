package io.icebergfast.manifest;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.config.Limits;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.ValueSet;
import io.icebergfast.predicate.Verdict;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestWriter;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.avro.Avro;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.avro.DataWriter;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/**
 * Manifests that real writers produce, and that mislead a reader which takes them at their word.
 */
class OddManifestsTest {
  private static final Schema SCHEMA =
      new Schema(
          optional(1, "code", Types.FixedType.ofLength(3)),
          optional(2, "ts", Types.TimestampType.withZone()));
  private static final PartitionSpec BY_CODE =
      PartitionSpec.builderFor(SCHEMA).identity("code").build();
  private static final PartitionSpec BY_HOUR = PartitionSpec.builderFor(SCHEMA).hour("ts").build();
  // Read in the wrong way, the first two still parse, with other values and counts.
  private static final List<String> CODES = List.of("80ff80", "06ff80", "000001");

  @Test
  void aFixedPartitionValueIsReadAsIcebergJavaWritesIt() throws IOException {
    for (String hex : CODES) {
      byte[] code = HexFormat.of().parseHex(hex);
      Manifest manifest =
          written(BY_CODE, file(BY_CODE, 0, ByteBuffer.wrap(code)).withRecordCount(100).build());

      assertThat(manifest.partitionValues()[0].valueAt(0)).isEqualTo(code);
      assertThat(manifest.recordCounts()).containsExactly(100);
    }
  }

  @Test
  void aFixedPartitionValueIsReadAsAvroSpecifiesIt() throws IOException {
    Types.StructType fileType =
        Types.StructType.of(
            DataFile.FILE_PATH,
            DataFile.FILE_FORMAT,
            required(DataFile.PARTITION_ID, "partition", BY_CODE.partitionType()),
            DataFile.RECORD_COUNT,
            DataFile.FILE_SIZE);
    Schema entryType =
        new Schema(
            required(0, "status", Types.IntegerType.get()), required(2, "data_file", fileType));
    InMemoryOutputFile output = new InMemoryOutputFile();
    try (FileAppender<GenericRecord> writer =
        Avro.write(output).schema(entryType).createWriterFunc(DataWriter::create).build()) {
      for (String hex : CODES) {
        GenericRecord partition =
            record(BY_CODE.partitionType(), (Object) HexFormat.of().parseHex(hex));
        writer.add(
            record(
                entryType.asStruct(), 1, record(fileType, hex, "PARQUET", partition, 100L, 1000L)));
      }
    }

    Manifest manifest = decode(BY_CODE, output);

    for (int file = 0; file < CODES.size(); file++) {
      assertThat(manifest.partitionValues()[0].valueAt(file))
          .isEqualTo(HexFormat.of().parseHex(CODES.get(file)));
    }
    assertThat(manifest.recordCounts()).containsExactly(100, 100, 100);
  }

  @Test
  void dataFilesMayHaveAnEmptyListOfKeyColumns() throws IOException {
    Types.StructType fileType =
        Types.StructType.of(DataFile.FILE_PATH, DataFile.FILE_FORMAT, DataFile.EQUALITY_IDS);
    Schema entryType =
        new Schema(
            required(0, "status", Types.IntegerType.get()), required(2, "data_file", fileType));
    InMemoryOutputFile output = new InMemoryOutputFile();
    try (FileAppender<GenericRecord> writer =
        Avro.write(output).schema(entryType).createWriterFunc(DataWriter::create).build()) {
      for (String path : List.of("a", "b")) {
        writer.add(record(entryType.asStruct(), 1, record(fileType, path, "PARQUET", List.of())));
      }
    }

    assertThat(decode(PartitionSpec.unpartitioned(), output).size()).isEqualTo(2);
  }

  @Test
  void splitOffsetsGiveTheSizeOfRowGroups() throws IOException {
    Manifest manifest =
        written(
            BY_CODE,
            file(BY_CODE, 0, null)
                .withRecordCount(1)
                .withSplitOffsets(List.of(4L, 40L, 80L))
                .build(),
            file(BY_CODE, 0, null).withRecordCount(1).withSplitOffsets(List.of(4L)).build(),
            file(BY_CODE, 0, null).withRecordCount(1).build());

    assertThat(manifest.rowGroupSizes()).containsExactly(40, Long.MAX_VALUE, 0);
  }

  @Test
  void aFileWithoutARecordCountMayHoldNulls() throws IOException {
    Metrics withoutNulls = new Metrics(5L, null, Map.of(2, 5L), Map.of(2, 0L), null);
    DataFile imported = file(BY_CODE, 0, null).withRecordCount(1).build();
    // The builder refuses the count that early imports of Avro files recorded.
    ((StructLike) imported)
        .set(
            DataFile.getType(BY_CODE.partitionType()).fields().indexOf(DataFile.RECORD_COUNT), -1L);

    Manifest manifest =
        written(BY_CODE, file(BY_CODE, 0, null).withMetrics(withoutNulls).build(), imported);

    assertThat(manifest.recordCounts()).containsExactly(5, -1);
    assertThat(
            manifest.columns().get(2).bounds().evaluate(new Condition.Leaf(2, ValueSet.NONE, true)))
        .containsExactly(Verdict.NONE, Verdict.SOME);
  }

  @Test
  void aTimestampWhoseHourOverflowsIsNotSkipped() throws IOException {
    Type type = SCHEMA.findType(2);
    for (long micros : List.of(Long.MAX_VALUE, Long.MIN_VALUE + 1_000_000)) {
      Manifest manifest =
          written(
              BY_HOUR,
              file(BY_HOUR, 1, micros).withRecordCount(1).build(),
              file(BY_HOUR, 1, 0L).withRecordCount(1).build());
      Condition.Leaf equal = new Condition.Leaf(2, ValueSet.anyOf(type, List.of(micros)), false);

      assertThat(
              new PartitionEvaluator(types(BY_HOUR)).evaluate(equal, 0, manifest.partitions(), 2))
          .containsExactly(Verdict.SOME, Verdict.NONE);
    }
  }

  private static GenericRecord record(Types.StructType type, Object... values) {
    GenericRecord record = GenericRecord.create(type);
    for (int i = 0; i < values.length; i++) {
      record.set(i, values[i]);
    }
    return record;
  }

  private static DataFiles.Builder file(PartitionSpec spec, int column, @Nullable Object value) {
    GenericRecord row = GenericRecord.create(SCHEMA);
    row.set(column, value);
    PartitionKey partition = new PartitionKey(spec, SCHEMA);
    partition.partition(row);
    return DataFiles.builder(spec)
        .withPath("a.parquet")
        .withFileSizeInBytes(1000)
        .withPartition(partition);
  }

  private static Manifest written(PartitionSpec spec, DataFile... files) throws IOException {
    InMemoryOutputFile output = new InMemoryOutputFile("manifest.avro");
    try (ManifestWriter<DataFile> writer = ManifestFiles.write(2, spec, output, 1L)) {
      List.of(files).forEach(writer::add);
    }
    return decode(spec, output);
  }

  private static Manifest decode(PartitionSpec spec, InMemoryOutputFile file) throws IOException {
    return ManifestDecoder.decode(
        file.toByteArray(),
        new ManifestRef("manifest.avro", -1, 0, false, 1, 1, -1, -1),
        types(spec),
        Limits.DEFAULTS);
  }

  private static TableTypes types(PartitionSpec spec) {
    return new TableTypes(TableMetadata.newTableMetadata(SCHEMA, spec, "table", Map.of()), SCHEMA);
  }
}

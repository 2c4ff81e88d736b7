package io.icebergfast.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.iceberg.types.Types.NestedField.optional;

import io.icebergfast.Fuzzer;
import io.icebergfast.io.RemoteFile;
import io.icebergfast.io.UnreadableFileException;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.ValueSet;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.read.ReadSpec;
import io.icebergfast.read.Reads;
import io.icebergfast.read.SplitReader;
import io.icebergfast.testkit.Directories;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedAction;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.column.ParquetProperties.WriterVersion;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Reads bytes as a Parquet file, whole and under a filter: footer, indexes and pages. */
public final class ParquetFuzzer {

  private static final List<NestedField> COLUMNS =
      List.of(
          optional(1, "id", Types.LongType.get()),
          optional(2, "text", Types.StringType.get()),
          optional(3, "flags", Types.ListType.ofOptional(4, Types.BooleanType.get())),
          optional(5, "real", Types.DoubleType.get()),
          optional(6, "price", Types.DecimalType.of(20, 2)),
          optional(
              7,
              "events",
              Types.MapType.ofOptional(
                  8,
                  9,
                  Types.IntegerType.get(),
                  Types.StructType.of(optional(10, "at", Types.TimestampType.withZone())))));
  private static final List<ReadSpec> READS =
      List.of(
          read(Condition.TRUE),
          read(Condition.and(List.of(equal(0, 15L), equal(1, "text 3".getBytes(UTF_8))))));

  private ParquetFuzzer() {}

  private static Condition equal(int column, Object key) {
    NestedField field = COLUMNS.get(column);
    return new Condition.Leaf(field.fieldId(), ValueSet.anyOf(field.type(), List.of(key)), false);
  }

  private static ReadSpec read(Condition filter) {

    ScanRequest request = ScanRequest.EMPTY.withColumns(COLUMNS).and(filter).withLimit(1000);
    // Hadoop cannot log in from the boot class path, where the fuzzer puts it.
    return UserGroupInformation.createRemoteUser("fuzzer")
        .doAs(
            (PrivilegedAction<ReadSpec>)
                () -> Reads.spec(new InMemoryFileIO(), Fuzzer.SETTINGS, COLUMNS, request, 16));
  }

  public static void fuzzerTestOneInput(byte[] file) {
    var unused = rows(file);
  }

  /** The rows of those reads that end without an error. */
  public static int rows(byte[] file) {
    int rows = 0;
    for (ReadSpec read : READS) {
      try (SplitReader reader =
          SplitReader.ofContents(
              Reads.RESOURCES, read, new RemoteFile("f", file.length), FileFormat.PARQUET, file)) {
        for (ColumnarBatch batch = reader.next(); batch != null; batch = reader.next()) {
          // What a batch hands to Spark must be safe to read, too.
          batch.rowIterator().forEachRemaining(row -> row.copy());
          rows += batch.numRows();
        }
      } catch (UnreadableFileException e) {
        Fuzzer.rethrowIfInternal(e);
      }
    }
    return rows;
  }

  public static List<byte[]> seeds() throws IOException {
    List<byte[]> seeds = new ArrayList<>();
    for (WriterVersion version : WriterVersion.values()) {
      seeds.add(write(version, "UNCOMPRESSED", true));
      for (String codec : List.of("UNCOMPRESSED", "SNAPPY", "GZIP", "ZSTD", "LZ4", "LZ4_RAW")) {
        seeds.add(write(version, codec, false));
      }
    }
    return seeds;
  }

  private static byte[] write(WriterVersion version, String codec, boolean dictionary)
      throws IOException {
    MessageType schema =
        MessageTypeParser.parseMessageType(
            """
            message m {
              required int64 id = 1;
              optional binary text (STRING) = 2;
              optional group flags (LIST) = 3 { repeated group list { optional boolean element = 4; } }
              optional float real = 5;
              optional fixed_len_byte_array(9) price (DECIMAL(20,2)) = 6;
              optional group events (MAP) = 7 {
                repeated group key_value {
                  required int32 key = 8;
                  optional group value = 9 { optional int64 at (TIMESTAMP(MILLIS,true)) = 10; }
                }
              }
            }
            """);
    Path path = Directories.temporary("seed").resolve("seed.parquet");
    try (ParquetWriter<Group> writer =
        ExampleParquetWriter.builder(Layout.localFile(path))
            .withType(schema)
            .withWriterVersion(version)
            .withCompressionCodec(CompressionCodecName.valueOf(codec))
            .withDictionaryEncoding(dictionary)
            .withByteStreamSplitEncoding(version == WriterVersion.PARQUET_2_0)
            .withBloomFilterEnabled("id", true)
            .withBloomFilterNDV("id", 16)
            .withPageRowCountLimit(15)
            .withMinRowCountForPageSizeCheck(1)
            // A checksum would stop nearly every change at the door.
            .withPageWriteChecksumEnabled(false)
            .build()) {
      for (long id = 0; id < 30; id++) {
        Group row = new SimpleGroup(schema).append("id", id);
        if (id % 7 > 0) {
          row.append("text", "text " + id % 4)
              .append("real", id % 3 / 2f)
              .append("price", Binary.fromConstantByteArray(new byte[9]));
          Group flags = row.addGroup("flags");
          Group events = row.addGroup("events");
          for (int i = 0; i < id % 3; i++) {
            flags.addGroup("list").append("element", i == 0);
            events.addGroup(0).append("key", i).addGroup("value").append("at", id);
          }
        }
        writer.write(row);
      }
    }
    return Files.readAllBytes(path);
  }
}

package io.icebergfast.read;

import io.icebergfast.config.Settings;
import io.icebergfast.deletes.SplitDeletes;
import io.icebergfast.io.RemoteFile;
import io.icebergfast.manifest.PartitionLayout;
import io.icebergfast.metrics.Counters;
import io.icebergfast.plan.FileSlice;
import io.icebergfast.plan.PlannedDelete;
import io.icebergfast.plan.PlannedFile;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.testkit.Directories;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.IntFunction;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Files;
import org.apache.iceberg.Schema;
import org.apache.iceberg.avro.Avro;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.avro.DataWriter;
import org.apache.iceberg.data.orc.GenericOrcWriter;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.orc.ORC;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** Writes local files with Iceberg's writers, and reads them as a task would. */
final class LocalFiles {
  private static final Path FOLDER = Directories.temporary("files");

  private LocalFiles() {}

  /** An ORC file gets stripes of about 5,000 rows, and row groups of 1,000. */
  static RemoteFile write(
      FileFormat format,
      Schema schema,
      int rows,
      IntFunction<List<? extends @Nullable Object>> values) {
    Path path = FOLDER.resolve(format.addExtension(UUID.randomUUID().toString()));
    try (FileAppender<Record> file = appender(format, schema, Files.localOutput(path.toFile()))) {
      for (int row = 0; row < rows; row++) {
        Record record = GenericRecord.create(schema);
        List<? extends @Nullable Object> fields = values.apply(row);
        for (int i = 0; i < fields.size(); i++) {
          record.set(i, fields.get(i));
        }
        file.add(record);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new RemoteFile(path.toString(), path.toFile().length());
  }

  private static FileAppender<Record> appender(FileFormat format, Schema schema, OutputFile file)
      throws IOException {
    return switch (format) {
      case ORC ->
          ORC.write(file)
              .schema(schema)
              .set("orc.stripe.row.count", "5000")
              .set("orc.row.index.stride", "1000")
              .createWriterFunc(GenericOrcWriter::buildWriter)
              .build();
      case AVRO ->
          Avro.write(file)
              .schema(schema)
              .set("write.avro.compression-codec", "uncompressed")
              .createWriterFunc(DataWriter::create)
              .build();
      default ->
          Parquet.write(file)
              .schema(schema)
              .set("write.parquet.compression-codec", "uncompressed")
              .createWriterFunc(GenericParquetWriter::create)
              .build();
    };
  }

  static FileSlice slice(RemoteFile file, int rows, PlannedDelete... deletes) {
    return FileSlice.whole(
        new PlannedFile(
            file,
            FileFormat.fromFileName(file.path()),
            rows,
            0,
            0,
            -1,
            new PartitionLayout(0, List.of()),
            new Object[0],
            false,
            false,
            List.of(deletes),
            null,
            1));
  }

  static ReadSpec spec(List<NestedField> table, ScanRequest request, Map<String, String> options) {
    Settings settings = new Settings(options, Map.of(), Map.of());
    return Reads.spec(new HadoopFileIO(new Configuration()), settings, table, request, 4096);
  }

  static SplitReader reader(ReadSpec spec, Counters counters, List<FileSlice> slices) {
    ReadContext context = Reads.context(spec, counters);
    return SplitReader.of(context, slices, new SplitDeletes(context, slices)::of);
  }

  /** The values of the first column. */
  static List<Long> longs(SplitReader reader) {
    List<Long> values = new ArrayList<>();
    try (reader) {
      for (ColumnarBatch batch = reader.next(); batch != null; batch = reader.next()) {
        batch.rowIterator().forEachRemaining(row -> values.add(row.getLong(0)));
      }
    }
    return values;
  }
}

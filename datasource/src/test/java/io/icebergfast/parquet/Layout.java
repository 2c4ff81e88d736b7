package io.icebergfast.parquet;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.common.DynMethods;
import org.apache.parquet.bytes.HeapByteBufferAllocator;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.column.ParquetProperties.WriterVersion;
import org.apache.parquet.column.values.ValuesWriter;
import org.apache.parquet.column.values.deltalengthbytearray.DeltaLengthByteArrayValuesWriter;
import org.apache.parquet.column.values.factory.DefaultV1ValuesWriterFactory;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.GroupWriter;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.CodecFactory;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.hadoop.util.HadoopOutputFile;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.api.RecordConsumer;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/** Ways in which writers lay the same rows out, each with encodings that its files must show. */
enum Layout {
  PLAIN(Encoding.PLAIN),
  DICTIONARY(Encoding.valueOf("PLAIN_DICTIONARY")),
  DICTIONARY_V2(Encoding.RLE_DICTIONARY, Encoding.RLE),
  DICTIONARY_THEN_PLAIN(Encoding.valueOf("PLAIN_DICTIONARY"), Encoding.PLAIN),
  DICTIONARY_THEN_DELTA(Encoding.RLE_DICTIONARY, Encoding.DELTA_BINARY_PACKED),
  DELTA(Encoding.DELTA_BINARY_PACKED, Encoding.DELTA_BYTE_ARRAY),
  DELTA_LENGTH(Encoding.DELTA_LENGTH_BYTE_ARRAY),
  BYTE_STREAM_SPLIT(Encoding.BYTE_STREAM_SPLIT),
  BLOOM_FILTERS(Encoding.PLAIN),
  LARGE_FOOTER(Encoding.PLAIN),
  NO_STATISTICS_OR_INDEXES(Encoding.PLAIN);

  static final int PAGE_ROWS = 50;
  static final int GROUP_ROWS = 400;

  @SuppressWarnings("ImmutableEnumChecker")
  private final List<Encoding> encodings;

  Layout(Encoding... encodings) {
    this.encodings = List.of(encodings);
  }

  List<Encoding> encodings() {
    return encodings;
  }

  private ParquetProperties properties() {
    ParquetProperties.Builder builder =
        ParquetProperties.builder()
            .withPageRowCountLimit(PAGE_ROWS)
            .withMinRowCountForPageSizeCheck(1)
            .withDictionaryEncoding(name().startsWith("DICTIONARY"));
    return (switch (this) {
          case PLAIN, DICTIONARY, LARGE_FOOTER, NO_STATISTICS_OR_INDEXES -> builder;
          case DICTIONARY_V2, DELTA -> builder.withWriterVersion(WriterVersion.PARQUET_2_0);
          case DICTIONARY_THEN_PLAIN -> builder.withDictionaryPageSize(300);
          case DICTIONARY_THEN_DELTA ->
              builder.withDictionaryPageSize(300).withWriterVersion(WriterVersion.PARQUET_2_0);
          case DELTA_LENGTH -> builder.withValuesWriterFactory(new DeltaLengths());
          case BYTE_STREAM_SPLIT -> splittingAll(builder.withByteStreamSplitEncoding(true));
          case BLOOM_FILTERS -> builder.withBloomFilterEnabled(true).withMaxBloomFilterBytes(1024);
        })
        .build();
  }

  /** The Parquet library of Spark 3.5 splits only floating-point numbers. */
  private static ParquetProperties.Builder splittingAll(ParquetProperties.Builder builder) {
    var unused =
        DynMethods.builder("withExtendedByteStreamSplitEncoding")
            .impl(ParquetProperties.Builder.class, boolean.class)
            .orNoop()
            .build()
            .invoke(builder, true);
    return builder;
  }

  /** A local file without Hadoop's checksum file, since tests change its bytes. */
  static OutputFile localFile(Path path) throws IOException {
    Configuration plain = new Configuration(false);
    plain.setClass("fs.file.impl", RawLocalFileSystem.class, FileSystem.class);
    plain.setBoolean("fs.file.impl.disable.cache", true);
    return HadoopOutputFile.fromPath(new org.apache.hadoop.fs.Path(path.toUri()), plain);
  }

  /** Writes a file, adds it to an append without column metrics, and returns its encodings. */
  Set<Encoding> write(
      Path path,
      CompressionCodecName codec,
      MessageType schema,
      List<Group> rows,
      AppendFiles append)
      throws IOException {
    return write(path, codec, schema, rows, null, append);
  }

  Set<Encoding> write(
      Path path,
      CompressionCodecName codec,
      MessageType schema,
      List<Group> rows,
      @Nullable Consumer<FileMetaData> footerChange,
      AppendFiles append)
      throws IOException {
    ParquetProperties properties = properties();
    CodecFactory codecs = new CodecFactory(new Configuration(false), 1 << 16);
    ParquetFileWriter file =
        new ParquetFileWriter(
            localFile(path),
            schema,
            ParquetFileWriter.Mode.CREATE,
            1 << 27,
            0,
            properties.getColumnIndexTruncateLength(),
            properties.getStatisticsTruncateLength(),
            true);
    file.start();
    for (int from = 0; from < rows.size(); from += GROUP_ROWS) {
      List<Group> group = rows.subList(from, Math.min(rows.size(), from + GROUP_ROWS));
      ColumnChunkPageWriteStore pages =
          new ColumnChunkPageWriteStore(
              codecs.getCompressor(codec), schema, properties.getAllocator(), 16);
      ColumnWriteStore columns = properties.newColumnWriteStore(schema, pages, pages);
      RecordConsumer records = new ColumnIOFactory().getColumnIO(schema).getRecordWriter(columns);
      group.forEach(new GroupWriter(records, schema)::write);
      records.flush();
      file.startBlock(group.size());
      columns.flush();
      pages.flushToFileWriter(file);
      file.endBlock();
    }
    file.end(Map.of("padding", "x".repeat(this == LARGE_FOOTER ? 100_000 : 0)));
    codecs.release();
    if (this == NO_STATISTICS_OR_INDEXES) {
      changeFooter(path, Layout::strip);
    }
    if (footerChange != null) {
      changeFooter(path, footerChange);
    }
    append.appendFile(
        DataFiles.builder(PartitionSpec.unpartitioned())
            .withPath(path.toString())
            .withFileSizeInBytes(Files.size(path))
            .withRecordCount(rows.size())
            .build());
    return file.getFooter().getBlocks().stream()
        .flatMap(block -> block.getColumns().stream())
        .flatMap(column -> column.getEncodings().stream())
        .collect(Collectors.toSet());
  }

  private static void strip(FileMetaData footer) {
    footer.unsetColumn_orders();
    for (var group : footer.row_groups) {
      for (var column : group.columns) {
        column.setColumn_index_offset(0).setOffset_index_offset(0);
        column.unsetColumn_index_offset();
        column.unsetOffset_index_offset();
        column.meta_data.unsetStatistics();
        column.meta_data.unsetEncoding_stats();
      }
    }
  }

  private static void changeFooter(Path path, Consumer<FileMetaData> change) throws IOException {
    byte[] bytes = Files.readAllBytes(path);
    int length = LittleEndian.intAt(bytes, bytes.length - 8);
    int start = bytes.length - 8 - length;
    FileMetaData footer = Util.readFileMetaData(new ByteArrayInputStream(bytes, start, length));
    change.accept(footer);
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    out.write(bytes, 0, start);
    Util.writeFileMetaData(footer, out);
    out.write(
        ByteBuffer.allocate(4).order(ByteOrder.LITTLE_ENDIAN).putInt(out.size() - start).array());
    out.write(bytes, bytes.length - 4, 4);
    Files.write(path, out.toByteArray());
  }

  /** No setting of parquet-java chooses this encoding. */
  private static final class DeltaLengths extends DefaultV1ValuesWriterFactory {
    @Override
    public ValuesWriter newValuesWriter(ColumnDescriptor column) {
      return column.getPrimitiveType().getPrimitiveTypeName() == PrimitiveTypeName.BINARY
          ? new DeltaLengthByteArrayValuesWriter(64, 1 << 16, new HeapByteBufferAllocator())
          : super.newValuesWriter(column);
    }
  }
}

package io.icebergfast.parquet;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.config.Settings;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.read.Deletes;
import io.icebergfast.read.ReadSpec;
import io.icebergfast.read.Reads;
import io.icebergfast.read.SplitReader;
import io.icebergfast.testkit.ChildJvm;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tasks read wide rows, long pages and large row groups at once, in a JVM with a small heap. */
@Tag("slow")
class HeapTest {
  @ParameterizedTest(name = "{0}")
  @CsvSource({
    // input, columns, rows, rows in a page, distinct values, tasks, heap
    "a thousand columns,               1000,   20000,   20000,        200,  4, 300m",
    "pages of a million rows,           100, 1000000, 1000000,          2,  2, 200m",
    "many tasks,                        100,   40000,   20000,        200, 32, 300m",
    "a row group larger than the heap,   10, 4000000,   20000, 2000000000,  1, 100m"
  })
  void everyValueIsRead(
      String input,
      int columns,
      int rows,
      int pageRows,
      int distinct,
      int tasks,
      String heap,
      @TempDir Path folder)
      throws Exception {
    Path file = folder.resolve("data.parquet");
    long sum = write(file, columns, rows, pageRows, distinct);
    Path log = folder.resolve("log");
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(ChildJvm.likeThisJvm(System.getProperty("java.class.path"), Tasks.class));
    command.removeIf(option -> option.startsWith("-Xmx") || option.startsWith("-Xms"));
    command.addAll(1, List.of("-Xmx" + heap, "-XX:+ExitOnOutOfMemoryError"));
    command.addAll(List.of(file.toString(), "" + columns, "" + rows, "" + tasks));
    Process child =
        new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile()).start();
    try {
      assertThat(child.waitFor(2, TimeUnit.MINUTES)).as(input).isTrue();
    } finally {
      child.destroyForcibly();
    }
    assertThat(Files.readAllLines(log)).as(input).contains("sum " + sum * tasks);
  }

  /** Writes one row group of nullable longs without a page index, and returns their sum. */
  static long write(Path file, int columns, int rows, int pageRows, int distinct)
      throws IOException {
    MessageType schema = MessageTypeParser.parseMessageType("message m { optional int64 c = 1; }");
    Random random = new Random(1);
    long sum = 0;
    try (ParquetWriter<Group> writer =
        ExampleParquetWriter.builder(Layout.localFile(file))
            .withType(schema)
            .withCompressionCodec(CompressionCodecName.ZSTD)
            .withPageRowCountLimit(pageRows)
            .withPageSize(64 << 20)
            .build()) {
      for (int row = 0; row < rows; row++) {
        Group group = new SimpleGroup(schema);
        if (random.nextInt(10) > 0) {
          long value = random.nextInt(distinct);
          group.add(0, value);
          sum += value;
        }
        writer.write(group);
      }
    }
    repeatColumn(file, columns);
    return sum * columns;
  }

  /** Copies a file's only chunk, which is much quicker than encoding it many times. */
  private static void repeatColumn(Path file, int columns) throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    int length = LittleEndian.intAt(bytes, bytes.length - 8);
    FileMetaData footer =
        Util.readFileMetaData(new ByteArrayInputStream(bytes, bytes.length - 8 - length, length));
    var group = footer.row_groups.get(0);
    ColumnMetaData original = group.columns.remove(0).meta_data;
    SchemaElement element = footer.schema.remove(1);
    footer.schema.get(0).setNum_children(columns);
    footer.setColumn_orders(Collections.nCopies(columns, footer.column_orders.get(0)));
    try (OutputStream out = Files.newOutputStream(file)) {
      out.write(bytes, 0, 4);
      for (int i = 0; i < columns; i++) {
        long shift = i * original.total_compressed_size;
        ColumnMetaData copy = original.deepCopy().setPath_in_schema(List.of("c" + i));
        copy.data_page_offset += shift;
        copy.dictionary_page_offset += shift;
        group.columns.add(new ColumnChunk(4 + shift).setMeta_data(copy));
        footer.schema.add(element.deepCopy().setName("c" + i).setField_id(i + 1));
        out.write(bytes, 4, (int) original.total_compressed_size);
      }
      ByteArrayOutputStream tail = new ByteArrayOutputStream();
      Util.writeFileMetaData(footer, tail);
      tail.writeTo(out);
      out.write(ByteBuffer.allocate(4).order(ByteOrder.LITTLE_ENDIAN).putInt(tail.size()).array());
      out.write(bytes, 0, 4);
    }
  }

  /** The child JVM, which prints the sum of what all its tasks have read. */
  static final class Tasks {
    private Tasks() {}

    public static void main(String[] arguments) throws Exception {
      List<NestedField> table =
          IntStream.range(0, Integer.parseInt(arguments[1]))
              .mapToObj(i -> NestedField.optional(i + 1, "c" + i, Types.LongType.get()))
              .toList();
      ReadSpec spec =
          Reads.spec(
              new HadoopFileIO(new Configuration()),
              Settings.DEFAULTS,
              table,
              ScanRequest.EMPTY.withColumns(table),
              4096);
      int tasks = Integer.parseInt(arguments[3]);
      CyclicBarrier allOpen = new CyclicBarrier(tasks);
      Callable<Long> task =
          () -> {
            try (SplitReader reader =
                Reads.reader(
                    spec, Path.of(arguments[0]), Long.parseLong(arguments[2]), Deletes.NONE)) {
              allOpen.await();
              long sum = sum(requireNonNull(reader.next()));
              // So that all tasks hold their memory at once, even on one core.
              allOpen.await();
              for (ColumnarBatch batch = reader.next(); batch != null; batch = reader.next()) {
                sum += sum(batch);
              }
              return sum;
            }
          };
      ExecutorService threads = Executors.newFixedThreadPool(tasks);
      long total = 0;
      try {
        for (Future<Long> sum : threads.invokeAll(Collections.nCopies(tasks, task))) {
          total += sum.get();
        }
      } finally {
        threads.shutdown();
      }
      System.out.println("sum " + total);
    }

    private static long sum(ColumnarBatch batch) {
      long sum = 0;
      for (int i = 0; i < batch.numCols(); i++) {
        ColumnVector column = batch.column(i);
        for (int row = 0; row < batch.numRows(); row++) {
          sum += column.isNullAt(row) ? 0 : column.getLong(row);
        }
      }
      return sum;
    }
  }
}

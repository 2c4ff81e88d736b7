package io.icebergfast.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.config.Settings;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.ValueSet;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.pushdown.TopN;
import io.icebergfast.read.Deletes;
import io.icebergfast.read.ReadSpec;
import io.icebergfast.read.Reads;
import io.icebergfast.read.SplitReader;
import io.icebergfast.testkit.Directories;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.Schema;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.bytes.HeapByteBufferAllocator;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.column.values.ValuesWriter;
import org.apache.parquet.column.values.bitpacking.ByteBitPackingValuesWriter;
import org.apache.parquet.column.values.bitpacking.Packer;
import org.apache.parquet.column.values.plain.PlainValuesWriter;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Pages that are decoded a few rows at a time give the rows that were written. */
class PiecesTest {
  private static final int ROWS = Layout.GROUP_ROWS;
  // From pieces of one row to whole pages.
  private static final List<String> MEMORY = List.of("1", "700", "1500", "3k", "6k", "12k", "32m");
  private static final NestedField KIND = optional(2, "kind", Types.LongType.get());
  private static final List<NestedField> TABLE =
      List.of(
          required(1, "id", Types.IntegerType.get()),
          KIND,
          optional(3, "flag", Types.BooleanType.get()),
          optional(4, "real", Types.DoubleType.get()),
          optional(5, "text", Types.StringType.get()),
          optional(6, "words", Types.ListType.ofOptional(7, Types.StringType.get())));
  private static final MessageType SCHEMA =
      MessageTypeParser.parseMessageType(
          """
          message m {
            required int32 id = 1;
            optional int64 kind = 2;
            optional boolean flag = 3;
            optional double real = 4;
            optional binary text (STRING) = 5;
            optional group words (LIST) = 6 {
              repeated group list { optional binary element (STRING) = 7; }
            }
          }
          """);

  private final Path folder = Directories.temporary("pieces");
  private final Random random = new Random(1);

  private record Row(
      int id,
      @Nullable Long kind,
      @Nullable Boolean flag,
      @Nullable Double real,
      @Nullable String text,
      @Nullable List<@Nullable String> words) {
    static Row of(InternalRow row) {
      List<@Nullable String> words = row.isNullAt(5) ? null : new ArrayList<>();
      for (int i = 0; words != null && i < row.getArray(5).numElements(); i++) {
        ArrayData array = row.getArray(5);
        words.add(array.isNullAt(i) ? null : array.getUTF8String(i).toString());
      }
      return new Row(
          row.getInt(0),
          row.isNullAt(1) ? null : row.getLong(1),
          row.isNullAt(2) ? null : row.getBoolean(2),
          row.isNullAt(3) ? null : row.getDouble(3),
          row.isNullAt(4) ? null : row.getUTF8String(4).toString(),
          words);
    }

    Group stored() {
      Group group = new SimpleGroup(SCHEMA).append("id", id);
      if (kind != null) {
        group.add("kind", (long) kind);
      }
      if (flag != null) {
        group.add("flag", (boolean) flag);
      }
      if (real != null) {
        group.add("real", (double) real);
      }
      if (text != null) {
        group.add("text", text);
      }
      if (words != null) {
        Group list = group.addGroup("words");
        for (String word : words) {
          Group element = list.addGroup(0);
          if (word != null) {
            element.add(0, word);
          }
        }
      }
      return group;
    }
  }

  /** Stretches without nulls, with some, and with nothing else. */
  private <T> @Nullable T orNull(int id, T value) {
    return random.nextInt(4) < new int[] {0, 1, 4, 2}[id / 35 % 4] ? null : value;
  }

  /** The first rows have few values, so that a dictionary is kept before it overflows. */
  private Row draw(int id) {
    int values = id < 100 ? 5 : 1000;
    List<@Nullable String> words = new ArrayList<>();
    for (int left = id % 61 == 60 ? 600 : random.nextInt(4); left > 0; left--) {
      words.add(orNull(id + left, "word " + random.nextInt(values)));
    }
    return new Row(
        id,
        orNull(id, (long) random.nextInt(5)),
        orNull(id + 10, random.nextBoolean()),
        orNull(id + 20, random.nextInt(values) / 7.0),
        orNull(id + 30, "text " + random.nextInt(values)),
        orNull(id + 5, words));
  }

  /** Runs of deleted rows, which the reader must pass over within a page. */
  private BitSet drawGaps() {
    BitSet gaps = new BitSet();
    for (int row = random.nextInt(3); row < ROWS; row += 1 + random.nextInt(30)) {
      gaps.set(row, row + random.nextInt(25));
    }
    return gaps;
  }

  private static <T> List<T> read(
      Path file, ScanRequest request, String memory, BitSet gaps, Function<InternalRow, T> convert)
      throws IOException {
    Settings settings = new Settings(Map.of("io.decode-memory", memory), Map.of(), Map.of());
    ReadSpec spec =
        Reads.spec(new HadoopFileIO(new Configuration(false)), settings, TABLE, request, 64);
    Deletes deletes =
        new Deletes() {
          @Override
          public void clearPositions(long firstRow, BitSet rows) {
            rows.andNot(gaps);
          }
        };
    List<T> rows = new ArrayList<>();
    try (SplitReader reader = Reads.reader(spec, file, ROWS, deletes)) {
      for (ColumnarBatch batch = reader.next(); batch != null; batch = reader.next()) {
        batch.rowIterator().forEachRemaining(row -> rows.add(convert.apply(row)));
      }
    }
    return rows;
  }

  @ParameterizedTest
  @EnumSource
  void allScatteredAndFilteredRowsAreRead(Layout layout) throws IOException {
    List<Row> rows = IntStream.range(0, ROWS).mapToObj(this::draw).toList();
    Path file = folder.resolve("data.parquet");
    layout.write(
        file,
        List.of(Layout.values()).indexOf(layout) % 3 == 2
            ? CompressionCodecName.UNCOMPRESSED
            : CompressionCodecName.ZSTD,
        SCHEMA,
        rows.stream().map(Row::stored).toList(),
        new HadoopTables(new Configuration())
            .create(new Schema(TABLE), folder.toString())
            .newAppend());
    ScanRequest all = ScanRequest.EMPTY.withColumns(TABLE);
    // Each filter column is read for the filter, and again for the rows that pass it.
    ScanRequest filtered =
        all.and(new Condition.Leaf(2, ValueSet.anyOf(KIND.type(), List.of(1L, 3L, 4L)), false))
            .and(
                new Condition.Leaf(
                    5,
                    ValueSet.anyOf(Types.StringType.get(), List.of("text 1".getBytes(UTF_8)))
                        .complement(),
                    false));
    for (String memory : MEMORY) {
      BitSet gaps = drawGaps();
      List<Row> kept = rows.stream().filter(row -> !gaps.get(row.id)).toList();
      assertThat(read(file, all, memory, new BitSet(), Row::of)).as(memory).isEqualTo(rows);
      assertThat(read(file, all, memory, gaps, Row::of)).as(memory).isEqualTo(kept);
      assertThat(read(file, filtered, memory, gaps, Row::of))
          .as(memory)
          .isNotEmpty()
          .isEqualTo(
              kept.stream()
                  .filter(row -> row.kind != null && row.kind != 0 && row.kind != 2)
                  .filter(row -> row.text != null && !row.text.equals("text 1"))
                  .toList());
    }
    // A top-N leaves a few rows in a page, and only their stretch of it is decoded.
    TopN.SortColumn byReal = new TopN.SortColumn(4, Types.DoubleType.get(), true, false);
    for (int count : List.of(1, 4, 12, 30)) {
      ScanRequest top = all.withTopN(new TopN(List.of(byReal), true, count));
      List<Row> found = read(file, top, "32m", new BitSet(), Row::of);
      assertThat(found).allSatisfy(row -> assertThat(row).isEqualTo(rows.get(row.id)));
      assertThat(reals(found)).isEqualTo(reals(rows).subList(0, count));
    }
  }

  private static List<Double> reals(List<Row> rows) {
    return rows.stream()
        .map(Row::real)
        .filter(Objects::nonNull)
        .sorted(Comparator.reverseOrder())
        .toList();
  }

  /** Old writers cut pages within rows, and stored levels as BIT_PACKED. */
  @Test
  @SuppressWarnings("deprecation")
  void listsThatStraddlePagesAreWhole() throws IOException {
    List<List<Long>> rows = new ArrayList<>();
    List<Boolean> startsRow = new ArrayList<>();
    for (int id = 0; id < ROWS; id++) {
      long first = startsRow.size();
      int length = id % 61 == 60 ? 150 : 1 + random.nextInt(4);
      rows.add(LongStream.range(first, first + length).boxed().toList());
      IntStream.range(0, length).forEach(i -> startsRow.add(i == 0));
    }
    MessageType schema = MessageTypeParser.parseMessageType("message m { repeated int64 xs = 8; }");
    ColumnDescriptor column = schema.getColumns().get(0);
    Path file = folder.resolve("straddling.parquet");
    ParquetFileWriter writer =
        new ParquetFileWriter(
            Layout.localFile(file), schema, ParquetFileWriter.Mode.CREATE, 1 << 27, 0);
    writer.start();
    writer.startBlock(ROWS);
    writer.startColumn(column, startsRow.size(), CompressionCodecName.UNCOMPRESSED);
    for (int from = 0; from < startsRow.size(); from += 67) {
      int to = Math.min(startsRow.size(), from + 67);
      ValuesWriter repetitions = new ByteBitPackingValuesWriter(1, Packer.BIG_ENDIAN);
      ValuesWriter definitions = new ByteBitPackingValuesWriter(1, Packer.BIG_ENDIAN);
      ValuesWriter values = new PlainValuesWriter(64, 1024, new HeapByteBufferAllocator());
      for (int entry = from; entry < to; entry++) {
        repetitions.writeInteger(startsRow.get(entry) ? 0 : 1);
        definitions.writeInteger(1);
        values.writeLong(entry);
      }
      BytesInput page =
          BytesInput.concat(repetitions.getBytes(), definitions.getBytes(), values.getBytes());
      writer.writeDataPage(
          to - from,
          (int) page.size(),
          page,
          Statistics.createStats(column.getPrimitiveType()),
          Encoding.BIT_PACKED,
          Encoding.BIT_PACKED,
          Encoding.PLAIN);
    }
    writer.endColumn();
    writer.endBlock();
    writer.end(Map.of());

    ScanRequest request =
        ScanRequest.EMPTY.withColumns(
            List.of(optional(8, "xs", Types.ListType.ofRequired(9, Types.LongType.get()))));
    for (String memory : MEMORY) {
      for (BitSet gaps : List.of(new BitSet(), drawGaps())) {
        assertThat(
                read(
                    file,
                    request,
                    memory,
                    gaps,
                    row -> Arrays.stream(row.getArray(0).toLongArray()).boxed().toList()))
            .as(memory)
            .isEqualTo(
                IntStream.range(0, ROWS).filter(id -> !gaps.get(id)).mapToObj(rows::get).toList());
      }
    }
  }
}

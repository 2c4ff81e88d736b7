package io.icebergfast.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.spark.sql.functions.col;
import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.Format;
import io.icebergfast.testkit.Directories;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.NanoTime;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** One table that holds the same rows of every physical type in each layout and codec. */
class EncodingsTest {
  private static final int ROWS = 2 * Layout.GROUP_ROWS - 13;
  private static final List<CompressionCodecName> CODECS =
      Stream.of("UNCOMPRESSED", "SNAPPY", "GZIP", "ZSTD", "LZ4", "LZ4_RAW")
          .map(CompressionCodecName::valueOf)
          .toList();

  /** A column, with what the file stores and what Spark must return for a seed. */
  private record Column(
      String name,
      String physical,
      String logical,
      Type type,
      LongFunction<Object> stored,
      LongFunction<Object> value) {
    @Override
    public String toString() {
      return name;
    }
  }

  private static final List<Column> COLUMNS =
      List.of(
          column("flag", "boolean", "", "boolean", n -> n % 2 == 0, n -> n % 2 == 0),
          column("i32", "int32", "", "int", n -> (int) n, n -> (int) n),
          column(
              "i8", "int32", "(INTEGER(8,true))", "int", n -> (int) (byte) n, n -> (int) (byte) n),
          column("i64", "int64", "", "long", n -> n, n -> n),
          column("widened", "int32", "", "long", n -> (int) n, n -> (long) (int) n),
          column(
              "unsigned",
              "int32",
              "(INTEGER(32,false))",
              "long",
              n -> (int) n,
              n -> n & 0xFFFF_FFFFL),
          column("f32", "float", "", "float", n -> (float) real(n), n -> (float) real(n)),
          column("f64", "double", "", "double", n -> real(n), n -> real(n)),
          column(
              "f32to64",
              "float",
              "",
              "double",
              n -> (float) real(n),
              n -> (double) (float) real(n)),
          column(
              "day",
              "int32",
              "(DATE)",
              "date",
              n -> (int) (n % 50_000),
              n -> LocalDate.ofEpochDay(n % 50_000)),
          column(
              "micros",
              "int64",
              "(TIMESTAMP(MICROS,true))",
              "timestamptz",
              n -> n >> 12,
              n -> instant(n >> 12)),
          column(
              "millis",
              "int64",
              "(TIMESTAMP(MILLIS,false))",
              "timestamp",
              n -> n >> 22,
              n -> LocalDateTime.ofInstant(instant((n >> 22) * 1000), ZoneOffset.UTC)),
          column("int96", "int96", "", "timestamptz", n -> int96(n >> 12), n -> instant(n >> 12)),
          column(
              "dec32",
              "int32",
              "(DECIMAL(9,2))",
              "decimal(9,2)",
              n -> (int) (n % 999_999_999),
              n -> BigDecimal.valueOf(n % 999_999_999, 2)),
          column(
              "dec64",
              "int64",
              "(DECIMAL(18,2))",
              "decimal(18,2)",
              n -> n / 10,
              n -> BigDecimal.valueOf(n / 10, 2)),
          column(
              "dec64to30",
              "int64",
              "(DECIMAL(18,2))",
              "decimal(30,2)",
              n -> n / 10,
              n -> BigDecimal.valueOf(n / 10, 2)),
          column(
              "decfixed",
              "fixed_len_byte_array(5)",
              "(DECIMAL(11,2))",
              "decimal(11,2)",
              n -> fixed(BigInteger.valueOf(n >> 28), 5),
              n -> BigDecimal.valueOf(n >> 28, 2)),
          column(
              "decwide",
              "fixed_len_byte_array(16)",
              "(DECIMAL(38,2))",
              "decimal(38,2)",
              n -> fixed(wide(n), 16),
              n -> new BigDecimal(wide(n), 2)),
          column(
              "decbinary",
              "binary",
              "(DECIMAL(18,2))",
              "decimal(18,2)",
              n -> BigInteger.valueOf(n / 10).toByteArray(),
              n -> BigDecimal.valueOf(n / 10, 2)),
          column(
              "decbinarywide",
              "binary",
              "(DECIMAL(38,2))",
              "decimal(38,2)",
              n -> wide(n).toByteArray(),
              n -> new BigDecimal(wide(n), 2)),
          column(
              "text", "binary", "(STRING)", "string", n -> text(n).getBytes(UTF_8), n -> text(n)),
          column(
              "bytes",
              "binary",
              "",
              "binary",
              n -> wide(n).toByteArray(),
              n -> wide(n).toByteArray()),
          column(
              "fixed",
              "fixed_len_byte_array(3)",
              "",
              "fixed[3]",
              n -> fixed(wide(n), 3),
              n -> fixed(wide(n), 3)),
          column(
              "uuid",
              "fixed_len_byte_array(16)",
              "(UUID)",
              "uuid",
              n -> ByteBuffer.allocate(16).putLong(n).putLong(~n).array(),
              n -> new UUID(n, ~n).toString()));

  private static final List<String> FILES = new ArrayList<>();
  private static Dataset<Row> table;
  private static Dataset<Row> inPieces;

  private static Column column(
      String name,
      String physical,
      String logical,
      String type,
      LongFunction<Object> stored,
      LongFunction<Object> value) {
    return new Column(name, physical, logical, Types.fromPrimitiveString(type), stored, value);
  }

  private static double real(long n) {
    return n == 1 ? Double.NaN : n == 2 ? -0.0 : n == 3 ? Double.NEGATIVE_INFINITY : n / 7.0;
  }

  private static String text(long n) {
    return n == 0 ? "" : "a prefix longer than a bound é " + n;
  }

  private static BigInteger wide(long n) {
    return BigInteger.valueOf(n).multiply(BigInteger.valueOf(1_000_000_000_000_007L));
  }

  private static byte[] fixed(BigInteger value, int width) {
    byte[] bytes = new byte[width];
    for (int i = 0; i < width; i++) {
      bytes[width - 1 - i] = value.shiftRight(8 * i).byteValue();
    }
    return bytes;
  }

  private static Instant instant(long micros) {
    return Instant.EPOCH.plus(micros, ChronoUnit.MICROS);
  }

  private static byte[] int96(long micros) {
    long day = 86_400_000_000L;
    return new NanoTime(
            (int) Math.floorDiv(micros, day) + 2_440_588, Math.floorMod(micros, day) * 1000)
        .toBinary()
        .getBytes();
  }

  /**
   * A row group starts with few values, so that a dictionary is kept before it overflows. It has a
   * page without nulls, and one of nothing else.
   */
  private static Long seed(int row) {
    int page = row % Layout.GROUP_ROWS / Layout.PAGE_ROWS;
    if (page == 5 || (page > 0 && row % 11 == 0)) {
      return null;
    }
    return page < 2 ? row % 7 - 3 : row * 0x9E3779B97F4A7C15L;
  }

  @BeforeAll
  static void writeFiles() throws IOException {
    StringBuilder message = new StringBuilder("message m { required int32 n = 1;");
    List<Types.NestedField> fields =
        new ArrayList<>(List.of(Types.NestedField.required(1, "n", Types.IntegerType.get())));
    for (Column column : COLUMNS) {
      fields.add(Types.NestedField.optional(fields.size() + 1, column.name, column.type));
      message.append(
          "optional %s %s %s = %d;"
              .formatted(column.physical, column.name, column.logical, fields.size()));
    }
    MessageType schema = MessageTypeParser.parseMessageType(message + "}");
    List<Group> rows = IntStream.range(0, ROWS).mapToObj(row -> stored(schema, row)).toList();

    Path folder = Directories.temporary("encodings");
    SparkSession spark = Format.newSession();
    AppendFiles append =
        new HadoopTables(spark.sessionState().newHadoopConf())
            .create(new Schema(fields), folder.toString())
            .newAppend();
    for (Layout layout : Layout.values()) {
      // A codec sees only whether a page is of version 1 or 2.
      boolean everyCodec =
          layout == Layout.DICTIONARY_THEN_PLAIN || layout == Layout.DICTIONARY_THEN_DELTA;
      for (CompressionCodecName codec :
          everyCodec ? CODECS : List.of(CODECS.get(FILES.size() % CODECS.size()))) {
        Path path = folder.resolve(layout + "-" + codec + ".parquet");
        assertThat(layout.write(path, codec, schema, rows, append))
            .as("%s", path)
            .containsAll(layout.encodings());
        FILES.add(path.toString());
      }
    }
    append.commit();
    spark.conf().set("spark.sql.datetime.java8API.enabled", "true");
    table =
        spark
            .read()
            .format("iceberg-fast")
            .option("batch-size", 77)
            .option("io.whole-file", "off")
            .load(folder.toString());
    inPieces =
        spark
            .read()
            .format("iceberg-fast")
            .option("io.decode-memory", "6k")
            .load(folder.toString());
  }

  private static Group stored(MessageType schema, int row) {
    Group group = new SimpleGroup(schema).append("n", row);
    Long seed = seed(row);
    for (Column column : seed == null ? List.<Column>of() : COLUMNS) {
      Object value = column.stored.apply(seed);
      if (value instanceof Boolean flag) {
        group.add(column.name, flag);
      } else if (value instanceof Integer number) {
        group.add(column.name, (int) number);
      } else if (value instanceof Long number) {
        group.add(column.name, (long) number);
      } else if (value instanceof Float number) {
        group.add(column.name, (float) number);
      } else if (value instanceof Double number) {
        group.add(column.name, (double) number);
      } else {
        group.add(column.name, Binary.fromConstantByteArray((byte[]) value));
      }
    }
    return group;
  }

  private static Object expected(Column column, int row) {
    Long seed = seed(row);
    return seed == null ? null : column.value.apply(seed);
  }

  /** Checks that every file gives exactly these rows, with every value. */
  private static void assertRows(Dataset<Row> query, List<Integer> wanted) {
    Map<String, List<Row>> byFile =
        query.selectExpr("*", "_file").collectAsList().stream()
            .collect(Collectors.groupingBy(row -> row.getString(COLUMNS.size() + 1)));
    assertThat(byFile).containsOnlyKeys(FILES);
    byFile.forEach(
        (file, rows) -> {
          assertThat(rows.stream().map(row -> row.getInt(0)).sorted().toList())
              .as(file)
              .isEqualTo(wanted);
          for (Row row : rows) {
            for (int i = 0; i < COLUMNS.size(); i++) {
              Object expected = expected(COLUMNS.get(i), row.getInt(0));
              if (!Objects.deepEquals(row.get(i + 1), expected)) {
                assertThat(row.get(i + 1))
                    .as("%s in row %d of %s", COLUMNS.get(i), row.getInt(0), file)
                    .isEqualTo(expected);
              }
            }
          }
        });
  }

  @Test
  void everyValueIsRead() {
    assertRows(table, IntStream.range(0, ROWS).boxed().toList());
  }

  @Test
  void everyValueIsReadInPiecesOfFourRows() {
    assertRows(inPieces, IntStream.range(0, ROWS).boxed().toList());
  }

  @Test
  void scatteredRowsAreReadAcrossSkippedPages() {
    List<Integer> wanted = List.of(0, 49, 50, 120, 121, 260, 399, 555, ROWS - 1);
    assertRows(table.where(col("n").isInCollection(wanted)), wanted);
    assertRows(inPieces.where(col("n").isInCollection(wanted)), wanted);
  }

  static List<Column> columns() {
    return COLUMNS;
  }

  /** The values are of a dictionary page, and of a page after the dictionary has overflowed. */
  @ParameterizedTest
  @MethodSource("columns")
  void noBoundBloomFilterOrDictionaryLosesAValue(Column column) {
    Object[] values = {expected(column, 4), expected(column, 777)};
    List<Integer> wanted =
        IntStream.range(0, ROWS)
            .filter(
                row ->
                    Arrays.stream(values)
                        .anyMatch(value -> Objects.deepEquals(value, expected(column, row))))
            .boxed()
            .toList();
    Map<String, List<Integer>> found =
        table.where(col(column.name).isin(values)).select("_file", "n").collectAsList().stream()
            .collect(
                Collectors.groupingBy(
                    row -> row.getString(0),
                    Collectors.mapping(row -> row.getInt(1), Collectors.toList())));
    assertThat(found)
        .containsOnlyKeys(FILES)
        .allSatisfy(
            (file, rows) -> assertThat(rows.stream().sorted().toList()).as(file).isEqualTo(wanted));
  }
}

package io.icebergfast.read;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.icebergfast.io.RemoteFile;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.plan.PlannedDelete;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.ValueSet;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.vector.OrderedValues;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The files that stock's readers decode. */
class OrcAvroReadTest {
  private static final int ROWS = 12_000;
  private static final NestedField ID = required(1, "id", Types.LongType.get());
  private static final NestedField TEXT = optional(2, "text", Types.StringType.get());
  private static final NestedField INNER = optional(9, "inner", Types.LongType.get());
  private static final Schema WRITTEN =
      new Schema(
          ID,
          TEXT,
          optional(3, "promoted", Types.IntegerType.get()),
          optional(4, "day", Types.DateType.get()),
          optional(5, "at", Types.TimestampType.withZone()),
          optional(6, "price", Types.DecimalType.of(9, 2)),
          optional(7, "ratio", Types.DoubleType.get()),
          optional(8, "outer", Types.StructType.of(INNER)));
  // In Spark's order. UTF-16 puts the last two the other way round.
  private static final List<String> TEXTS =
      List.of("", "a", "a\t", "a ", "a!", "ab", "b", "é", "\uFFFD", "\uD83D\uDE00");
  private static final List<Double> RATIOS = List.of(-1.0, -0.0, 0.0, Double.NaN);
  private static final RemoteFile ORC =
      LocalFiles.write(FileFormat.ORC, WRITTEN, ROWS, OrcAvroReadTest::row);

  private final Counters counters = new Counters();

  private static boolean isNull(int row) {
    return row / 1000 == 3 || (row / 1000 == 7 && row % 3 == 0);
  }

  private static List<@Nullable Object> row(int row) {
    return isNull(row)
        ? Arrays.asList((long) row)
        : Arrays.asList(
            (long) row,
            TEXTS.get(row / 1200),
            row,
            LocalDate.ofEpochDay(day(row)),
            DateTimeUtil.timestamptzFromMicros(micros(row)),
            BigDecimal.valueOf(row - 6000, 2),
            RATIOS.get(row / 2500 % 4),
            GenericRecord.create(new Schema(INNER)).copy("inner", (long) row));
  }

  private static long day(int row) {
    return (row - 6000) * 30L;
  }

  private static long micros(int row) {
    return 1_700_000_000_000_000L + row * 10_001L;
  }

  private static @Nullable Object ordered(int fieldId, int row) {
    if (fieldId != 1 && (fieldId == 10 || isNull(row))) {
      return null;
    }
    return switch (fieldId) {
      case 2 -> TEXTS.get(row / 1200).getBytes(UTF_8);
      case 4 -> day(row);
      case 5 -> micros(row);
      case 6 -> row - 6000L;
      case 7 -> OrderedValues.ofDouble(RATIOS.get(row / 2500 % 4));
      default -> (long) row;
    };
  }

  private List<Long> positions(NestedField path, Condition filter, PlannedDelete... deletes) {
    ReadSpec spec =
        LocalFiles.spec(
                List.of(),
                ScanRequest.EMPTY.withColumns(List.of(MetadataColumns.ROW_POSITION)),
                Map.of())
            .narrowed(filter, Map.of(FieldPaths.leafOf(path).fieldId(), path));
    return LocalFiles.longs(
        LocalFiles.reader(spec, counters, List.of(LocalFiles.slice(ORC, ROWS, deletes))));
  }

  @Test
  void orcSkipsRowGroupsAndKeepsPositionsRight() {
    RemoteFile deletes =
        LocalFiles.write(
            FileFormat.AVRO,
            new Schema(MetadataColumns.DELETE_FILE_PATH, MetadataColumns.DELETE_FILE_POS),
            1,
            row -> List.of(ORC.path(), 11_500L));
    ValueSet ids = ValueSet.anyOf(ID.type(), List.of(1999L, 4000L, 11_500L, 11_501L));
    assertThat(
            positions(
                ID,
                new Condition.Leaf(1, ids, false),
                new PlannedDelete.Positions(deletes, FileFormat.AVRO, 1)))
        .containsExactly(1999L, 4000L, 11_501L);
    assertThat(counters.get(Metric.ROWS_DECODED)).isLessThanOrEqualTo(3000);
  }

  @Test
  void orcSkipsNoRowThatTheFilterKeeps() {
    List<NestedField> paths = new ArrayList<>(WRITTEN.columns());
    paths.set(2, optional(3, "promoted", Types.LongType.get()));
    paths.add(optional(10, "added", Types.LongType.get()));
    Random random = new Random(1);
    for (NestedField path : paths) {
      int id = FieldPaths.leafOf(path).fieldId();
      Type type = FieldPaths.leafOf(path).type();
      long decodedBefore = counters.get(Metric.ROWS_DECODED);
      int rounds = id == TEXT.fieldId() ? 36 : 12;
      for (int round = 0; round < rounds; round++) {
        // In the first stripe, the first or last row of a row group.
        int row = random.nextInt(ROWS / 1000) * 1000 + random.nextInt(2) * 999;
        Object value = requireNonNull(ordered(id == 10 ? 1 : id, isNull(row) ? ROWS - 1 : row));
        ValueSet set =
            switch (round % 3) {
              case 0 -> ValueSet.anyOf(type, List.of(value));
              case 1 -> ValueSet.atLeast(type, value);
              default -> ValueSet.above(type, value);
            };
        ValueSet values = round % 2 == 0 ? set : set.complement();
        boolean nulls = round / 6 % 2 == 1;
        assertThat(positions(path, new Condition.Leaf(id, values, nulls)))
            .as("%s, round %d", path, round)
            .isEqualTo(
                LongStream.range(0, ROWS)
                    .filter(
                        each -> {
                          Object own = ordered(id, (int) each);
                          return own == null ? nulls : values.contains(own);
                        })
                    .boxed()
                    .toList());
      }
      if (id != 7 && id != 10) {
        assertThat(counters.get(Metric.ROWS_DECODED) - decodedBefore)
            .as("%s", path)
            .isLessThan((long) rounds * ROWS);
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"ORC", "AVRO"})
  void batchesOfLargeRowsAreBoundedInBytes(FileFormat format) {
    NestedField list = optional(3, "list", Types.ListType.ofOptional(4, Types.StringType.get()));
    String padding = "x".repeat(50_000);
    RemoteFile file =
        LocalFiles.write(
            format,
            new Schema(TEXT, list),
            150,
            row -> List.of(row + padding, List.of(padding + row)));
    ReadSpec spec =
        LocalFiles.spec(List.of(), ScanRequest.EMPTY.withColumns(List.of(TEXT, list)), Map.of());
    int row = 0;
    try (SplitReader reader =
        LocalFiles.reader(spec, counters, List.of(LocalFiles.slice(file, 150)))) {
      for (ColumnarBatch batch = reader.next(); batch != null; batch = reader.next()) {
        assertThat(batch.numRows()).isLessThan(50);
        for (int i = 0; i < batch.numRows(); i++, row++) {
          assertThat(batch.column(0).getUTF8String(i)).hasToString(row + padding);
          assertThat(batch.column(1).getArray(i).getUTF8String(0)).hasToString(padding + row);
        }
      }
    }
    assertThat(row).isEqualTo(150);
  }

  private List<Long> read(RemoteFile file, NestedField column) {
    ReadSpec spec =
        LocalFiles.spec(List.of(), ScanRequest.EMPTY.withColumns(List.of(column)), Map.of());
    return LocalFiles.longs(LocalFiles.reader(spec, counters, List.of(LocalFiles.slice(file, 1))));
  }

  @ParameterizedTest
  @EnumSource(names = {"ORC", "AVRO"})
  void onlyBadBytesAreCalledDamage(FileFormat format) throws IOException {
    RemoteFile file = LocalFiles.write(format, new Schema(ID), 1, row -> List.of(1L));
    assertThatThrownBy(() -> read(file, required(2, "absent", Types.LongType.get())))
        .hasMessageContaining("enabled=false")
        .hasMessageNotContaining("it is damaged");

    Files.write(Path.of(file.path()), new byte[(int) file.length()]);
    assertThatThrownBy(() -> read(file, ID)).hasMessageContaining("it is damaged");
  }
}

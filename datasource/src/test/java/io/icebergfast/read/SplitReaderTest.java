package io.icebergfast.read;

import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.config.Settings;
import io.icebergfast.io.RemoteFile;
import io.icebergfast.manifest.PartitionLayout;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.plan.FileSlice;
import io.icebergfast.plan.PlannedFile;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.ResidualFilter;
import io.icebergfast.predicate.RowFilter;
import io.icebergfast.predicate.ValueSet;
import io.icebergfast.pushdown.AggregateSpec;
import io.icebergfast.pushdown.ScanFilter;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.pushdown.TopN;
import io.icebergfast.testkit.Directories;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.Vector;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.util.HadoopOutputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Each way of narrowing rows, on a local file of three row groups with 20 pages each. */
class SplitReaderTest {
  private static final int ROWS = 5850;
  private static final NestedField ID = required(1, "id", Types.LongType.get());
  private static final NestedField SCATTERED = required(2, "scattered", Types.LongType.get());
  private static final NestedField KIND = required(3, "kind", Types.LongType.get());
  private static final NestedField PAYLOAD = required(4, "payload", Types.BinaryType.get());
  private static final List<NestedField> TABLE = List.of(ID, SCATTERED, KIND, PAYLOAD);
  private static final ScanRequest ALL = ScanRequest.EMPTY.withColumns(List.of(ID, PAYLOAD));
  private static final Path FILE = Directories.temporary("split").resolve("data.parquet");

  private final Counters counters = new Counters();

  /** Even, distinct, and spread over the same range in every page. */
  private static long scattered(long id) {
    return id * 1009 % ROWS * 2;
  }

  @BeforeAll
  static void write() throws IOException {
    MessageType schema =
        MessageTypeParser.parseMessageType(
            "message m { required int64 id = 1; required int64 scattered = 2;"
                + " required int64 kind = 3; required binary payload = 4; }");
    Random random = new Random(1);
    // A row takes about 1,022 bytes, so a row group has about 1,950 rows.
    try (ParquetWriter<Group> writer =
        ExampleParquetWriter.builder(
                HadoopOutputFile.fromPath(
                    new org.apache.hadoop.fs.Path(FILE.toUri()), new Configuration()))
            .withType(schema)
            .withDictionaryEncoding(false)
            .withDictionaryEncoding("kind", true)
            .withBloomFilterEnabled("scattered", true)
            .withBloomFilterNDV("scattered", ROWS)
            .withRowGroupSize(2_000_000L)
            .withPageRowCountLimit(100)
            .withMinRowCountForPageSizeCheck(100)
            .withMaxRowCountForPageSizeCheck(100)
            .build()) {
      for (long id = 0; id < ROWS; id++) {
        byte[] payload = new byte[1000];
        random.nextBytes(payload);
        writer.write(
            new SimpleGroup(schema)
                .append("id", id)
                .append("scattered", scattered(id))
                .append("kind", id == 2500 ? 5L : id % 2 * 10)
                .append("payload", Binary.fromConstantByteArray(payload)));
      }
    }
  }

  private static Condition equal(NestedField column, long value) {
    return new Condition.Leaf(
        column.fieldId(), ValueSet.anyOf(column.type(), List.of(value)), false);
  }

  private List<Long> ids(ScanRequest request) throws IOException {
    return ids(request, Deletes.NONE);
  }

  private List<Long> ids(ScanRequest request, Deletes deletes) throws IOException {
    Settings settings = new Settings(Map.of("io.merge-gap", "off"), Map.of(), Map.of());
    ReadSpec spec = Reads.spec(new HadoopFileIO(new Configuration()), settings, TABLE, request, 64);
    PlannedFile file =
        new PlannedFile(
            new RemoteFile(FILE.toString(), Files.size(FILE)),
            FileFormat.PARQUET,
            ROWS,
            0,
            0,
            -1,
            new PartitionLayout(0, List.of()),
            new Object[0],
            false,
            false,
            List.of(),
            TopN.Unbounded.FIRST,
            1);
    List<Long> ids = new ArrayList<>();
    try (SplitReader reader =
        SplitReader.of(
            Reads.context(spec, counters), List.of(FileSlice.whole(file)), slice -> deletes)) {
      for (ColumnarBatch batch = reader.next(); batch != null; batch = reader.next()) {
        batch.rowIterator().forEachRemaining(row -> ids.add(row.getLong(0)));
      }
    }
    return ids;
  }

  private void assertFetchedLittle() throws IOException {
    assertThat(counters.get(Metric.BYTES_FETCHED)).isLessThan(Files.size(FILE) / 10);
  }

  @Test
  void plainScanReturnsEveryRowInOrder() throws IOException {
    assertThat(ids(ALL)).isEqualTo(LongStream.range(0, ROWS).boxed().toList());
    assertThat(counters.get(Metric.ROW_GROUPS_READ)).isEqualTo(3);
  }

  @Test
  void boundsSkipRowGroupsAndPages() throws IOException {
    assertThat(ids(ALL.and(equal(ID, 2345)))).containsExactly(2345L);
    assertThat(counters.get(Metric.ROW_GROUPS_SKIPPED_BY_BOUNDS)).isEqualTo(2);
    assertThat(counters.get(Metric.PAGES_SKIPPED_BY_BOUNDS)).isEqualTo(2 * 19);
    assertThat(counters.get(Metric.PAGES_READ)).isEqualTo(2);
  }

  @Test
  void bloomFiltersSkipRowGroups() throws IOException {
    assertThat(ids(ALL.and(equal(SCATTERED, 6001)))).isEmpty();
    assertThat(counters.get(Metric.ROW_GROUPS_SKIPPED_BY_BLOOM)).isEqualTo(3);
  }

  @Test
  void dictionariesSkipRowGroups() throws IOException {
    assertThat(ids(ALL.and(equal(KIND, 5)))).containsExactly(2500L);
    assertThat(counters.get(Metric.ROW_GROUPS_SKIPPED_BY_DICTIONARY)).isEqualTo(2);
  }

  @Test
  void selectiveFilterFetchesOnlyThePagesOfItsSurvivors() throws IOException {
    assertThat(ids(ALL.and(equal(SCATTERED, scattered(4321))))).containsExactly(4321L);
    assertThat(counters.get(Metric.PAGES_SKIPPED_BY_FILTER)).isEqualTo(2 * 19);
    assertFetchedLittle();
  }

  private record IdIs(long id) implements ResidualFilter {
    @Override
    public List<NestedField> inputs() {
      return List.of(ID);
    }

    @Override
    public LongVector test(Vector[] inputs, int rows) {
      return LongVector.owning(
          IntStream.range(0, rows)
              .mapToLong(row -> inputs[0].getLong(row) == id ? 1 : 0)
              .toArray());
    }
  }

  @Test
  void residualFilterRunsBeforeTheOtherColumnsAreFetched() throws IOException {
    assertThat(ids(ALL.withFilter(ScanFilter.of(Condition.TRUE, false, List.of(new IdIs(777))))))
        .containsExactly(777L);
    assertFetchedLittle();
  }

  @Test
  void limitReadsOnePageOfEachColumn() throws IOException {
    assertThat(ids(ALL.withLimit(3))).containsExactly(0L, 1L, 2L);
    assertThat(counters.get(Metric.PAGES_READ)).isEqualTo(2);
    assertFetchedLittle();
  }

  @Test
  void topNReadsTheBestPageOfTheBestRowGroup() throws IOException {
    TopN lastTwo = new TopN(List.of(new TopN.SortColumn(1, ID.type(), true, false)), true, 2);
    assertThat(ids(ALL.withTopN(lastTwo))).containsExactly(ROWS - 2L, ROWS - 1L);
    assertThat(counters.get(Metric.ROW_GROUPS_SKIPPED_BY_TOP_N)).isEqualTo(2);
    assertThat(counters.get(Metric.PAGES_SKIPPED_BY_TOP_N)).isEqualTo(2 * 19);
  }

  @Test
  void statisticsAnswerAMaximumWithoutReadingAPage() throws IOException {
    AggregateSpec max =
        new AggregateSpec(
            List.of(), List.of(new AggregateSpec.Aggregate(AggregateSpec.Kind.MAX, 1, ID.type())));
    assertThat(ids(ALL.withColumns(List.of(ID)).withAggregate(max)))
        .hasSize(2 * 3)
        .contains(0L, ROWS - 1L)
        .allMatch(id -> id >= 0 && id < ROWS);
    assertThat(counters.get(Metric.ROW_GROUPS_ANSWERED_FROM_METADATA)).isEqualTo(3);
    assertThat(counters.get(Metric.PAGES_READ)).isZero();
  }

  @Test
  void deletesRemoveRowsByPositionAndByAKeyThatIsNotProjected() throws IOException {
    Deletes deletes =
        new Deletes() {
          @Override
          public void clearPositions(long firstRow, BitSet rows) {
            if (firstRow == 0) {
              rows.clear(2);
            }
          }

          @Override
          public RowFilter keyFilter(Function<NestedField, RowFilter.Column> columnOfPath) {
            ValueSet kept = ValueSet.anyOf(KIND.type(), List.of(10L)).complement();
            return RowFilter.of(new Condition.Leaf(3, kept, true), id -> columnOfPath.apply(KIND));
          }
        };
    assertThat(ids(ALL, deletes))
        .isEqualTo(LongStream.range(0, ROWS).filter(id -> id % 2 == 0 && id != 2).boxed().toList());
    assertThat(counters.get(Metric.ROWS_DELETED)).isEqualTo(ROWS / 2 + 1);
  }
}

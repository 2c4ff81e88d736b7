package io.icebergfast.plan;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.cache.CacheScope;
import io.icebergfast.cache.ReadResources;
import io.icebergfast.config.Settings;
import io.icebergfast.io.SerializedFileIO;
import io.icebergfast.manifest.TableTypes;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.ValueSet;
import io.icebergfast.pushdown.AggregateSpec;
import io.icebergfast.pushdown.ScanFilter;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.pushdown.TopN;
import io.icebergfast.table.PinnedTable;
import io.icebergfast.testkit.QuickLocalFileSystem;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Plans a table of three manifests, one for each day. File n has the ten ids from 10 n. */
class PlannerTest {
  private static final ReadResources RESOURCES = ReadResources.create();
  private static final int ID = 1;
  private static final int DAY = 2;
  private static final Type LONG = Types.LongType.get();
  private static final Schema SCHEMA =
      new Schema(
          Types.NestedField.required(ID, "id", LONG), Types.NestedField.required(DAY, "day", LONG));
  private static final PartitionSpec SPEC =
      PartitionSpec.builderFor(SCHEMA).identity("day").build();
  private static final ScanRequest ALL = ScanRequest.EMPTY;
  private static final ScanRequest COUNT_AND_MAX =
      ALL.withAggregate(
          new AggregateSpec(
              List.of(),
              List.of(
                  AggregateSpec.Aggregate.COUNT_ROWS,
                  new AggregateSpec.Aggregate(AggregateSpec.Kind.MAX, ID, LONG))));

  private final Counters counters = new Counters();
  private BaseTable table;

  @BeforeEach
  void createTable(@TempDir Path folder) {
    Configuration conf = new Configuration();
    conf.set("fs.file.impl", QuickLocalFileSystem.class.getName());
    table =
        (BaseTable)
            new HadoopTables(conf)
                .create(SCHEMA, SPEC, Map.of("format-version", "3"), folder.toString());
    for (int day = 0; day < 3; day++) {
      table
          .newFastAppend()
          .appendFile(dataFile(2 * day))
          .appendFile(dataFile(2 * day + 1))
          .commit();
    }
  }

  private static Metrics ids(long least, long greatest) {
    long rows = greatest - least + 1;
    return new Metrics(
        rows,
        null,
        Map.of(ID, rows),
        Map.of(ID, 0L),
        null,
        Map.of(ID, Conversions.toByteBuffer(LONG, least)),
        Map.of(ID, Conversions.toByteBuffer(LONG, greatest)));
  }

  private static DataFile dataFile(int number) {
    return DataFiles.builder(SPEC)
        .withPath(number + ".parquet")
        .withPartitionPath("day=" + number / 2)
        .withFileSizeInBytes(1000)
        .withMetrics(ids(10L * number, 10L * number + 9))
        .build();
  }

  private void deleteThreeRowsOfTheLastFile() {
    table
        .newRowDelta()
        .addDeletes(
            FileMetadata.deleteFileBuilder(SPEC)
                .ofPositionDeletes()
                .withPath("vector.puffin")
                .withPartitionPath("day=2")
                .withFileSizeInBytes(100)
                .withRecordCount(3)
                .withReferencedDataFile("5.parquet")
                .withContentOffset(4)
                .withContentSizeInBytes(40)
                .build())
        .commit();
  }

  private Planner planner() {
    TableMetadata metadata = table.operations().current();
    SerializedFileIO storage = RESOURCES.storage().serialize(table.io(), "planner");
    CacheScope scope = new CacheScope("local", metadata.uuid(), storage.id(), Settings.DEFAULTS);
    return new Planner(
        new PinnedTable(
            table,
            metadata,
            table.currentSnapshot(),
            new TableTypes(metadata, table.schema()),
            storage,
            scope,
            RESOURCES,
            () -> {},
            () -> false),
        null,
        counters);
  }

  private List<PlannedFile> select(ScanRequest request) {
    return FileSelection.of(planner(), request, Set.of(ID));
  }

  private static List<Integer> numbers(List<PlannedFile> files) {
    return files.stream().map(data -> data.file().path().charAt(0) - '0').toList();
  }

  private static Condition atLeast(int fieldId, long value) {
    return new Condition.Leaf(fieldId, ValueSet.atLeast(LONG, value), false);
  }

  private static ScanRequest greatestIds(int rows) {
    return ALL.withTopN(new TopN(List.of(new TopN.SortColumn(ID, LONG, true, false)), true, rows));
  }

  @Test
  void skipsManifestsByPartitionAndFilesByBounds() {
    List<PlannedFile> files = select(ALL.and(atLeast(DAY, 1)).and(atLeast(ID, 35)));
    assertThat(numbers(files)).containsExactlyInAnyOrder(3, 4, 5);
    assertThat(numbers(files.stream().filter(PlannedFile::matchesAll).toList()))
        .containsExactlyInAnyOrder(4, 5);
    assertThat(counters.get(Metric.MANIFESTS_SKIPPED_BY_PARTITION)).isEqualTo(1);
    assertThat(counters.get(Metric.FILES_SKIPPED_BY_BOUNDS)).isEqualTo(1);
    assertThat(counters.get(Metric.PARTITIONS_READ)).isEqualTo(2);
  }

  @Test
  void planningAgainKeepsOnlyTheLastCounts() {
    assertThat(select(ALL)).hasSize(6);
    assertThat(select(ALL.and(atLeast(DAY, 2)))).hasSize(2);
    assertThat(counters.get(Metric.MANIFESTS_READ)).isEqualTo(1);
    assertThat(counters.get(Metric.FILES_READ)).isEqualTo(2);
    assertThat(counters.get(Metric.FILE_ROWS)).isEqualTo(20);
  }

  @Test
  void limitStopsAtTheFirstManifestThatFillsIt() {
    assertThat(select(ALL.withLimit(15))).hasSize(2);
    assertThat(counters.get(Metric.MANIFESTS_SKIPPED_BY_LIMIT)).isEqualTo(2);
  }

  @Test
  void topNTakesTheBestFilesFirstAndCountsOnlyLiveRows() {
    assertThat(numbers(select(greatestIds(8)))).containsExactly(5);
    deleteThreeRowsOfTheLastFile();
    assertThat(numbers(select(greatestIds(8)))).containsExactly(5, 4);
  }

  @Test
  void topNSkipsNoFileUnderAnInexactFilter() {
    ScanFilter inexact = ScanFilter.of(Condition.TRUE, false, List.of());
    assertThat(numbers(select(greatestIds(1).withFilter(inexact))))
        .containsExactly(5, 4, 3, 2, 1, 0);
  }

  @Test
  void equalityDeleteAppliesToOlderFilesOfItsPartitionWhoseBoundsOverlap() {
    table
        .newRowDelta()
        .addDeletes(
            FileMetadata.deleteFileBuilder(SPEC)
                .ofEqualityDeletes(ID)
                .withPath("keys.parquet")
                .withPartitionPath("day=1")
                .withFileSizeInBytes(100)
                .withMetrics(ids(35, 45))
                .build())
        .commit();
    assertThat(numbers(select(ALL).stream().filter(file -> !file.deletes().isEmpty()).toList()))
        .containsExactly(3);
  }

  @Test
  void manifestsAnswerAnAggregate() {
    MetadataAggregates.Answer answer = MetadataAggregates.answer(planner(), COUNT_AND_MAX, true);
    assertThat(answer.complete()).isTrue();
    assertThat(answer.rows()).containsExactly(new Object[] {60L, 59L});
  }

  @Test
  void filesWithDeletesOrPartlyMatchingAreLeftToTheScan() {
    deleteThreeRowsOfTheLastFile();
    ScanRequest request = COUNT_AND_MAX.and(atLeast(ID, 15));
    MetadataAggregates.Answer answer = MetadataAggregates.answer(planner(), request, false);
    assertThat(answer.complete()).isFalse();
    assertThat(answer.rows()).containsExactly(new Object[] {30L, 49L});
    assertThat(numbers(select(request.withAnsweredFiles(answer.answered()))))
        .containsExactlyInAnyOrder(1, 5);
  }

  @Test
  void noSplitMixesTwoValuesOfTheGroupingKey() {
    SplitPacker packer =
        new SplitPacker(
            new SplitPolicy(1, 1, 1 << 30, 0, false, true, true),
            new StockTasks(1 << 30, 0, 1, 1 << 30, 1),
            true);
    List<Split> splits = packer.splits(select(ALL), SPEC.partitionType(), false);
    assertThat(splits)
        .map(split -> split.partition().getLong(0))
        .containsExactlyInAnyOrder(0L, 1L, 2L);
    assertThat(splits).allSatisfy(split -> assertThat(split.slices()).hasSize(2));
  }
}

package io.icebergfast.plan;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.io.RemoteFile;
import io.icebergfast.manifest.PartitionLayout;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.types.Types;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SplitPackerTest {
  private static final long MIB = 1 << 20;
  private static final Types.StructType UNGROUPED = Types.StructType.of();

  private static PlannedFile file(int number, long length, double readShare) {
    return file(number, length, readShare, 10_000);
  }

  private static PlannedFile file(int number, long length, double readShare, long rows) {
    return file(number, FileFormat.PARQUET, length, readShare, rows);
  }

  private static PlannedFile file(
      int number, FileFormat format, long length, double readShare, long rows) {
    return new PlannedFile(
        new RemoteFile("f" + number, length),
        format,
        rows,
        1,
        -1,
        new PartitionLayout(0, List.of()),
        new Object[0],
        true,
        true,
        List.of(),
        null,
        readShare);
  }

  private static List<PlannedFile> files(int count, long length) {
    return IntStream.range(0, count).mapToObj(i -> file(i, length, 1)).toList();
  }

  private static SplitPacker adaptive(int slots) {
    return new SplitPacker(new SplitPolicy(slots, slots, 128 * MIB, 0, false, true, true), null);
  }

  private static List<String> names(List<Split> splits) {
    return splits.stream()
        .map(
            split ->
                split.slices().stream()
                    .map(slice -> slice.data().file().path())
                    .collect(Collectors.joining(" ")))
        .toList();
  }

  @Test
  void smallFilesFillTheSlotsEvenly() {
    assertThat(names(adaptive(2).splits(files(4, MIB), UNGROUPED, false)))
        .containsExactly("f0 f1", "f2 f3");
  }

  @Test
  void tooLittleWorkForTwoTasksIsOneSplit() {
    assertThat(names(adaptive(8).splits(files(3, 1000), UNGROUPED, false)))
        .containsExactly("f0 f1 f2");
  }

  @Test
  void noFilesMakeNoSplits() {
    assertThat(adaptive(8).splits(List.of(), UNGROUPED, true)).isEmpty();
  }

  @Test
  void largeFileIsCutByRowsAndItsLastSliceHasNoEnd() {
    PlannedFile file = file(0, 64 * MIB, 1);
    assertThat(adaptive(4).splits(List.of(file), UNGROUPED, false))
        .flatMap(Split::slices)
        .containsExactly(
            new FileSlice(file, 0, 2500),
            new FileSlice(file, 2500, 5000),
            new FileSlice(file, 5000, 7500),
            new FileSlice(file, 7500, Long.MAX_VALUE));
  }

  @ParameterizedTest
  @CsvSource({
    "PARQUET, 120, 1",
    "PARQUET, 2047, 1",
    "PARQUET, 4096, 4",
    "PARQUET, 1000000, 32",
    "ORC, 1000000, 1",
    "AVRO, 1000000, 1"
  })
  void onlyParquetIsCutToFillTheSlotsAndNoFinerThanItsPages(
      FileFormat format, long rows, int tasks) {
    assertThat(adaptive(32).splits(List.of(file(0, format, 64 * MIB, 1, rows)), UNGROUPED, false))
        .hasSize(tasks);
  }

  @Test
  void chosenSplitSizeCountsWholeFilesAndTheDefaultOnlyTheBytesRead() {
    List<PlannedFile> files = List.of(file(0, 8 * MIB, 0.1), file(1, 8 * MIB, 0.1));
    SplitPolicy chosen = new SplitPolicy(1, 1, 8 * MIB, 0, true, false, true);
    SplitPolicy byDefault = new SplitPolicy(1, 1, 8 * MIB, 0, false, false, true);
    assertThat(names(new SplitPacker(chosen, null).splits(files, UNGROUPED, false)))
        .containsExactly("f0", "f1");
    assertThat(names(new SplitPacker(byDefault, null).splits(files, UNGROUPED, false)))
        .containsExactly("f0 f1");
  }

  @Test
  void withoutPackingEachFileIsASplit() {
    SplitPacker packer =
        new SplitPacker(new SplitPolicy(1, 1, 128 * MIB, 0, false, true, false), null);
    assertThat(names(packer.splits(files(3, 1000), UNGROUPED, false)))
        .containsExactly("f0", "f1", "f2");
  }

  @Test
  void topNStartsEachSlotOnSomeOfTheBestFiles() {
    SplitPacker packer = new SplitPacker(new SplitPolicy(2, 2, MIB, 0, true, false, true), null);
    assertThat(names(packer.splits(files(5, MIB), UNGROUPED, true)))
        .containsExactly("f0 f2 f4", "f1 f3");
  }

  @Test
  void retainingFilesKeepsTheOtherSplitsAsTheyAre() {
    List<PlannedFile> files = files(6, MIB);
    List<Split> splits = adaptive(3).splits(files, UNGROUPED, false);
    assertThat(names(Split.retain(splits, List.of(files.get(1), files.get(4), files.get(5)))))
        .containsExactly("f1", "f4 f5");
  }

  /** The splits of one narrow column, with stock's and Spark's defaults. */
  private static List<Split> narrow(int slots, int maxSlots, int files, long length, long rows) {
    return new SplitPacker(
            new SplitPolicy(slots, slots, 128 * MIB, 128 << 10, false, true, true),
            new StockTasks(128 * MIB, 4 * MIB, 200, 128 * MIB, maxSlots))
        .splits(
            IntStream.range(0, files).mapToObj(i -> file(i, length, 0.001, rows)).toList(),
            UNGROUPED,
            false);
  }

  @ParameterizedTest
  @CsvSource({
    // slots, files, MiB and rows of each, tasks, slices
    "16, 16, 20, 1000, 16, 16",
    "2, 16, 20, 1000, 2, 16",
    "64, 16, 20, 1000, 16, 16",
    "16, 1, 100, 1000, 1, 1",
    "16, 1, 1024, 1000, 8, 8",
    "16, 4, 1, 1000, 1, 4",
    "2, 500, 1, 2000, 2, 500",
    "2, 4, 230, 4000000, 2, 4"
  })
  void narrowColumnGetsStocksTasksUpToTheSlots(
      int slots, int files, long mebibytes, long rows, int tasks, int slices) {
    assertThat(narrow(slots, slots, files, mebibytes * MIB, rows))
        .hasSize(tasks)
        .flatMap(Split::slices)
        .hasSize(slices);
  }

  @Test
  void noTaskHasManyTimesTheRowsOfStocksLargest() {
    assertThat(narrow(2, 2, 400, 100 * MIB, 1_000_000))
        .hasSize(100)
        .allSatisfy(split -> assertThat(split.slices()).hasSize(4));
  }

  @ParameterizedTest
  @CsvSource({"32, 4, 32", "8, 4, 8", "1, 4, 4", "1, 100, 32"})
  void tasksAreAddedToStocksOnlyWhileTheyFit(int fit, int files, int tasks) {
    SplitPacker packer =
        new SplitPacker(
            new SplitPolicy(32, fit, 128 * MIB, 0, false, true, true),
            new StockTasks(128 * MIB, 4 * MIB, 200, 128 * MIB, 32));
    assertThat(packer.splits(files(files, 20 * MIB), UNGROUPED, false)).hasSize(tasks);
  }

  @Test
  void topNOfAWideTableKeepsItsSlots() {
    SplitPacker packer =
        new SplitPacker(new SplitPolicy(32, 1, 128 * MIB, 0, false, true, true), null);
    assertThat(packer.splits(files(100, 100 * MIB), UNGROUPED, true)).hasSize(32);
    assertThat(packer.splits(files(1, 100 * MIB), UNGROUPED, true)).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({
    // columns, page size, executors of 1 GiB and four cores, whether more come, tasks
    "16, 1048576, 1, false, 16",
    "16, 4096, 10, false, 160",
    "16, no number, 1, false, 16",
    "16, 8388608, 1, false, 2",
    "1000, 1048576, 10, false, 10",
    "0, 1048576, 1, false, 256",
    "64, 1048576, 1, true, 2147483647",
    "100, 1048576, 10, true, 2"
  })
  void pagesOfAddedTasksTakeAQuarterOfTheHeap(
      int columns, String pageSize, int executors, boolean grows, int tasks) {
    assertThat(
            new ExecutorMemory(1024 * MIB, 4, executors, grows)
                .tasksThatFit(columns, Map.of("write.parquet.page-size-bytes", pageSize)))
        .isEqualTo(tasks);
  }

  @Test
  void clusterThatGrowsGetsAllOfStocksTasks() {
    SparkConf conf = new SparkConf(false).set("spark.dynamicAllocation.enabled", "true");
    assertThat(SplitPolicy.grows(conf.setMaster("yarn"))).isTrue();
    assertThat(SplitPolicy.grows(conf.setMaster("local[2]"))).isFalse();
    assertThat(narrow(200, Integer.MAX_VALUE, 1000, 100 * MIB, 1000)).hasSize(1000);
  }
}

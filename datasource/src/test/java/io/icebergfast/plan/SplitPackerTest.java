package io.icebergfast.plan;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.io.RemoteFile;
import io.icebergfast.manifest.PartitionLayout;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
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
    return file(number, length, readShare, 32_768);
  }

  private static PlannedFile file(int number, long length, double readShare, long rows) {
    return file(number, FileFormat.PARQUET, length, readShare, rows, 0);
  }

  private static PlannedFile file(
      int number, FileFormat format, long length, double readShare, long rows, int rowGroups) {
    return new PlannedFile(
        new RemoteFile("f" + number, length),
        format,
        rows,
        rowGroups == 0 ? 0 : length / rowGroups + 1,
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

  /** Stock's and Spark's defaults. */
  private static StockTasks stock(int maxSlots) {
    return new StockTasks(128 * MIB, 4 * MIB, 200, 128 * MIB, maxSlots);
  }

  private static SplitPacker forFewRows(SplitPolicy policy) {
    return new SplitPacker(policy, stock(policy.slots()), true);
  }

  private static SplitPacker adaptive(int slots) {
    return forFewRows(new SplitPolicy(slots, slots, 128 * MIB, 0, false, true, true));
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
            new FileSlice(file, 0, 8192),
            new FileSlice(file, 8192, 16_384),
            new FileSlice(file, 16_384, 24_576),
            new FileSlice(file, 24_576, Long.MAX_VALUE));
  }

  @ParameterizedTest
  @CsvSource({
    // format, rows, row groups, slices
    "PARQUET, 120, 1, 1",
    "PARQUET, 120, 0, 1",
    "PARQUET, 120, 3, 3",
    "PARQUET, 2047, 1, 1",
    "PARQUET, 4096, 1, 4",
    "PARQUET, 1000000, 1, 32",
    "ORC, 1000000, 2, 2",
    "AVRO, 1000000, 0, 8",
    "AVRO, -1, 0, 1"
  })
  void onlyParquetIsCutFinerThanByStockAndNoFinerThanItsPages(
      FileFormat format, long rows, int rowGroups, int slices) {
    PlannedFile large = file(99, format, 120 * MIB, 1, rows, rowGroups);
    List<PlannedFile> files = Stream.concat(files(31, 1000).stream(), Stream.of(large)).toList();
    assertThat(adaptive(32).splits(files, UNGROUPED, false))
        .flatMap(Split::slices)
        .filteredOn(slice -> slice.data().equals(large))
        .hasSize(slices);
  }

  @Test
  void splitEndsAfterAFileThatCannotBeCutNearItsEnd() {
    List<PlannedFile> files = List.of(file(0, 60 * MIB, 1, 100), file(1, 40 * MIB, 1, 100));
    assertThat(names(adaptive(2).splits(files, UNGROUPED, false))).containsExactly("f0", "f1");
  }

  @Test
  void slicesHoldEachRowOnce() {
    Random random = new Random(1);
    for (int round = 0; round < 500; round++) {
      List<PlannedFile> files =
          IntStream.range(0, random.nextInt(1, 9))
              .mapToObj(
                  i ->
                      file(
                          i,
                          random.nextBoolean() ? FileFormat.PARQUET : FileFormat.ORC,
                          1L << random.nextInt(10, 30),
                          1,
                          random.nextInt(1 << random.nextInt(22)),
                          random.nextInt(5)))
              .toList();
      Iterator<FileSlice> slices =
          adaptive(random.nextInt(1, 65)).splits(files, UNGROUPED, false).stream()
              .flatMap(split -> split.slices().stream())
              .iterator();
      for (PlannedFile file : files) {
        for (long row = 0; row < Long.MAX_VALUE; ) {
          FileSlice slice = slices.next();
          assertThat(slice).isEqualTo(new FileSlice(file, row, slice.toRow()));
          assertThat(slice.toRow()).isGreaterThan(row);
          row = slice.toRow();
        }
      }
      assertThat(slices).isExhausted();
    }
  }

  @Test
  void chosenSplitSizeCountsWholeFilesAndTheDefaultOnlyTheBytesRead() {
    List<PlannedFile> files = List.of(file(0, 8 * MIB, 0.1), file(1, 8 * MIB, 0.1));
    SplitPolicy chosen = new SplitPolicy(1, 1, 8 * MIB, 0, true, false, true);
    SplitPolicy byDefault = new SplitPolicy(1, 1, 8 * MIB, 0, false, false, true);
    assertThat(names(forFewRows(chosen).splits(files, UNGROUPED, false)))
        .containsExactly("f0", "f1");
    assertThat(names(forFewRows(byDefault).splits(files, UNGROUPED, false)))
        .containsExactly("f0 f1");
  }

  @Test
  void withoutPackingEachFileIsASplit() {
    SplitPacker packer = forFewRows(new SplitPolicy(1, 1, 128 * MIB, 0, false, true, false));
    assertThat(names(packer.splits(files(3, 1000), UNGROUPED, false)))
        .containsExactly("f0", "f1", "f2");
  }

  @Test
  void topNStartsEachSlotOnSomeOfTheBestFiles() {
    SplitPacker packer = forFewRows(new SplitPolicy(2, 2, MIB, 0, true, false, true));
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
            stock(maxSlots),
            false)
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
  @CsvSource({
    // tasks that fit, files, MiB and row groups of each, tasks on 32 slots
    "32, 4, 20, 1, 32",
    "8, 4, 20, 1, 8",
    "1, 4, 20, 1, 4",
    "4, 5, 20, 1, 5",
    "16, 17, 20, 1, 17",
    "1, 33, 120, 1, 32",
    "1, 40, 120, 1, 64",
    "1, 1, 1024, 1, 1",
    "1, 1, 120, 8, 8"
  })
  void tasksAreAddedToStocksOnlyWhileTheyFit(
      int fit, int count, long mebibytes, int rowGroups, int tasks) {
    List<PlannedFile> files =
        IntStream.range(0, count)
            .mapToObj(i -> file(i, FileFormat.PARQUET, mebibytes * MIB, 1, 1_000_000, rowGroups))
            .toList();
    SplitPolicy policy = new SplitPolicy(32, fit, 128 * MIB, 0, false, true, true);
    assertThat(new SplitPacker(policy, stock(32), false).splits(files, UNGROUPED, false))
        .hasSize(tasks);
    assertThat(forFewRows(policy).splits(files, UNGROUPED, true)).hasSize(Math.min(32, tasks));
  }

  @Test
  void chosenSplitSizeCutsNoRowGroupAmongMoreTasksThanFit() {
    SplitPacker packer =
        new SplitPacker(
            new SplitPolicy(32, 1, 16 * MIB, 4 * MIB, true, false, true),
            new StockTasks(16 * MIB, 4 * MIB, 1, 128 * MIB, 32),
            false);
    assertThat(packer.splits(files(4, 100 * MIB), UNGROUPED, false)).hasSize(4);
  }

  @Test
  void clusterThatGrowsGetsAllOfStocksTasks() {
    SparkConf conf = new SparkConf(false).set("spark.dynamicAllocation.enabled", "true");
    assertThat(SplitPolicy.grows(conf.setMaster("yarn"))).isTrue();
    assertThat(SplitPolicy.grows(conf.setMaster("local[2]"))).isFalse();
    assertThat(narrow(200, Integer.MAX_VALUE, 1000, 100 * MIB, 1000)).hasSize(1000);
  }
}

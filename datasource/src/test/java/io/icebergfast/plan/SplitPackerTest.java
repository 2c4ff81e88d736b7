package io.icebergfast.plan;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.io.RemoteFile;
import io.icebergfast.manifest.PartitionLayout;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

class SplitPackerTest {
  private static final long MIB = 1 << 20;
  private static final Types.StructType UNGROUPED = Types.StructType.of();

  private static PlannedFile file(int number, long length, double readShare) {
    return new PlannedFile(
        new RemoteFile("f" + number, length),
        FileFormat.PARQUET,
        1000,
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
    return new SplitPacker(new SplitPolicy(slots, 128 * MIB, 0, false, true, true));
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
            new FileSlice(file, 0, 250),
            new FileSlice(file, 250, 500),
            new FileSlice(file, 500, 750),
            new FileSlice(file, 750, Long.MAX_VALUE));
  }

  @Test
  void chosenSplitSizeCountsWholeFilesAndTheDefaultOnlyTheBytesRead() {
    List<PlannedFile> files = List.of(file(0, 8 * MIB, 0.1), file(1, 8 * MIB, 0.1));
    SplitPolicy chosen = new SplitPolicy(1, 8 * MIB, 0, true, false, true);
    SplitPolicy byDefault = new SplitPolicy(1, 8 * MIB, 0, false, false, true);
    assertThat(names(new SplitPacker(chosen).splits(files, UNGROUPED, false)))
        .containsExactly("f0", "f1");
    assertThat(names(new SplitPacker(byDefault).splits(files, UNGROUPED, false)))
        .containsExactly("f0 f1");
  }

  @Test
  void withoutPackingEachFileIsASplit() {
    SplitPacker packer = new SplitPacker(new SplitPolicy(1, 128 * MIB, 0, false, true, false));
    assertThat(names(packer.splits(files(3, 1000), UNGROUPED, false)))
        .containsExactly("f0", "f1", "f2");
  }

  @Test
  void topNStartsEachSlotOnSomeOfTheBestFiles() {
    SplitPacker packer = new SplitPacker(new SplitPolicy(2, MIB, 0, true, false, true));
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
}

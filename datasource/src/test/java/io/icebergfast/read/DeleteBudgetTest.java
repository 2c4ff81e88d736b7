package io.icebergfast.read;

import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.deletes.SplitDeletes;
import io.icebergfast.io.RemoteFile;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.plan.FileSlice;
import io.icebergfast.plan.PlannedDelete;
import io.icebergfast.pushdown.ScanRequest;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What a task fetches and holds of delete files. */
class DeleteBudgetTest {
  private static final NestedField ID = required(1, "id", Types.LongType.get());
  private static final NestedField PAYLOAD = required(2, "payload", Types.BinaryType.get());
  private static final int ROWS = 1000;
  private static final RemoteFile DATA =
      LocalFiles.write(FileFormat.PARQUET, new Schema(ID), ROWS, row -> List.of((long) row));
  private static final List<Long> ODD =
      LongStream.range(0, ROWS).filter(id -> id % 2 == 1).boxed().toList();

  private final Counters counters = new Counters();

  private static ByteBuffer noise(int seed) {
    byte[] bytes = new byte[8000];
    new Random(seed).nextBytes(bytes);
    return ByteBuffer.wrap(bytes);
  }

  private static PlannedDelete keys(RemoteFile file, int rows, int group) {
    return new PlannedDelete.Equality(
        file,
        FileFormat.fromFileName(file.path()),
        rows,
        1,
        new PlannedDelete.KeyGroup(group, List.of(ID)));
  }

  private static RemoteFile evenRows(FileFormat format) {
    return LocalFiles.write(
        format, new Schema(ID, PAYLOAD), ROWS / 2, row -> List.of(2L * row, noise(row)));
  }

  private static ReadSpec spec(Map<String, String> options) {
    return LocalFiles.spec(List.of(ID), ScanRequest.EMPTY.withColumns(List.of(ID)), options);
  }

  private List<Long> idsWithout(PlannedDelete delete) {
    return LocalFiles.longs(
        LocalFiles.reader(spec(Map.of()), counters, List.of(LocalFiles.slice(DATA, ROWS, delete))));
  }

  @Test
  void onlyTheKeysOfWholeRowsAreFetched() {
    RemoteFile file = evenRows(FileFormat.PARQUET);
    assertThat(idsWithout(keys(file, ROWS / 2, 0))).isEqualTo(ODD);
    assertThat(counters.get(Metric.BYTES_FETCHED)).isBetween(DATA.length() + 1, file.length() / 20);
  }

  @Test
  void theRowsBesideDeletedPositionsAreNotFetched() {
    Schema schema =
        new Schema(
            MetadataColumns.DELETE_FILE_PATH,
            MetadataColumns.DELETE_FILE_POS,
            required(
                MetadataColumns.DELETE_FILE_ROW_FIELD_ID, "row", Types.StructType.of(PAYLOAD)));
    GenericRecord empty = GenericRecord.create(new Schema(PAYLOAD));
    RemoteFile file =
        LocalFiles.write(
            FileFormat.PARQUET,
            schema,
            ROWS / 2,
            row -> List.of(DATA.path(), 2L * row, empty.copy("payload", noise(row))));
    assertThat(idsWithout(new PlannedDelete.Positions(file, FileFormat.PARQUET, ROWS / 2)))
        .isEqualTo(ODD);
    assertThat(counters.get(Metric.BYTES_FETCHED)).isLessThan(file.length() / 20);
  }

  @ParameterizedTest
  @EnumSource(names = {"PARQUET", "ORC", "AVRO"})
  void aLargeFileIsReadWhateverLengthItsManifestRecords(FileFormat format) {
    RemoteFile file = evenRows(format);
    for (long error : new long[] {0, -200_000, 100}) {
      RemoteFile recorded = new RemoteFile(file.path(), file.length() + error);
      assertThat(idsWithout(keys(recorded, ROWS / 2, 0))).isEqualTo(ODD);
    }
  }

  @Test
  void aTaskTakesOverTheLoadOfOneThatStops() {
    List<FileSlice> slices =
        List.of(LocalFiles.slice(DATA, ROWS, keys(evenRows(FileFormat.PARQUET), ROWS / 2, 0)));
    for (int round = 0; round < 10; round++) {
      ReadSpec spec = spec(Map.of());
      ReadContext stopping = Reads.context(spec, counters);
      var unused = new SplitDeletes(stopping, slices).of(slices.get(0));
      ReadContext staying = Reads.context(spec, counters);
      Deletes deletes = new SplitDeletes(staying, slices).of(slices.get(0));
      stopping.close();
      assertThat(LocalFiles.longs(SplitReader.of(staying, slices, slice -> deletes)))
          .isEqualTo(ODD);
    }
  }

  /** One file for each partition, with a table of about 36 kB. */
  private static List<FileSlice> partitions(int count) {
    return IntStream.range(0, count)
        .mapToObj(
            group ->
                LocalFiles.slice(
                    DATA,
                    ROWS,
                    keys(
                        LocalFiles.write(
                            FileFormat.AVRO, new Schema(ID), ROWS, row -> List.of(2L * row)),
                        ROWS,
                        group)))
        .toList();
  }

  @Test
  void deletesAreLoadedAheadOnlyWithinTheBudget() {
    List<FileSlice> slices = partitions(8);
    try (ReadContext context = Reads.context(spec(Map.of("io.read-ahead", "160k")), counters)) {
      List<Deletes> deletes = slices.stream().map(new SplitDeletes(context, slices)::of).toList();
      for (int head = 0; head < slices.size(); head++) {
        // The head's, and the two that fit half the budget. Each is cached once, as a table.
        int started = Math.min(slices.size(), head + 3);
        deletes.subList(0, started).forEach(each -> context.fetcher().await(each.loaded()));
        assertThat(counters.get(Metric.REQUESTS)).isEqualTo(started);
        assertThat(counters.get(Metric.CACHE_MISSES)).isEqualTo(started);
        deletes.get(head).release();
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"10m, 8", "off, 16"})
  void deletesAreKeptForALaterFileOnlyWithinTheBudget(String budget, int requests) {
    List<FileSlice> slices = new ArrayList<>(partitions(8));
    slices.addAll(List.copyOf(slices));
    ReadSpec spec = spec(Map.of("io.read-ahead", budget, "cache.deletes.max-weight", "off"));
    try (ReadContext context = Reads.context(spec, counters)) {
      for (Deletes deletes : slices.stream().map(new SplitDeletes(context, slices)::of).toList()) {
        context.fetcher().await(deletes.loaded());
        deletes.release();
      }
    }
    assertThat(counters.get(Metric.REQUESTS)).isEqualTo(requests);
    assertThat(LocalFiles.longs(LocalFiles.reader(spec, counters, slices)))
        .hasSize(16 * ODD.size());
  }
}

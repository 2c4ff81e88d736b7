package io.icebergfast.scan;

import io.icebergfast.config.Options;
import io.icebergfast.io.RemoteFile;
import io.icebergfast.plan.FileSelection;
import io.icebergfast.plan.FileSlice;
import io.icebergfast.plan.PlannedFile;
import io.icebergfast.plan.SplitPacker;
import io.icebergfast.predicate.Condition;
import io.icebergfast.vector.OrderedValues;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.hadoop.HadoopInputFile;
import org.apache.iceberg.spark.SparkReadConf;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.connector.read.HasPartitionKey;
import org.apache.spark.sql.connector.read.InputPartition;
import org.jspecify.annotations.Nullable;

/** Turns a scan's files into Spark's input partitions, under stock's options for splits. */
final class Splits {
  // Read here, because Iceberg 1.10 does not know it.
  private static final String PARALLELISM =
      "spark.sql.iceberg.read.adaptive-split-size.parallelism";

  /** One task's slices, and the keys that a join has given this run of the scan. */
  record Split(
      List<FileSlice> slices,
      String[] preferredLocations,
      InternalRow partitionKey,
      Condition keys,
      Map<Integer, NestedField> keyColumns)
      implements InputPartition, HasPartitionKey {}

  private Splits() {}

  /** No split mixes two values of the {@code groupingKey}, which may have no fields. */
  static List<Split> of(
      ScanSource source, FileSelection selection, Types.StructType groupingKey, boolean bestFirst) {
    Map<List<@Nullable Object>, List<FileSelection.Selected>> groups = new LinkedHashMap<>();
    for (FileSelection.Selected file : selection.files()) {
      groups.computeIfAbsent(keyOf(file.data(), groupingKey), key -> new ArrayList<>()).add(file);
    }
    SplitPacker packer = packer(source, groups.size());
    boolean local = source.readConf().localityEnabled();
    List<Split> splits = new ArrayList<>();
    groups.forEach(
        (key, files) -> {
          InternalRow row =
              new GenericInternalRow(
                  key.stream()
                      .map(
                          value ->
                              value instanceof ByteBuffer bytes
                                  ? ByteBuffers.toByteArray(bytes)
                                  : value)
                      .toArray());
          List<List<FileSlice>> packed = packer.pack(files);
          (bestFirst ? dealt(packed, packer.slots()) : packed)
              .forEach(
                  slices ->
                      splits.add(
                          new Split(
                              slices,
                              local ? hostsOf(source, slices.get(0)) : new String[0],
                              row,
                              Condition.TRUE,
                              Map.of())));
        });
    return splits;
  }

  /** The same splits with only the selected files, less those that have none left. */
  static List<Split> retain(List<Split> splits, FileSelection selection) {
    Set<String> paths =
        selection.files().stream()
            .map(file -> file.data().file().path())
            .collect(Collectors.toSet());
    return splits.stream()
        .map(
            split ->
                new Split(
                    split.slices.stream()
                        .filter(slice -> paths.contains(slice.data().file().path()))
                        .toList(),
                    split.preferredLocations,
                    split.partitionKey,
                    split.keys,
                    split.keyColumns))
        .filter(split -> !split.slices.isEmpty())
        .toList();
  }

  /** The same splits, whose tasks skip by a join's keys. */
  static List<Split> withKeys(ScanSource source, List<Split> splits, Condition joinKeys) {
    Condition keys = JoinKeys.forTasks(joinKeys, splits.size());
    Map<Integer, NestedField> keyColumns = new HashMap<>();
    keys.leaves()
        .forEach(
            leaf -> keyColumns.computeIfAbsent(leaf.fieldId(), source.table().types()::pathTo));
    return splits.stream()
        .map(
            split ->
                new Split(
                    split.slices, split.preferredLocations, split.partitionKey, keys, keyColumns))
        .toList();
  }

  /**
   * Each task has a threshold of its own, so there is one for each slot, and each starts with some
   * of the best files.
   */
  private static List<List<FileSlice>> dealt(List<List<FileSlice>> splits, int slots) {
    List<List<FileSlice>> tasks = new ArrayList<>();
    for (int i = 0; i < splits.size(); i++) {
      if (i < slots) {
        tasks.add(new ArrayList<>());
      }
      tasks.get(i % slots).addAll(splits.get(i));
    }
    return tasks;
  }

  private static List<@Nullable Object> keyOf(PlannedFile file, Types.StructType groupingKey) {
    List<@Nullable Object> key = new ArrayList<>();
    for (NestedField field : groupingKey.fields()) {
      int index = file.layout().indexOf(own -> own.id() == field.fieldId());
      Object value =
          OrderedValues.toSpark(file.layout().fields().get(index).type(), file.partition()[index]);
      // Arrays are equal only to themselves.
      key.add(value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value);
    }
    return key;
  }

  /**
   * A size that the user chose counts whole files, as in stock. Our own counts the bytes to be
   * read.
   */
  private static SplitPacker packer(ScanSource source, int groups) {
    SparkReadConf conf = source.readConf();
    Map<String, String> properties = source.table().metadata().properties();
    boolean sizeChosen =
        conf.splitSizeOption() != null || properties.containsKey(TableProperties.SPLIT_SIZE);
    boolean costChosen =
        conf.splitOpenFileCostOption() != null
            || properties.containsKey(TableProperties.SPLIT_OPEN_FILE_COST);
    if (conf.splitSize() <= 0 || conf.splitOpenFileCost() < 0) {
      throw new IllegalArgumentException(
          "Cannot plan splits of %,d bytes with an open cost of %,d. Set split-size above zero, and file-open-cost to zero or more."
              .formatted(conf.splitSize(), conf.splitOpenFileCost()));
    }
    String chosenSlots = source.spark().conf().get(PARALLELISM, "").strip();
    if (!chosenSlots.matches("([1-9]\\d{0,8})?")) {
      throw new IllegalArgumentException(
          "Cannot plan splits for '%s' tasks. Set %s to a whole number above zero."
              .formatted(chosenSlots, PARALLELISM));
    }
    int slots = chosenSlots.isEmpty() ? slots(source.spark(), conf) : Integer.parseInt(chosenSlots);
    return new SplitPacker(
        Math.max(1, slots / Math.max(1, groups)),
        conf.splitSize(),
        sizeChosen || costChosen ? conf.splitOpenFileCost() : SplitPacker.OPEN_COST,
        sizeChosen || costChosen,
        conf.splitSizeOption() == null && conf.adaptiveSplitSizeEnabled(),
        source.settings().get(Options.PACK_FILES));
  }

  /**
   * A cluster that grows with its backlog has few slots yet, so there stock's guess is the better
   * one.
   */
  private static int slots(SparkSession spark, SparkReadConf conf) {
    boolean grows =
        !spark.sparkContext().isLocal()
            && spark.sparkContext().conf().getBoolean("spark.dynamicAllocation.enabled", false);
    return grows ? conf.parallelism() : spark.sparkContext().defaultParallelism();
  }

  private static String[] hostsOf(ScanSource source, FileSlice slice) {
    RemoteFile file = slice.data().file();
    return source.table().table().io().newInputFile(file.path(), file.length())
            instanceof HadoopInputFile blocks
        ? blocks.getBlockLocations(slice.fromByte(), slice.byteCount())
        : new String[0];
  }
}

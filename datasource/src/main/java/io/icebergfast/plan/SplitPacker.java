package io.icebergfast.plan;

import io.icebergfast.vector.OrderedValues;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.jspecify.annotations.Nullable;

/**
 * Cuts and packs files, in order, into splits of equal work.
 *
 * @param fewRows whether so few rows will leave the scan that it may have fewer tasks than stock's
 */
public record SplitPacker(SplitPolicy policy, StockTasks stock, boolean fewRows) {

  // Less work than this takes less time than launching its task.
  private static final long MIN_SPLIT = 1 << 20;
  // Writers look at a page's size only every 100 or 1,024 rows, so a page of long rows is huge, and
  // tasks with fewer rows would each hold the same one.
  private static final int MIN_ROWS = 1_024;
  // Spark's operators pay for a row however well it compressed.
  private static final int BYTES_PER_ROW = 2;
  // A task with far more rows than stock's would spill, or straggle, where stock's did not.
  private static final int MAX_TIMES_STOCKS_ROWS = 4;
  // Stock gives a task as few as four tiny files. This many rows are no burden to any task.
  private static final double HARMLESS_ROWS = 1 << 20;

  /**
   * No split mixes two values of the {@code groupingKey}, which may have no fields.
   *
   * @param forTopN whether the files are sorted for a top-N, the best first
   */
  public List<Split> splits(
      List<PlannedFile> files, Types.StructType groupingKey, boolean forTopN) {
    Map<InternalRow, List<PlannedFile>> groups = new LinkedHashMap<>();
    for (PlannedFile file : files) {
      groups.computeIfAbsent(keyOf(file, groupingKey), key -> new ArrayList<>()).add(file);
    }
    int slots = Math.max(1, policy.slots() / Math.max(1, groups.size()));
    List<Split> splits = new ArrayList<>();
    for (var group : groups.entrySet()) {
      List<List<FileSlice>> packed = pack(group.getValue(), slots, groups.size());
      for (List<FileSlice> slices : forTopN ? roundRobin(packed, slots) : packed) {
        splits.add(new Split(slices, group.getKey(), List.of()));
      }
    }
    return splits;
  }

  private static InternalRow keyOf(PlannedFile file, Types.StructType groupingKey) {
    @Nullable Object[] key = new Object[groupingKey.fields().size()];
    for (int i = 0; i < key.length; i++) {
      int id = groupingKey.fields().get(i).fieldId();
      int index = file.layout().indexOf(field -> field.id() == id);
      key[i] =
          OrderedValues.toSpark(file.layout().fields().get(index).type(), file.partition()[index]);
    }
    return new GenericInternalRow(key);
  }

  /**
   * Each task finds its own threshold, so one task for each slot starts on some of the best files.
   */
  private static List<List<FileSlice>> roundRobin(List<List<FileSlice>> splits, int slots) {
    for (int i = slots; i < splits.size(); i++) {
      splits.get(i % slots).addAll(splits.get(i));
    }
    return splits.subList(0, Math.min(slots, splits.size()));
  }

  /**
   * As many as stock would run at once, and enough that none has many times the rows of stock's.
   */
  private double fewestSplits(List<PlannedFile> files, StockTasks.Estimate estimate, int groups) {
    double rows = files.stream().mapToDouble(file -> Math.max(0, file.recordCount())).sum();
    double maxRows = Math.max(HARMLESS_ROWS, MAX_TIMES_STOCKS_ROWS * estimate.largestRows());
    long atOnce = Math.min(estimate.tasks(), stock.maxSlots() / groups);
    return Math.max((double) atOnce, Math.ceil(rows / maxRows));
  }

  /** No more run at once than stock's would, unless the heap has room for them. */
  private double mostSplits(StockTasks.Estimate estimate, int groups) {
    long atOnce = Math.max(estimate.tasks(), policy.tasksThatFit() / groups);
    return atOnce >= stock.maxSlots() / groups ? Double.POSITIVE_INFINITY : (double) atOnce;
  }

  /** The row nearest to this share of a file at which it may be cut. */
  private long cutAt(PlannedFile file, double share) {
    double rows = (double) file.recordCount();
    // Tasks cannot share an ORC stripe, and in Avro each must count the rows before its own.
    double finest = file.format() == FileFormat.PARQUET ? Math.floor(rows / MIN_ROWS) : 1;
    double slices = Math.max(1, Math.max(finest, stock.mostPieces(file)));
    return (long) (rows * (policy.wholeFileBytes() ? share : Math.rint(share * slices) / slices));
  }

  private List<List<FileSlice>> pack(List<PlannedFile> files, int slots, int groups) {
    StockTasks.Estimate estimate = stock.estimate(files);
    double fewest = fewRows ? 1 : fewestSplits(files, estimate, groups);
    double total = files.stream().mapToDouble(this::work).sum();
    double count = Math.max(fewest, Math.ceil(total / policy.targetBytes()));
    if (policy.adaptive()) {
      count =
          Math.max(
              count, Math.min(Math.ceil(count / slots) * slots, Math.floor(total / MIN_SPLIT)));
    }
    count = Math.max(fewest, Math.min(count, mostSplits(estimate, groups)));
    double size = total / Math.max(1, count);
    List<List<FileSlice>> splits = new ArrayList<>();
    boolean startsSplit = true;
    double done = 0;
    double boundary = size;
    for (PlannedFile file : files) {
      double work = work(file);
      long rows = file.recordCount();
      long from = 0;
      // A cut costs a second footer, so a split may run a tenth over or under instead.
      boolean cuttable =
          policy.wholeFileBytes()
              ? file.file().length() > size
              : work - policy.openCost() > MIN_SPLIT || (count == fewest && work > size * 1.1);
      while (boundary < done + work - (cuttable ? size / 10 : work / 2)) {
        long cut =
            cuttable && boundary - done > size / 10 ? cutAt(file, (boundary - done) / work) : 0;
        if (cut > 0 && cut == rows) {
          // The next file starts the split.
          break;
        } else if (cut > from) {
          add(splits, new FileSlice(file, from, cut), startsSplit);
          from = cut;
        }
        startsSplit = true;
        boundary += size;
      }
      add(splits, new FileSlice(file, from, Long.MAX_VALUE), startsSplit);
      startsSplit = !policy.packsFiles();
      done += work;
    }
    return splits;
  }

  private static void add(List<List<FileSlice>> splits, FileSlice slice, boolean startsSplit) {
    if (startsSplit) {
      splits.add(new ArrayList<>());
    }
    splits.get(splits.size() - 1).add(slice);
  }

  private double work(PlannedFile file) {
    long length = file.file().length();
    long openCost = Math.min(policy.openCost(), policy.targetBytes());
    return policy.wholeFileBytes()
        ? (double) Math.max(length, openCost)
        : length * file.readShare()
            + (double) BYTES_PER_ROW * Math.max(0, file.recordCount())
            + openCost;
  }
}

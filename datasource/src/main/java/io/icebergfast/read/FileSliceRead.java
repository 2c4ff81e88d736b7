package io.icebergfast.read;

import io.icebergfast.config.Options;
import io.icebergfast.io.Block;
import io.icebergfast.io.RemoteFile;
import io.icebergfast.metrics.Metric;
import io.icebergfast.parquet.Footer;
import io.icebergfast.parquet.ParquetFile;
import io.icebergfast.parquet.RowGroup;
import io.icebergfast.plan.FileSlice;
import io.icebergfast.pushdown.TopN;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.iceberg.FileFormat;
import org.jspecify.annotations.Nullable;

/** Loads the footer and the deletes of one file slice, and then opens its row groups. */
final class FileSliceRead implements AutoCloseable {
  // Two tasks that share a row group both fetch its dictionaries and the pages at the cut.
  private static final long SHAREABLE_ROW_GROUP = 4 << 20;

  private final ReadContext context;
  private final FileSlice slice;
  private final Deletes deletes;
  private final @Nullable ParquetFile parquet;
  private final List<ReadUnit> parts = new ArrayList<>();
  private final Deque<RowGroup> unopened = new ArrayDeque<>();
  private @Nullable OpenFile open;
  private long fromRow;
  private long toRow;
  private long tailBytes;

  /** Starts the requests for a slice, unless the whole file is given as {@code contents}. */
  FileSliceRead(ReadContext context, FileSlice slice, Deletes deletes, byte @Nullable [] contents) {
    this.context = context;
    this.slice = slice;
    this.deletes = deletes;
    RemoteFile file = slice.data().file();
    var unused = context.fetcher().watch(deletes.loaded());
    if (slice.data().format() != FileFormat.PARQUET) {
      parquet = null;
      parts.add(new OrcAvroRead(context, slice, deletes, contents));
    } else if (contents != null) {
      parquet = new ParquetFile(file, context.fetcher(), context.cache(), contents);
    } else {
      boolean whole =
          slice.byteCount() == file.length() && !context.spec().request().columns().isEmpty();
      parquet =
          new ParquetFile(
              file,
              context.fetcher(),
              context.cache(),
              whole ? context.spec().settings().get(Options.WHOLE_FILE) : 0);
      Block tail = parquet.tail();
      tailBytes = tail == null ? 0 : tail.length();
      context.budget().add(tailBytes);
    }
  }

  FileSlice slice() {
    return slice;
  }

  /** Whether its parts are known. */
  boolean isOpen() {
    if (parquet != null && open == null && parquet.footer().isDone()) {
      Footer footer = context.fetcher().await(parquet.footer());
      open = OpenFile.of(context, slice.data(), parquet, footer, deletes);
      fromRow = cut(footer, slice.fromRow());
      toRow = cut(footer, slice.toRow());
      footer.rowGroups().stream()
          .filter(group -> Math.max(fromRow, group.firstRow()) < Math.min(toRow, group.endRow()))
          .sorted(order(open))
          .forEach(unopened::add);
    }
    return parquet == null || open != null;
  }

  /** Under a top-N the best bound comes first; otherwise the order is the file's. */
  private Comparator<RowGroup> order(OpenFile file) {
    TopN top = context.spec().request().topN();
    if (top == null) {
      return Comparator.comparingLong(RowGroup::firstRow);
    }
    Map<Long, @Nullable Object> ranks = new HashMap<>();
    Function<RowGroup, @Nullable Object> best =
        group ->
            ranks.computeIfAbsent(
                group.firstRow(), row -> new ParquetColumns(context, file, group).bestRank(top));
    return (left, right) -> top.first().compare(best.apply(left), best.apply(right));
  }

  /**
   * Moves a cut to the nearest edge of its row group, unless that group is worth sharing. It
   * depends on the footer alone, so the tasks on both sides agree.
   */
  private static long cut(Footer footer, long row) {
    for (RowGroup group : footer.rowGroups()) {
      if (row > group.firstRow() && row < group.endRow()) {
        long nearest =
            row - group.firstRow() < group.endRow() - row ? group.firstRow() : group.endRow();
        long margin = group.rowCount() / 16;
        if (group.size() < SHAREABLE_ROW_GROUP
            || group.chunks().stream().anyMatch(chunk -> chunk.offsetIndex() == null)
            || Math.abs(row - nearest) <= margin) {
          return nearest;
        }
      }
    }
    return row;
  }

  /** The part at an index among those not yet finished, or null past the last. */
  @Nullable ReadUnit part(int index) {
    if (index == parts.size() && open != null && !unopened.isEmpty()) {
      RowGroup group = unopened.remove();
      int from = (int) Math.max(0, fromRow - group.firstRow());
      int to = (int) Math.min(group.rowCount(), toRow - group.firstRow());
      parts.add(new RowGroupRead(context, open, group, from, to));
    }
    return index < parts.size() ? parts.get(index) : null;
  }

  void finishPart() {
    parts.remove(0).close();
  }

  @Override
  public void close() {
    parts.forEach(ReadUnit::close);
    context.counters().add(Metric.ROW_GROUPS_SKIPPED_BY_LIMIT, unopened.size());
    context.budget().add(-tailBytes);
    deletes.release();
  }
}

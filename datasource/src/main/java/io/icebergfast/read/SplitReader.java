package io.icebergfast.read;

import io.icebergfast.cache.ReadResources;
import io.icebergfast.io.ReadAhead;
import io.icebergfast.io.RemoteFile;
import io.icebergfast.io.UnreadableFileException;
import io.icebergfast.manifest.PartitionLayout;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.plan.FileSlice;
import io.icebergfast.plan.PlannedFile;
import io.icebergfast.plan.TopNThreshold;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.function.Function;
import org.apache.iceberg.FileFormat;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * Reads one task's slices in order, while the slices and row groups behind the current one are
 * opened and fetched. All of that is driven from the task's thread, between batches and whenever it
 * would otherwise wait; the network pool only moves bytes.
 */
public final class SplitReader implements AutoCloseable {
  // Under a LIMIT the first bytes may be enough, so read-ahead starts here and doubles.
  private static final long FIRST_WINDOW = 1 << 20;

  private static final int TOP_N_READ_AHEAD = 3;

  private final ReadContext context;
  private final Deque<FileSlice> unopened;
  private final Function<FileSlice, FileSliceRead> opener;
  private final List<FileSliceRead> slices = new ArrayList<>();
  private final int widest;
  private boolean closed;
  private int width;
  private long windowCap;

  private SplitReader(
      ReadContext context, List<FileSlice> slices, Function<FileSlice, FileSliceRead> opener) {
    this.context = context;
    this.unopened = new ArrayDeque<>(slices);
    this.opener = opener;
    // Twice the requests in flight, because each slice spends half its time between two of them.
    this.widest = context.budget().window() == 0 ? 1 : 2 * context.fetcher().concurrency();
    this.width = context.hasLimit() || context.topN() != null ? 1 : widest;
    this.windowCap = context.hasLimit() ? FIRST_WINDOW : Long.MAX_VALUE;
  }

  /** A reader that takes over the context. It asks for each slice's deletes once, in order. */
  public static SplitReader of(
      ReadContext context, List<FileSlice> slices, Function<FileSlice, Deletes> deletes) {
    return new SplitReader(
        context, slices, slice -> new FileSliceRead(context, slice, deletes.apply(slice), null));
  }

  /** A reader of a file that is in memory, which never waits. */
  public static SplitReader ofContents(
      ReadResources resources, ReadSpec spec, RemoteFile file, FileFormat format, byte[] contents) {
    ReadContext context = new ReadContext(resources, spec, new Counters());
    return new SplitReader(
        context,
        whole(spec, new RemoteFile(file.path(), contents.length), format, -1),
        slice -> new FileSliceRead(context, slice, Deletes.NONE, contents));
  }

  /** A reader of one file that has no partition and no deletes. It takes over the context. */
  public static SplitReader ofFile(
      ReadContext context, RemoteFile file, FileFormat format, long recordCount) {
    return of(context, whole(context.spec(), file, format, recordCount), slice -> Deletes.NONE);
  }

  private static List<FileSlice> whole(
      ReadSpec spec, RemoteFile file, FileFormat format, long recordCount) {
    return List.of(
        FileSlice.whole(
            new PlannedFile(
                file,
                format,
                recordCount,
                0,
                0,
                -1,
                new PartitionLayout(0, List.of()),
                new Object[0],
                spec.filter().isTrue(),
                false,
                List.of(),
                null,
                1)));
  }

  /** The slice that the last batch came from. */
  public FileSlice slice() {
    return slices.get(0).slice();
  }

  /** The next batch, valid until the next call, or null at the end. It is never empty. */
  public @Nullable ColumnarBatch next() {
    while (context.rowsWanted() > 0 && (!slices.isEmpty() || hasUnopened())) {
      context.fetcher().checkNotCancelled();
      if (!advance()) {
        context.fetcher().hurry(slice().data().file());
        context.fetcher().awaitArrival();
        continue;
      }
      FileSliceRead slice = slices.get(0);
      ColumnarBatch batch = read(slice);
      windowCap = Math.max(windowCap, windowCap + windowCap / 4);
      if (batch != null && batch.numRows() > 0) {
        context.countReturned(batch.numRows());
        return batch;
      }
    }
    return null;
  }

  /** Drops the next slices while they cannot beat the top-N threshold, and says if any is left. */
  private boolean hasUnopened() {
    TopNThreshold topN = context.topN();
    while (topN != null && !unopened.isEmpty() && !topN.admits(unopened.element().data().best())) {
      context.counters().add(Metric.FILES_LEFT_UNOPENED, unopened.remove().fromRow() == 0 ? 1 : 0);
    }
    return !unopened.isEmpty();
  }

  private @Nullable ColumnarBatch read(FileSliceRead slice) {
    try {
      ReadUnit part = slice.part(0);
      ColumnarBatch batch = part == null ? null : part.next();
      if (part == null) {
        slices.remove(0).close();
      } else if (batch == null) {
        slice.finishPart();
        width = Math.min(widest, 2 * width);
      }
      return batch;
    } catch (RuntimeException e) {
      throw failure(slice, e);
    }
  }

  /** Moves every open part as far as it can go, and returns whether the first can be read. */
  private boolean advance() {
    ReadAhead budget = context.budget();
    long window = Math.min(windowCap, budget.window());
    boolean ready = false;
    long heldByHead = 0;
    int active = 0;
    for (int index = 0; active < width; index++) {
      if (index == slices.size()) {
        if (!hasUnopened() || (index > 0 && budget.held() - heldByHead >= window)) {
          break;
        }
        slices.add(opener.apply(unopened.remove()));
      }
      FileSliceRead slice = slices.get(index);
      try {
        if (!slice.isOpen()) {
          active++;
          continue;
        }
        if (index == 0 && slice.part(0) == null) {
          return true;
        }
        ReadUnit part;
        for (int number = 0;
            active < width && (part = slice.part(number)) != null;
            number++, active++) {
          if (index == 0 && number == 0) {
            ready = part.advance(window, ReadUnit.Turn.HEAD);
            heldByHead = part.held();
            widenUnderThreshold();
          } else {
            part.advance(
                window - (budget.held() - heldByHead - part.held()),
                ready ? ReadUnit.Turn.BACKGROUND : ReadUnit.Turn.IDLE);
          }
        }
      } catch (RuntimeException e) {
        throw failure(slice, e);
      }
    }
    return ready;
  }

  /** Row groups that can beat a top-N's threshold are fetched while the first one is still read. */
  private void widenUnderThreshold() {
    TopNThreshold topN = context.topN();
    if (topN != null && !topN.condition().isTrue()) {
      width = Math.max(width, Math.min(widest, TOP_N_READ_AHEAD));
    }
  }

  private RuntimeException failure(FileSliceRead slice, RuntimeException cause) {
    return UnreadableFileException.whileDecoding(
        context.spec().table(), slice.slice().data().file().path(), cause);
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      try (context) {
        // Last first, or closing one would start to load the deletes of the next.
        Collections.reverse(slices);
        slices.forEach(FileSliceRead::close);
      }
    }
  }
}

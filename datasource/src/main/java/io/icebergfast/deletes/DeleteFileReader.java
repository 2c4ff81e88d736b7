package io.icebergfast.deletes;

import io.icebergfast.config.Options;
import io.icebergfast.io.Fetcher;
import io.icebergfast.io.RemoteFile;
import io.icebergfast.io.UnreadableFileException;
import io.icebergfast.manifest.AvroFile;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.plan.PlannedDelete;
import io.icebergfast.read.ReadContext;
import io.icebergfast.read.ReadSpec;
import io.icebergfast.read.SplitReader;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * Reads some columns of a task's delete files, a bounded number of bytes at a time. A small file
 * comes in one request. A large one may hold whole rows, so it is read as a data file is. That
 * waits for storage and for the decoding pool, so it runs on the pool that has no limit.
 */
final class DeleteFileReader {
  // Each of these readers takes a share of the JVM's read-ahead budget, as a task does.
  private static final int LARGE_PARQUET_FILES_AT_ONCE = 8;
  private static final List<Metric> TRAFFIC =
      List.of(
          Metric.REQUESTS, Metric.BYTES_FETCHED, Metric.RETRIES, Metric.THROTTLED, Metric.HEDGES);

  /** The batches of one file. */
  interface Batches {
    void forEach(Consumer<ColumnarBatch> action);
  }

  private final ReadContext context;
  private final long budget;
  private final LoadQueue queue;
  private final Executor waiting;

  DeleteFileReader(ReadContext context) {
    this.context = context;
    this.budget = context.budget().window();
    this.waiting = context.spec().storage().user().on(context.resources().pools().waiting());
    this.queue = new LoadQueue(budget, context.fetcher().decoders());
  }

  long budget() {
    return budget;
  }

  /** The decoder may be called a second time, if the first fails. */
  <T> CompletableFuture<T> read(
      PlannedDelete.OfRows delete, List<NestedField> columns, Function<Batches, T> decoder) {
    ReadSpec spec = context.spec().ofColumns(columns);
    long length = delete.file().length();
    if (length <= spec.settings().get(Options.WHOLE_FILE)) {
      return queue.submit(length, () -> readWhole(delete, spec, decoder));
    }
    return queue.submit(
        delete.format() == FileFormat.PARQUET ? budget / LARGE_PARQUET_FILES_AT_ONCE + 1 : length,
        () -> startInParts(delete, spec, decoder));
  }

  private <T> CompletableFuture<T> readWhole(
      PlannedDelete.OfRows delete, ReadSpec spec, Function<Batches, T> decoder) {
    Fetcher fetcher = context.fetcher();
    RemoteFile file = delete.file();
    return fetcher.decode(
        file.path(),
        fetcher.fetchAll(file.path()),
        bytes -> {
          if (delete.format() == FileFormat.AVRO) {
            AvroFile.checkWhole(bytes, file.length(), fetcher.limits());
          }
          return decode(
              SplitReader.ofContents(context.resources(), spec, file, delete.format(), bytes),
              decoder);
        });
  }

  private <T> CompletableFuture<T> startInParts(
      PlannedDelete.OfRows delete, ReadSpec spec, Function<Batches, T> decoder) {
    CompletableFuture<T> result = new CompletableFuture<>();
    FutureTask<Boolean> work =
        new FutureTask<>(
            () -> {
              try {
                return result.complete(readInParts(delete, spec, decoder));
              } catch (RuntimeException e) {
                return result.completeExceptionally(
                    UnreadableFileException.whileDecoding(spec.table(), delete.file().path(), e));
              } catch (Error e) {
                return result.completeExceptionally(e);
              }
            });
    // A weak reference, or the task would keep every result until it ends.
    WeakReference<CompletableFuture<T>> pending = new WeakReference<>(result);
    context.onClose(
        () -> {
          // First, so that a task which shares this load sees a cancellation and starts its own.
          Optional.ofNullable(pending.get()).ifPresent(load -> load.cancel(false));
          work.cancel(true);
        });
    waiting.execute(work);
    return result;
  }

  private <T> T readInParts(
      PlannedDelete.OfRows delete, ReadSpec spec, Function<Batches, T> decoder) {
    try {
      return readInParts(delete, delete.file(), spec, decoder);
    } catch (UnreadableFileException e) {
      // Tools that rewrite the paths in a delete file have left its old length in the manifest.
      String path = delete.file().path();
      long length =
          e.reason() == UnreadableFileException.Reason.CORRUPT
              ? context.fetcher().io().newInputFile(path).getLength()
              : delete.file().length();
      if (length == delete.file().length()) {
        throw e;
      }
      return readInParts(delete, new RemoteFile(path, length), spec, decoder);
    }
  }

  private <T> T readInParts(
      PlannedDelete.OfRows delete, RemoteFile file, ReadSpec spec, Function<Batches, T> decoder) {
    Counters counters = new Counters();
    try {
      ReadContext own = new ReadContext(context.resources(), spec, counters);
      return decode(SplitReader.ofFile(own, file, delete.format(), delete.recordCount()), decoder);
    } finally {
      TRAFFIC.forEach(metric -> context.counters().add(metric, counters.get(metric)));
    }
  }

  private static <T> T decode(SplitReader reader, Function<Batches, T> decoder) {
    try (reader) {
      return decoder.apply(
          action -> {
            for (ColumnarBatch batch = reader.next(); batch != null; batch = reader.next()) {
              action.accept(batch);
            }
          });
    }
  }
}

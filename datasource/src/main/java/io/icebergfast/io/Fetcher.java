package io.icebergfast.io;

import io.icebergfast.config.Limits;
import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import io.icebergfast.io.UnreadableFileException.Reason;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Locale;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.iceberg.hadoop.HadoopInputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.spark.TaskContext;

/**
 * The requests of one task, or of one scan's planning. They start in order on the network pool, and
 * one that somebody waits for goes first. Every failure completes the future of its request;
 * closing cancels the rest.
 */
public final class Fetcher implements AutoCloseable {
  // How often a thread that waits looks for stragglers, and for a cancelled query.
  private static final long PATROL_MILLIS = 20;
  private static final long LONG_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  /** Makes a value of fetched bytes. */
  public interface Decoder<T> {
    T decode(byte[] bytes) throws IOException;
  }

  private final String table;
  private final StorageClient storage;
  private final int concurrency;
  private final Limits limits;
  private final Counters counters;
  private final Metric.Side side;
  private final Semaphore arrivals = new Semaphore(0);
  private final RequestScheduler scheduler;
  private final Executor decoders;

  public Fetcher(
      StorageClients clients,
      String table,
      SerializedFileIO fileIO,
      Settings settings,
      Counters counters,
      Metric.Side side) {
    this.table = table;
    this.concurrency = settings.get(Options.IO_CONCURRENCY);
    this.limits = Limits.of(settings);
    this.counters = counters;
    this.side = side;
    HadoopUser user = fileIO.user();
    this.storage = clients.acquire(fileIO, user);
    this.decoders = user.on(clients.pools.decoding());
    this.scheduler =
        new RequestScheduler(
            clients,
            storage,
            user.on(clients.pools.waiting()),
            settings,
            counters,
            side,
            this::explain);
  }

  public String table() {
    return table;
  }

  public int concurrency() {
    return concurrency;
  }

  /** Whether each request for this file is dear, so that large ones are better than quick ones. */
  public boolean wantsFewRequests(RemoteFile file) {
    return storage.wantsFewRequests(file.path());
  }

  public Limits limits() {
    return limits;
  }

  /** Where to decode what has been fetched. */
  public Executor decoders() {
    return decoders;
  }

  public Counters counters() {
    return counters;
  }

  /** Valid until this is closed. It does not retry: read through {@link FetchedFile}. */
  public FileIO io() {
    return storage.io();
  }

  public Block fetch(RemoteFile file, long offset, int length) {
    if (offset < 0 || length <= 0 || length > file.length() - offset) {
      throw new CorruptFileException(
          "%,d bytes at offset %,d lie outside its %,d bytes"
              .formatted(length, offset, file.length()));
    }
    return new Block(offset, length, watch(scheduler.submit(file, offset, length)));
  }

  /** Reads a file to its real end, whatever length was recorded for it. */
  public CompletableFuture<byte[]> fetchAll(String path) {
    return fetchRest(new RemoteFile(path, -1), 0);
  }

  /** Reads one byte of a file, which shows that these credentials may. */
  public CompletableFuture<byte[]> touch(String path) {
    return watch(scheduler.submit(new RemoteFile(path, -1), 0, 1));
  }

  CompletableFuture<byte[]> fetchRest(RemoteFile file, long offset) {
    return watch(scheduler.submit(file, offset, Transfer.TO_END));
  }

  /** Decodes bytes off the network pool once they arrive. A failure to do so names the file. */
  public <T> CompletableFuture<T> decode(
      String path, CompletableFuture<byte[]> bytes, Decoder<T> decoder) {
    return bytes.thenApplyAsync(
        contents -> {
          try {
            return decoder.decode(contents);
          } catch (IOException | RuntimeException e) {
            throw UnreadableFileException.whileDecoding(table, path, e);
          }
        },
        decoders);
  }

  /** Says why a file could not be read, after a look at whether it is there and how long it is. */
  public UnreadableFileException explain(RemoteFile file, Exception failure) {
    FailureKind kind = FailureKind.of(failure);
    String path = file.path();
    if (kind == FailureKind.DENIED) {
      String cause = "storage refused the request (" + failure + ")";
      return new UnreadableFileException(Reason.REFUSED, table, path, cause, failure);
    }
    // StorageClient that does not answer would not answer this either.
    boolean looks = kind == FailureKind.PERMANENT || failure instanceof EOFException;
    try {
      InputFile actual = storage.io().newInputFile(path);
      Throwable notFound = ExceptionUtils.throwableOfType(failure, FileNotFoundException.class);
      if (notFound != null && actual instanceof HadoopInputFile && actual.exists()) {
        // So Java reports a local file that it may not open.
        return new UnreadableFileException(
            Reason.REFUSED, table, path, notFound.toString(), failure);
      } else if (kind == FailureKind.MISSING || (looks && !actual.exists())) {
        return new UnreadableFileException(
            Reason.MISSING, table, path, "the file does not exist", failure);
      }
      if (looks && file.length() >= 0 && actual.getLength() != file.length()) {
        String cause =
            String.format(
                Locale.ROOT,
                "the file has %,d bytes but its manifest says %,d",
                actual.getLength(),
                file.length());
        String wayOut =
            "It was overwritten or cut short after the commit. " + Reason.CORRUPT.wayOut;
        return new UnreadableFileException(Reason.CORRUPT, table, path, cause, wayOut, failure);
      }
    } catch (RuntimeException e) {
      failure.addSuppressed(e);
    }
    if (failure instanceof ChecksumException) {
      return new UnreadableFileException(
          Reason.CORRUPT, table, path, "it is damaged (" + failure + ")", failure);
    }
    return failure instanceof CorruptFileException
        ? new UnreadableFileException(
            Reason.CORRUPT, table, path, String.valueOf(failure.getMessage()), failure)
        : new UnreadableFileException(Reason.UNREACHABLE, table, path, failure.toString(), failure);
  }

  /** Waits for a result, and rethrows its failure on this thread. */
  public <T> T await(CompletableFuture<T> result) {
    boolean waits = !result.isDone();
    long start = waits ? System.nanoTime() : 0;
    try {
      if (waits) {
        scheduler.promote(result);
      }
      while (true) {
        try {
          return result.get(PATROL_MILLIS, TimeUnit.MILLISECONDS);
        } catch (TimeoutException stillWaiting) {
          patrol(start);
        }
      }
    } catch (InterruptedException e) {
      throw interrupted();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
    } finally {
      if (waits) {
        countWait(start);
      }
    }
  }

  /** Makes {@link #awaitArrival} return when this work ends. */
  public <T> CompletableFuture<T> watch(CompletableFuture<T> result) {
    var unused = result.whenComplete((value, failure) -> arrivals.release());
    return result;
  }

  /** Puts a file's requests ahead of those that only read ahead. */
  public void hurry(RemoteFile file) {
    scheduler.promote(file);
  }

  /** Waits until something has arrived since the last call. */
  public void awaitArrival() {
    long start = System.nanoTime();
    try {
      do {
        patrol(start);
      } while (!arrivals.tryAcquire(PATROL_MILLIS, TimeUnit.MILLISECONDS));
      arrivals.drainPermits();
    } catch (InterruptedException e) {
      throw interrupted();
    } finally {
      countWait(start);
    }
  }

  /** Throws if this thread's task, or on the driver its job group, has been cancelled. */
  public void checkNotCancelled() {
    // Spark interrupts the thread of a cancelled task only where the job asked for that.
    TaskContext task = TaskContext.get();
    if (Thread.currentThread().isInterrupted()
        || (task != null ? task.isInterrupted() : JobGroups.isCurrentCancelled())) {
      throw new CancellationException("The read of " + table + " was cancelled");
    }
  }

  private void patrol(long waitingSince) {
    checkNotCancelled();
    if (System.nanoTime() - waitingSince > LONG_WAIT_NANOS) {
      scheduler.patrolAll();
    } else {
      scheduler.patrol();
    }
  }

  private void countWait(long start) {
    counters.add(
        side.pick(Metric.METADATA_WAIT_TIME, Metric.NETWORK_WAIT_TIME), System.nanoTime() - start);
  }

  private CancellationException interrupted() {
    Thread.currentThread().interrupt();
    return new CancellationException("The read of " + table + " was interrupted");
  }

  @Override
  public void close() {
    scheduler.close();
  }
}

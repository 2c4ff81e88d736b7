package io.icebergfast.io;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.RemovalListener;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Our copy of a {@code FileIO}. It is shared between queries, and closed once it is evicted and
 * unused.
 */
final class StorageClient {
  private static final Cache<String, StorageClient> OPEN =
      Caffeine.newBuilder()
          .maximumSize(64)
          .expireAfterAccess(Duration.ofMinutes(10))
          .executor(Runnable::run)
          .removalListener(
              (RemovalListener<String, StorageClient>)
                  (id, storage, cause) -> requireNonNull(storage).release())
          .build();

  private static final Pattern S3_PATH = Pattern.compile("s3[an]?:");
  // A file that stays forbidden must not cost the catalog a call for each request.
  private static final long LEAST_RENEWAL_GAP = Duration.ofSeconds(10).toNanos();

  private final SerializedFileIO fileIO;
  private final int stockRetries;
  private final LatencyEstimator latency = new LatencyEstimator();
  // The cache holds the first reference.
  private final AtomicInteger references = new AtomicInteger(1);
  private volatile FileIO io;
  private @Nullable FileIO renewed;
  private @Nullable FileIO replaced;
  private long renewedAt;

  private StorageClient(SerializedFileIO fileIO) {
    FileIO copy = fileIO.deserialize();
    this.fileIO = fileIO;
    this.stockRetries =
        SerializedFileIO.isS3Kind(copy)
            ? NumberUtils.toInt(copy.properties().get(SerializedFileIO.RETRIES), -1)
            : -1;
    this.io = fileIO.configure(copy, false);
  }

  static StorageClient acquire(SerializedFileIO fileIO, HadoopUser user) {
    while (true) {
      StorageClient storage =
          OPEN.get(
              fileIO.id() + "/" + user.id(), unused -> user.call(() -> new StorageClient(fileIO)));
      if (storage.references.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0) {
        return storage;
      }
    }
  }

  static void evictAll() {
    OPEN.invalidateAll();
  }

  void release() {
    if (references.decrementAndGet() == 0) {
      close();
    }
  }

  FileIO io() {
    return io;
  }

  LatencyEstimator latency() {
    return latency;
  }

  /** Whether the client's own retries are off for this file. */
  boolean leavesRetriesToUs(String path) {
    return SerializedFileIO.isS3Kind(io) && S3_PATH.matcher(path).lookingAt();
  }

  /** The retries that the catalog's options ask of stock, or -1. */
  int stockRetries() {
    return stockRetries;
  }

  /**
   * The copy for the retry of a refused request, which asks for new credentials. That may fail, so
   * other requests do not use it until it has {@link #worked}.
   */
  @SuppressWarnings("ReferenceEquality")
  synchronized FileIO afterRefusalOf(FileIO refused) {
    if (refused != io) {
      return io;
    } else if (renewed == null || System.nanoTime() - renewedAt > LEAST_RENEWAL_GAP) {
      close(renewed);
      renewed = fileIO.configure(fileIO.deserialize(), true);
      renewedAt = System.nanoTime();
    }
    return renewed;
  }

  @SuppressWarnings("ReferenceEquality")
  synchronized void worked(FileIO copy) {
    if (copy == renewed) {
      close(replaced);
      // It may still have requests under way.
      replaced = io;
      io = copy;
      renewed = null;
    }
  }

  private synchronized void close() {
    Stream.of(io, renewed, replaced).forEach(StorageClient::close);
  }

  private static void close(@Nullable FileIO copy) {
    if (copy != null) {
      copy.close();
    }
  }
}

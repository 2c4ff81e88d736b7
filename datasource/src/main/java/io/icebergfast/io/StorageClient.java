package io.icebergfast.io;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/** Our reference-counted copy of a {@code FileIO}, shared between queries. */
final class StorageClient {

  private static final Pattern S3_PATH = Pattern.compile("s3[an]?:");
  // A file that stays forbidden must not cost the catalog a call for each request.
  private static final long LEAST_RENEWAL_GAP = Duration.ofSeconds(10).toNanos();

  private static final int MOST_RETIRED = 4;

  private final SerializedFileIO fileIO;
  private final int stockRetries;
  private final LatencyEstimator latency = new LatencyEstimator();
  // The cache holds the first reference.
  private final AtomicInteger references = new AtomicInteger(1);
  private volatile FileIO io;
  private @Nullable FileIO renewed;
  private final Deque<FileIO> retired = new ArrayDeque<>();
  private long renewedAt;

  StorageClient(SerializedFileIO fileIO) {
    FileIO copy = fileIO.deserialize();
    this.fileIO = fileIO;
    this.stockRetries =
        SerializedFileIO.isS3Kind(copy)
            ? NumberUtils.toInt(copy.properties().get(SerializedFileIO.RETRIES), -1)
            : -1;
    this.io = fileIO.configure(copy, false);
  }

  /** Takes a reference, unless the client has been closed. */
  boolean retain() {
    return references.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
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
      retire(renewed);
      renewed = fileIO.configure(fileIO.deserialize(), true);
      renewedAt = System.nanoTime();
    }
    return renewed;
  }

  @SuppressWarnings("ReferenceEquality")
  synchronized void worked(FileIO copy) {
    if (copy == renewed) {
      retire(io);
      io = copy;
      renewed = null;
    }
  }

  /** A copy may still have requests under way, so it is closed only after several more. */
  private void retire(@Nullable FileIO copy) {
    Stream.ofNullable(copy).forEach(retired::add);
    if (retired.size() > MOST_RETIRED) {
      retired.remove().close();
    }
  }

  private synchronized void close() {
    retire(renewed);
    retired.forEach(FileIO::close);
    io.close();
  }
}

package io.icebergfast.io;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/** Our reference-counted copy of a {@code FileIO}, shared between queries. */
final class StorageClient {

  private static final long THROTTLING_MEMORY = Duration.ofSeconds(30).toNanos();
  // A file that stays forbidden must not cost the catalog a call for each request.
  private static final long LEAST_RENEWAL_GAP = Duration.ofSeconds(10).toNanos();

  private static final int MOST_RETIRED = 4;

  private final SerializedFileIO fileIO;
  private final StorageProfile profile;

  private volatile long throttledAt = System.nanoTime() - THROTTLING_MEMORY;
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
    this.profile = StorageProfile.of(copy);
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

  StorageProfile profile() {
    return profile;
  }

  void noteThrottling() {
    throttledAt = System.nanoTime();
  }

  boolean wasThrottledLately() {
    return System.nanoTime() - throttledAt < THROTTLING_MEMORY;
  }

  /** Small requests pay only on S3, where we have measured them, and while it takes them freely. */
  boolean wantsFewRequests(String path) {
    return !profile.usesS3(path) || profile.callsCatalog() || wasThrottledLately();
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

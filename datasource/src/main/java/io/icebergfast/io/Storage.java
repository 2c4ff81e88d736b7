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
final class Storage {
  private static final Cache<String, Storage> OPEN =
      Caffeine.newBuilder()
          .maximumSize(64)
          .expireAfterAccess(Duration.ofMinutes(10))
          .executor(Runnable::run)
          .removalListener(
              (RemovalListener<String, Storage>)
                  (id, storage, cause) -> requireNonNull(storage).release())
          .build();

  private static final Pattern S3_PATH = Pattern.compile("s3[an]?:");
  // A file that stays forbidden must not cost the catalog a call for each request.
  private static final long LEAST_RENEWAL_GAP = Duration.ofSeconds(10).toNanos();

  private final StorageRecipe recipe;
  private final int stockRetries;
  private final Latency latency = new Latency();
  // The cache holds the first reference.
  private final AtomicInteger references = new AtomicInteger(1);
  private volatile FileIO io;
  private @Nullable FileIO renewed;
  private @Nullable FileIO replaced;
  private long renewedAt;

  private Storage(StorageRecipe recipe) {
    FileIO copy = recipe.deserialize();
    this.recipe = recipe;
    this.stockRetries =
        StorageRecipe.isS3Kind(copy)
            ? NumberUtils.toInt(copy.properties().get(StorageRecipe.RETRIES), -1)
            : -1;
    this.io = recipe.configure(copy, false);
  }

  static Storage acquire(StorageRecipe recipe, HadoopUser user) {
    while (true) {
      Storage storage =
          OPEN.get(recipe.id() + "/" + user.id(), unused -> user.call(() -> new Storage(recipe)));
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

  Latency latency() {
    return latency;
  }

  /** Whether the client's own retries are off for this file. */
  boolean leavesRetriesToUs(String path) {
    return StorageRecipe.isS3Kind(io) && S3_PATH.matcher(path).lookingAt();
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
      renewed = recipe.configure(recipe.deserialize(), true);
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
    Stream.of(io, renewed, replaced).forEach(Storage::close);
  }

  private static void close(@Nullable FileIO copy) {
    if (copy != null) {
      copy.close();
    }
  }
}

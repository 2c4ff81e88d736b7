package io.icebergfast.cache;

import io.icebergfast.config.Warnings;
import io.icebergfast.io.Slice;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Decoded metadata in a folder that several drivers of one user may share. Entries appear by an
 * atomic rename and never change, so there are no locks. Whatever goes wrong is a miss.
 */
public final class DiskCache {

  // The query that loaded the values is still running, and has better use for the cores.
  private static final Duration WRITE_DELAY = Duration.ofSeconds(1);
  private static final long MOST_PENDING = Runtime.getRuntime().maxMemory() / 20;

  private record Pending(String key, long weight, Supplier<Slice> entry) {}

  private final DiskFolder folder;
  private final boolean usable;
  private final Queue<Pending> pending = new ConcurrentLinkedQueue<>();
  private final AtomicLong pendingWeight = new AtomicLong();
  private final AtomicBoolean scheduled = new AtomicBoolean();

  private final AtomicBoolean warned = new AtomicBoolean();
  private final long limit;
  private final Executor writer;

  DiskCache(DiskFolder folder, long limit, Executor writer) {
    this.writer = writer;
    this.folder = folder;
    this.limit = limit;
    this.usable = attempt(folder::makePrivate);
  }

  boolean isUsable() {
    return usable;
  }

  void clear() {
    flush();
    var unused = usable && attempt(() -> folder.trimTo(0));
  }

  boolean mayHave(String key) {
    return Files.exists(folder.fileOf(key));
  }

  public <T> @Nullable T read(String key, DiskCodec<T> codec) {
    Path file = folder.fileOf(key);
    T value = null;
    try {
      value =
          Files.size(file) > Math.min(limit, 1 << 30)
              ? null
              : DiskEntry.decode(Slice.of(Files.readAllBytes(file)), key, codec);
      if (value == null) {
        Files.delete(file);
      } else {
        Files.setLastModifiedTime(file, FileTime.from(Instant.now()));
      }
    } catch (IOException absentOrEvicted) {
      // Another driver may trim the folder at any moment.
    }
    return value;
  }

  /** Queues a value, unless there is none or the queue already holds too much of the heap. */
  public <T extends Weighted> void writeLater(String key, @Nullable T value, DiskCodec<T> codec) {
    if (value == null
        || value.weight() > limit
        || pendingWeight.get() + value.weight() > MOST_PENDING) {
      return;
    }
    pendingWeight.addAndGet(value.weight());
    pending.add(new Pending(key, value.weight(), () -> DiskEntry.encode(key, value, codec)));
    if (!scheduled.getAndSet(true)) {
      writer.execute(
          () -> {
            long seen = 0;
            for (int quiet = 0; quiet < 10 && seen < MOST_PENDING / 2; seen = pendingWeight.get()) {
              LockSupport.parkNanos(WRITE_DELAY.toNanos() / 10);
              quiet = pendingWeight.get() == seen ? quiet + 1 : 0;
            }
            scheduled.set(false);
            flush();
          });
    }
  }

  synchronized void flush() {
    long written = 0;
    while (!pending.isEmpty()) {
      Pending next = pending.remove();
      pendingWeight.addAndGet(-next.weight);
      written += attempt(() -> folder.write(next.key, next.entry.get())) ? next.weight + 1 : 0;
      if (written > 0 && (pending.isEmpty() || written > limit / 8)) {
        written = 0;
        var unused = attempt(() -> folder.trimTo(limit));
      }
    }
  }

  /** The folder, with its entries and bytes as of now. */
  public record Stats(Path folder, long entries, long bytes, long limit) {}

  public Stats stats() {
    List<DiskFolder.Listed> files = new ArrayList<>();
    var unused = attempt(() -> files.addAll(folder.list()));
    return new Stats(
        folder.path(),
        files.size(),
        files.stream().mapToLong(DiskFolder.Listed::size).sum(),
        limit);
  }

  private interface Step {
    void run() throws IOException;
  }

  private boolean attempt(Step step) {
    try {
      step.run();
      return true;
    } catch (IOException | RuntimeException e) {
      if (!warned.getAndSet(true)) {
        Warnings.once(
            "Cannot keep metadata in %s: %s. Queries go on without it. Set spark.icebergfast.cache.disk.dir to another folder, or cache.disk.enabled to false."
                .formatted(folder.path(), e));
      }
      return false;
    }
  }
}

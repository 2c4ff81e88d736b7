package io.icebergfast.io;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Thread pools. Their threads are daemons, and end when they have been idle for a moment. */
public final class Pools {
  private static final Duration IDLE = Duration.ofSeconds(10);

  private final AtomicInteger threads = new AtomicInteger();
  private final Executor waiting =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          IDLE.toMillis(),
          TimeUnit.MILLISECONDS,
          new SynchronousQueue<>(),
          daemons("network"));
  private final Executor decoding =
      bounded("decoder", Runtime.getRuntime().availableProcessors(), IDLE);

  /** Waits for storage and disks. Each {@link Fetcher} bounds its own share. */
  public Executor waiting() {
    return waiting;
  }

  /** Decodes what several tasks or queries share: manifests, footers and delete files. */
  public Executor decoding() {
    return decoding;
  }

  /** A new pool, which needs no shutdown. */
  public Executor bounded(String role, int size, Duration idle) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            size,
            size,
            idle.toMillis(),
            TimeUnit.MILLISECONDS,
            new LinkedBlockingQueue<>(),
            daemons(role));
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  private ThreadFactory daemons(String role) {
    return work -> {
      // Spark's local properties are inheritable, and would pin the first query's state.
      Thread thread =
          new Thread(
              null, work, "iceberg-fast-" + role + "-" + threads.incrementAndGet(), 0, false);
      thread.setDaemon(true);
      return thread;
    };
  }
}

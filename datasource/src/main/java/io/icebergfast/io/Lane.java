package io.icebergfast.io;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Runs work that waits, in order and a bounded number at a time. Each piece runs as the user who
 * gave it.
 */
public final class Lane implements Executor {
  private final int width;
  private final Queue<Runnable> queue = new ArrayDeque<>();

  private int workers;

  public Lane(int width) {
    this.width = width;
  }

  /** The work must not throw, as that of a {@code CompletableFuture} does not. */
  @Override
  public synchronized void execute(Runnable work) {
    HadoopUser.current().on(queue::add).execute(work);
    if (workers < width) {
      workers++;
      Pools.WAITERS.execute(
          () -> {
            for (Runnable next = next(); next != null; next = next()) {
              next.run();
            }
          });
    }
  }

  private synchronized @Nullable Runnable next() {
    workers -= queue.isEmpty() ? 1 : 0;
    return queue.poll();
  }
}

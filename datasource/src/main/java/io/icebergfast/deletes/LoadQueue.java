package io.icebergfast.deletes;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Starts loads in order, while the bytes of those under way fit a budget. No thread waits here, and
 * a load that is alone always starts.
 */
final class LoadQueue {
  private record Turn(long bytes, CompletableFuture<Boolean> granted) {}

  private final long budget;
  private final Executor executor;
  private final Deque<Turn> waiting = new ArrayDeque<>();
  private long used;

  LoadQueue(long budget, Executor executor) {
    this.budget = budget;
    this.executor = executor;
  }

  <T> CompletableFuture<T> submit(long bytes, Supplier<CompletableFuture<T>> load) {
    Turn turn = new Turn(Math.max(1, bytes), new CompletableFuture<>());
    synchronized (this) {
      waiting.add(turn);
    }
    CompletableFuture<T> result = turn.granted.thenCompose(granted -> load.get());
    // On another thread, or a long queue of loads that fail at once would overflow the stack.
    var unused = result.whenCompleteAsync((value, failure) -> finish(turn), executor);
    startWhatFits();
    return result;
  }

  private void finish(Turn turn) {
    synchronized (this) {
      used -= turn.bytes;
    }
    startWhatFits();
  }

  private void startWhatFits() {
    for (Turn turn = next(); turn != null; turn = next()) {
      turn.granted.complete(true);
    }
  }

  private synchronized @Nullable Turn next() {
    if (waiting.isEmpty() || (used > 0 && used + waiting.element().bytes > budget)) {
      return null;
    }
    used += waiting.element().bytes;
    return waiting.remove();
  }
}

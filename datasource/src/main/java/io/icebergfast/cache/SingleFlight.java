package io.icebergfast.cache;

import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;

/** Lets those who want the same value at the same time share one load. */
public final class SingleFlight<K, V> {
  private final ConcurrentMap<K, CompletableFuture<V>> loads = new ConcurrentHashMap<>();

  private final boolean keepsResults;

  /** With {@code keepsResults}, a finished load stays in {@link #loads}. */
  public SingleFlight(boolean keepsResults) {
    this.keepsResults = keepsResults;
  }

  /** A load that is removed from here goes on, but nobody else joins it. */
  public Map<K, CompletableFuture<V>> loads() {
    return loads;
  }

  /** The load of this key that is under way, or else a new one, started on this thread. */
  public CompletableFuture<V> join(K key, Supplier<CompletableFuture<V>> loader) {
    CompletableFuture<V> ours = new CompletableFuture<>();
    CompletableFuture<V> theirs = loads.putIfAbsent(key, ours);
    if (theirs != null) {
      // Whoever began the load may stop early, which is no failure of those who joined it.
      return theirs.exceptionallyCompose(
          failure ->
              isCancellation(failure)
                  ? join(key, loader)
                  : CompletableFuture.failedFuture(failure));
    }
    var unused =
        CompletableFuture.completedFuture(key)
            .thenCompose(started -> loader.get())
            .whenComplete(
                (value, failure) -> {
                  if (!keepsResults || (failure != null && isCancellation(failure))) {
                    loads.remove(key, ours);
                  }
                  if (failure == null) {
                    ours.complete(value);
                  } else {
                    ours.completeExceptionally(failure);
                  }
                });
    return ours;
  }

  /** The same for a loader that blocks, which only ever runs on this thread. */
  public V get(K key, Supplier<V> loader) {
    CompletableFuture<Boolean> ourTurn = new CompletableFuture<>();
    CompletableFuture<V> ours = new CompletableFuture<>();
    try {
      CompletableFuture<V> result =
          join(
              key,
              () -> {
                ourTurn.complete(true);
                return ours;
              });
      var unused = CompletableFuture.anyOf(result, ourTurn).get();
      ours.complete(result.isDone() ? result.get() : loader.get());
      return ours.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("The load of " + key + " was interrupted");
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException cause
          ? cause
          : new IllegalStateException(e.getCause());
    } catch (RuntimeException | Error e) {
      // That this caller was interrupted is no failure of those who wait.
      ours.completeExceptionally(
          Thread.currentThread().isInterrupted() ? new CancellationException() : e);
      throw e;
    } finally {
      ours.cancel(false);
    }
  }

  private static boolean isCancellation(Throwable failure) {
    return failure instanceof CancellationException
        || failure.getCause() instanceof CancellationException;
  }
}

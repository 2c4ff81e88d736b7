package io.icebergfast.cache;

import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.function.Supplier;

/** Lets those who want the same value at the same time share one load. */
public final class SingleFlight<K, V> {
  private final ConcurrentMap<K, CompletableFuture<V>> loads = new ConcurrentHashMap<>();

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
                  loads.remove(key, ours);
                  if (failure == null) {
                    ours.complete(value);
                  } else {
                    ours.completeExceptionally(failure);
                  }
                });
    return ours;
  }

  private static boolean isCancellation(Throwable failure) {
    return failure instanceof CancellationException
        || failure.getCause() instanceof CancellationException;
  }
}

package io.icebergfast.io;

import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Sends a {@link Fetcher}'s requests, a bounded number at a time, until each has its bytes or an
 * error.
 *
 * <p>A request keeps its place among those running while it is retried, so a retry never queues. It
 * has one {@link Attempt}, and more if that is slow; the first to finish wins. A thread that is
 * blocked on a socket cannot be called back, so an attempt that loses is left behind and holds no
 * place. There is no timer: whoever waits for the fetcher calls {@link #patrol}. No future is
 * completed under the lock.
 */
final class RequestScheduler {

  private static final int MOST_ATTEMPTS = 3;
  private static final int THROTTLED_WIDTH = 4;

  private final StorageClients clients;
  private final StorageClient storage;
  private final Counters counters;
  private final Metric.Side side;
  private final BiFunction<RemoteFile, Exception, RuntimeException> explainer;
  private final int concurrency;
  private final Retries.Policy retries;
  private final Semaphore connections;
  private final HadoopStreams hadoop = new HadoopStreams();
  private final Duration timeout;
  private final boolean hedges;
  private final Executor network;
  private final Deque<Request> queue = new ArrayDeque<>();
  private final List<Request> running = new ArrayList<>();
  private double width;
  private long narrowedAt = System.nanoTime();
  private int started;
  private int hedged;
  private int threads;
  private boolean closed;

  /** Takes over the caller's reference to the storage. */
  RequestScheduler(
      StorageClients clients,
      StorageClient storage,
      Executor network,
      Settings settings,
      Counters counters,
      Metric.Side side,
      BiFunction<RemoteFile, Exception, RuntimeException> explainer) {
    this.clients = clients;
    this.storage = storage;
    this.network = network;
    this.counters = counters;
    this.side = side;
    this.explainer = explainer;
    // Stock has a request in flight for each task, so only a limit that the user chose may be
    // lower.
    int signers =
        Math.max(
            settings.get(Options.CATALOG_CONCURRENCY),
            settings.isSet(Options.CATALOG_CONCURRENCY)
                ? 1
                : Runtime.getRuntime().availableProcessors());
    boolean signs = storage.profile().callsCatalog();
    this.connections = signs ? clients.signingSlots(signers) : clients.connections;
    this.concurrency =
        Math.min(settings.get(Options.IO_CONCURRENCY), signs ? signers : Integer.MAX_VALUE);
    this.retries = Retries.Policy.of(settings, storage.profile());
    this.timeout = settings.get(Options.REQUEST_TIMEOUT);
    this.hedges = settings.get(Options.HEDGE);
    this.width =
        storage.wasThrottledLately() ? Math.min(concurrency, THROTTLED_WIDTH) : concurrency;
  }

  /** Cancelling the result stops the request. */
  synchronized CompletableFuture<byte[]> submit(RemoteFile file, long offset, int length) {
    Request request = new Request(file, offset, length, new Retries(retries));
    if (closed) {
      request.result.cancel(false);
      return request.result;
    }
    var unused =
        request.result.whenComplete(
            (bytes, failure) -> {
              if (request.result.isCancelled()) {
                retire(request);
                fill();
              }
            });
    queue.add(request);
    fill();
    return request.result;
  }

  @SuppressWarnings("ReferenceEquality")
  void promote(CompletableFuture<?> result) {
    promoteIf(request -> request.result == result);
  }

  void promote(RemoteFile file) {
    promoteIf(request -> request.file.equals(file));
  }

  private synchronized void promoteIf(Predicate<Request> urgent) {
    List<Request> promoted = queue.stream().filter(urgent).toList();
    queue.removeIf(urgent);
    for (int i = promoted.size() - 1; i >= 0; i--) {
      queue.addFirst(promoted.get(i));
    }
  }

  private synchronized void fill() {
    for (Attempt attempt = next(); attempt != null; attempt = next()) {
      spawn(attempt);
    }
  }

  private @Nullable Attempt next() {
    while (running.size() < (int) width && !queue.isEmpty()) {
      Request request = queue.remove();
      if (!request.result.isDone()) {
        running.add(request);
        clients.busySchedulers.add(this);
        started++;
        counters.add(
            side.pick(Metric.METADATA_MOST_IN_FLIGHT, Metric.MOST_IN_FLIGHT), running.size());
        return new Attempt(request);
      }
    }
    return null;
  }

  private void spawn(Attempt first) {
    threads++;
    network.execute(
        () -> {
          for (Attempt attempt = first; attempt != null; attempt = nextOrEnd()) {
            run(attempt);
          }
        });
  }

  private synchronized @Nullable Attempt nextOrEnd() {
    Attempt attempt = next();
    fill();
    if (attempt == null && --threads == 0 && closed) {
      storage.release();
    }
    return attempt;
  }

  private void run(Attempt attempt) {
    Request request = attempt.request;
    try {
      byte[] bytes = withRetries(attempt);
      if (settle(attempt)) {
        counters.add(side.pick(Metric.METADATA_BYTES_FETCHED, Metric.BYTES_FETCHED), bytes.length);
        request.result.complete(bytes);
      }
    } catch (Exception e) {
      if (settle(attempt)) {
        request.result.completeExceptionally(explain(request.file, e));
      }
    } catch (Error e) {
      if (settle(attempt)) {
        request.result.completeExceptionally(e);
      }
    }
  }

  private Throwable explain(RemoteFile file, Exception failure) {
    try {
      return explainer.apply(file, failure);
    } catch (RuntimeException | Error e) {
      // Somebody waits for this request, so it must end.
      e.addSuppressed(failure);
      return e;
    }
  }

  /** Ends an attempt's request, unless that attempt has been left behind. */
  private synchronized boolean settle(Attempt attempt) {
    boolean decides = attempt.request.attempts.remove(attempt);
    if (decides) {
      retire(attempt.request);
    }
    return decides;
  }

  private synchronized void retire(Request request) {
    running.remove(request);
    request.attempts.forEach(this::leaveBehind);
    request.attempts.clear();
    if (running.isEmpty()) {
      clients.busySchedulers.remove(this);
    }
  }

  private void leaveBehind(Attempt attempt) {
    attempt.transfer.abort();
    releaseConnection(attempt);
  }

  private synchronized void releaseConnection(Attempt attempt) {
    if (attempt.holdsConnection) {
      attempt.holdsConnection = false;
      connections.release();
    }
  }

  private byte[] withRetries(Attempt attempt) throws Exception {
    Exception failure = attempt.inherited;
    Exception refusal = null;
    FileIO io = storage.io();
    for (int before = 0; ; ) {
      if (failure != null) {
        attempt.transfer.checkNotAborted();
        int progress = attempt.transfer.progress();
        prepareRetry(attempt, failure, progress > before);
        before = progress;
        if (FailureKind.of(failure) == FailureKind.DENIED) {
          refusal = failure;
          io = storage.afterRefusalOf(io);
        } else if (refusal == null) {
          io = storage.io();
        }
      }
      try {
        byte[] bytes = send(attempt, io);
        if (refusal != null) {
          storage.worked(io);
        }
        return bytes;
      } catch (IOException | RuntimeException e) {
        if (refusal != null && FailureKind.of(e) == FailureKind.PERMANENT) {
          // No new credentials were to be had, so the refusal stands.
          refusal.addSuppressed(e);
          throw refusal;
        }
        failure = e;
      }
    }
  }

  private byte[] send(Attempt attempt, FileIO io) throws IOException {
    connections.acquireUninterruptibly();
    try {
      synchronized (this) {
        attempt.holdsConnection = true;
        attempt.transfer.checkNotAborted();
        attempt.sending = true;
        attempt.sentAt = System.nanoTime();
        attempt.heardAt = attempt.sentAt;
      }
      counters.increment(side.pick(Metric.METADATA_REQUESTS, Metric.REQUESTS));
      byte[] bytes = attempt.transfer.read(io, hadoop);
      storage.latency().observe(System.nanoTime() - attempt.sentAt, bytes.length);
      return bytes;
    } finally {
      synchronized (this) {
        releaseConnection(attempt);
        attempt.sending = false;
        width = Math.min(concurrency, width + 1 / width);
      }
    }
  }

  /** Waits until the request may be sent again, or throws its failure. */
  private void prepareRetry(Attempt attempt, Exception failure, boolean progressed)
      throws Exception {
    Request request = attempt.request;
    FailureKind kind = FailureKind.of(failure);
    boolean ours = storage.profile().usesS3(request.file.path());
    boolean allowed;
    long pause;
    synchronized (this) {
      allowed = request.retries.tryAgain(failure, kind, ours, progressed);
      pause = progressed ? 0 : request.retries.pauseMillis(kind);
      if (kind == FailureKind.THROTTLED) {
        storage.noteThrottling();
        counters.increment(side.pick(Metric.METADATA_THROTTLED, Metric.THROTTLED));
        // Those that were already under way when it was last halved say nothing new.
        if (attempt.sentAt - narrowedAt > 0) {
          width = Math.max(1, width / 2);
          narrowedAt = System.nanoTime();
        }
      }
    }
    if (!allowed) {
      throw failure;
    }
    counters.increment(side.pick(Metric.METADATA_RETRIES, Metric.RETRIES));
    if (kind != FailureKind.DENIED && !progressed) {
      attempt.transfer.pause(pause);
    }
  }

  /** For a long wait, which may be for a load that the cache shares with a busy reader. */
  void patrolAll() {
    clients.busySchedulers.forEach(RequestScheduler::patrol);
  }

  /** Replaces the attempts that have passed their deadline, and adds one to each straggler. */
  synchronized void patrol() {
    long now = System.nanoTime();
    for (Request request : running) {
      Attempt attempt = request.attempts.get(request.attempts.size() - 1);
      if (!attempt.sending) {
        continue;
      }
      if (attempt.isOverdue(timeout, now)) {
        leaveBehind(attempt);
        request.attempts.remove(attempt);
        hadoop.abandon(request.file.path());
        Attempt successor = new Attempt(request);
        successor.inherited =
            new SocketTimeoutException(
                "no byte came for %,d ms (%s%s)"
                    .formatted(
                        TimeUnit.NANOSECONDS.toMillis(now - attempt.heardAt),
                        Settings.SESSION_PREFIX,
                        Options.REQUEST_TIMEOUT.key()));
        spawn(successor);
      } else if (isWorthHedging(attempt, now)) {
        hedged++;
        counters.increment(side.pick(Metric.METADATA_HEDGES, Metric.HEDGES));
        spawn(new Attempt(request));
      }
    }
  }

  private boolean isWorthHedging(Attempt attempt, long now) {
    // The budget's second half is kept for the worst, or a mere hiccup could spend it all.
    int patience = hedged > 1 + started / 20 ? 3 : 1;
    return hedges
        && !storage.wantsFewRequests(attempt.request.file.path())
        && attempt.request.attempts.size() < MOST_ATTEMPTS
        && hedged < 2 + started / 10
        && now - attempt.sentAt > patience * storage.latency().straggling(attempt.transfer.size());
  }

  /** Cancels every request, those under way too. */
  void close() {
    List<Request> dropped;
    synchronized (this) {
      if (closed) {
        return;
      }
      closed = true;
      dropped = new ArrayList<>(running);
      dropped.addAll(queue);
      queue.clear();
      if (threads == 0) {
        storage.release();
      }
    }
    // A reader that shared one of these now submits its own.
    dropped.forEach(request -> request.result.cancel(false));
    hadoop.close();
  }
}

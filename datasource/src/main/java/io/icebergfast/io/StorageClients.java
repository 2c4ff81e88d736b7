package io.icebergfast.io;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.RemovalListener;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.SupportsStorageCredentials;

/** The open storage clients, and the connections and read-ahead memory that all readers share. */
public final class StorageClients {
  /** Requests in flight in all, which is also the size of each client's connection pool. */
  static final int MOST_CONNECTIONS = 256;

  final Pools pools;
  final Semaphore connections = new Semaphore(MOST_CONNECTIONS);
  final Set<RequestScheduler> busySchedulers = ConcurrentHashMap.newKeySet();
  final AtomicInteger openReaders = new AtomicInteger();

  private final Map<Integer, Semaphore> signingSlots = new ConcurrentHashMap<>();
  private final Cache<String, StorageClient> open =
      Caffeine.newBuilder()
          .maximumSize(64)
          .expireAfterAccess(Duration.ofMinutes(10))
          .executor(Runnable::run)
          .removalListener(
              (RemovalListener<String, StorageClient>)
                  (id, client, cause) -> requireNonNull(client).release())
          .build();
  // Serializing a Hadoop configuration takes milliseconds, too long for every query.
  private final Cache<FileIO, byte[]> serialized =
      Caffeine.newBuilder().weakKeys().executor(Runnable::run).build();

  public StorageClients(Pools pools) {
    this.pools = pools;
  }

  /** Serializes a FileIO for the current user and the catalog instance {@code owner}. */
  public SerializedFileIO serialize(FileIO io, String owner) {
    boolean changes =
        io instanceof SupportsStorageCredentials vended && !vended.credentials().isEmpty();
    return new SerializedFileIO(
        owner,
        changes
            ? SerializationUtils.serialize(io)
            : serialized.get(io, SerializationUtils::serialize));
  }

  /** The limit on requests that each call a catalog. Equal limits are shared. */
  Semaphore signingSlots(int limit) {
    return signingSlots.computeIfAbsent(limit, slots -> new Semaphore(slots, /* fair= */ true));
  }

  /** A client, which the caller must release. */
  StorageClient acquire(SerializedFileIO io, HadoopUser user) {
    while (true) {
      StorageClient client =
          open.get(io.id() + "/" + user.id(), unused -> user.call(() -> new StorageClient(io)));
      if (client.retain()) {
        return client;
      }
    }
  }

  /** Closes every client, each as soon as no read uses it. */
  public void closeAll() {
    open.invalidateAll();
  }
}

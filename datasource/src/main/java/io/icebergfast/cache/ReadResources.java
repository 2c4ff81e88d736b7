package io.icebergfast.cache;

import io.icebergfast.io.Pools;
import io.icebergfast.io.StorageClients;

/** What all reads in a JVM share, on the driver and on executors. */
public record ReadResources(Pools pools, StorageClients storage, MetadataCache cache) {
  public static ReadResources create() {
    Pools pools = new Pools();
    return new ReadResources(pools, new StorageClients(pools), new MetadataCache(pools));
  }
}

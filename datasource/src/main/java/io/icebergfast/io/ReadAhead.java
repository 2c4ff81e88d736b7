package io.icebergfast.io;

import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One task's byte budget. Half is for the row group being decoded and half for those behind it, so
 * that neither starves the other. Bytes that are needed now are always fetched, so it cannot
 * deadlock.
 */
public final class ReadAhead implements AutoCloseable {
  private static final long JVM_BUDGET = Runtime.getRuntime().maxMemory() / 10;

  private final AtomicInteger open;
  private final long limit;
  private long held;

  public ReadAhead(StorageClients clients, Settings settings) {
    this.open = clients.openReaders;
    this.limit = settings.get(Options.READ_AHEAD);
    open.incrementAndGet();
  }

  /** The bytes in each half. */
  public long window() {
    return Math.min(limit, JVM_BUDGET / Math.max(1, open.get())) / 2;
  }

  /** The readers that are open in this JVM, with this one. */
  public int readers() {
    return Math.max(1, open.get());
  }

  public long held() {
    return held;
  }

  public void add(long bytes) {
    held += bytes;
  }

  @Override
  public void close() {
    open.decrementAndGet();
  }
}

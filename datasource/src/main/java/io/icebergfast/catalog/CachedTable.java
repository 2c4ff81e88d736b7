package io.icebergfast.catalog;

import io.icebergfast.cache.Weighted;
import io.icebergfast.table.WatchedOperations;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.SupportsStorageCredentials;
import org.jspecify.annotations.Nullable;

/**
 * A table in the cache. One that may have grown since it was weighed is held only weakly, so it is
 * served while a query still has it, and is charged nothing.
 *
 * @param version what names it to its catalog, if anything does
 * @param checked when the catalog was last asked about it
 * @param loaded when the catalog last sent it in full
 * @param credentialsDue when it is to be loaded afresh even if unchanged, for new storage
 *     credentials
 */
record CachedTable(
    Supplier<@Nullable Table> table,
    @Nullable String version,
    Instant checked,
    Instant loaded,
    Instant credentialsDue,
    long weight)
    implements Weighted {
  // As long as stock reuses vended credentials that name no expiry.
  private static final Duration UNDATED_CREDENTIALS = Duration.ofMinutes(5);

  static CachedTable of(
      BaseTable table, @Nullable String version, Instant now, Map<String, String> ownOptions) {
    BaseTable stock = WatchedOperations.unwatch(table);
    return new CachedTable(
        () -> table,
        version,
        now,
        now,
        credentialsDue(stock.io(), now, ownOptions),
        TableWeights.of(stock.operations().current()));
  }

  /** Half way through their life, so that a query which starts with them has time to finish. */
  private static Instant credentialsDue(FileIO io, Instant now, Map<String, String> ownOptions) {
    List<Map.Entry<String, String>> vended = new ArrayList<>();
    if (io instanceof SupportsStorageCredentials holder) {
      holder.credentials().forEach(credential -> vended.addAll(credential.config().entrySet()));
      io.properties().entrySet().stream()
          .filter(
              entry ->
                  entry.getKey().contains("token")
                      && !entry.getValue().equals(ownOptions.get(entry.getKey())))
          .forEach(vended::add);
    }
    return vended.stream()
        .filter(
            entry -> entry.getKey().contains("expires-at") && entry.getValue().matches("\\d{1,15}"))
        .map(
            entry ->
                Instant.ofEpochMilli((now.toEpochMilli() + Long.parseLong(entry.getValue())) / 2))
        .min(Comparator.naturalOrder())
        .orElse(vended.isEmpty() ? Instant.MAX : now.plus(UNDATED_CREDENTIALS));
  }

  CachedTable checkedAt(Instant now) {
    return new CachedTable(table, version, now, loaded, credentialsDue, weight);
  }

  CachedTable weakened() {
    return new CachedTable(
        new WeakReference<>(table.get())::get, version, checked, loaded, credentialsDue, 0);
  }
}

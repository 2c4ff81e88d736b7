package io.icebergfast.catalog.rest;

import io.icebergfast.catalog.TableLoader;
import io.icebergfast.table.IcebergInternals;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.rest.responses.LoadTableResponse;
import org.jspecify.annotations.Nullable;

/**
 * Adds the ETag to the request by which stock's catalog loads a table, and leaves a long history
 * out of the answer. Stock passes nothing of ours to its client, so a load is known by its thread.
 */
final class ConditionalLoads {
  // About half a megabyte. Below it, the call that a write would need to get them back costs more.
  private static final int LONG_HISTORY = 500;

  interface Get<T> {
    T send(
        Map<String, String> query,
        Map<String, String> headers,
        Consumer<Map<String, String>> answerHeaders);
  }

  private record Exchange(@Nullable String known, Map<String, String> answer, Runnable onGrowth) {}

  @SuppressWarnings("ThreadLocalUsage") // Each catalog has its own.
  private final ThreadLocal<Exchange> loading = new ThreadLocal<>();

  /** Runs stock's load of a table. Returns null if it still has the {@code known} ETag. */
  TableLoader.@Nullable Loaded load(
      Supplier<Table> stock, @Nullable String known, Runnable onGrowth) {
    Exchange exchange = new Exchange(known, new TreeMap<>(String.CASE_INSENSITIVE_ORDER), onGrowth);
    loading.set(exchange);
    try {
      return new TableLoader.Loaded(stock.get(), exchange.answer.get("ETag"));
    } catch (TableLoader.Unchanged e) {
      return null;
    } finally {
      loading.remove();
    }
  }

  @SuppressWarnings("unchecked") // A table is replaced by a table.
  <T> T intercept(
      Get<T> get,
      Map<String, String> query,
      Map<String, String> headers,
      Consumer<Map<String, String>> answerHeaders) {
    Exchange exchange = loading.get();
    if (exchange == null) {
      return get.send(query, headers, answerHeaders);
    }
    T answer =
        get.send(
            query,
            exchange.known == null ? headers : Map.of("If-None-Match", exchange.known),
            exchange.answer::putAll);
    if (answer == null && exchange.known != null) {
      throw new TableLoader.Unchanged();
    }
    if (answer instanceof LoadTableResponse table
        && table.tableMetadata().snapshots().size() > LONG_HISTORY) {
      Runnable onGrowth = exchange.onGrowth;
      Map<String, String> whole = new HashMap<>(query);
      whole.put("snapshots", "all");
      return (T)
          withoutHistory(
              table,
              () -> {
                onGrowth.run();
                return ((LoadTableResponse) get.send(whole, Map.of(), ignored -> {}))
                    .tableMetadata()
                    .snapshots();
              });
    }
    return answer;
  }

  /** Keeps only referenced snapshots. A REST commit sends changes, so it loses none. */
  private static LoadTableResponse withoutHistory(
      LoadTableResponse table, Supplier<List<Snapshot>> history) {
    TableMetadata whole = table.tableMetadata();
    long[] ids = whole.snapshots().stream().mapToLong(Snapshot::snapshotId).sorted().toArray();
    TableMetadata.Builder slim = TableMetadata.buildFrom(whole).suppressHistoricalSnapshots();
    whole.statisticsFiles().forEach(slim::setStatistics);
    whole.partitionStatisticsFiles().forEach(slim::setPartitionStatistics);
    slim.withMetadataLocation(table.metadataLocation())
        .setPreviousFileLocation(null)
        .setSnapshotsSupplier(
            () ->
                history.get().stream()
                    .filter(snapshot -> Arrays.binarySearch(ids, snapshot.snapshotId()) >= 0)
                    .toList())
        .discardChanges();
    // A release that does not allow this keeps the whole history, which only weighs more.
    var unused = IcebergInternals.replaceMetadata(table, slim.build());
    return table;
  }
}

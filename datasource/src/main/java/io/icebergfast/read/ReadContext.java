package io.icebergfast.read;

import io.icebergfast.cache.MetadataCache;
import io.icebergfast.cache.ReadResources;
import io.icebergfast.config.Options;
import io.icebergfast.config.Setting;
import io.icebergfast.config.Sizes;
import io.icebergfast.io.Fetcher;
import io.icebergfast.io.RangeBuffer;
import io.icebergfast.io.ReadAhead;
import io.icebergfast.io.RequestPlanner;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.parquet.ColumnBuffers;
import io.icebergfast.parquet.Decompressor;
import io.icebergfast.parquet.ParquetFile;
import io.icebergfast.plan.TopNThreshold;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** What the files of one task share: connections, buffers, and the filters' selectivity. */
public final class ReadContext implements AutoCloseable {
  // After residual filters kept rows on most pages, they pause for this many row groups.
  private static final int RESIDUAL_PAUSE = 8;
  private static final long JVM_DECODE_BYTES = Runtime.getRuntime().maxMemory() / 8;

  private final ReadResources resources;
  private final ReadSpec spec;
  private final Counters counters;
  private final MetadataCache.View cache;
  private final RequestPlanner requests;
  private final @Nullable NameMapping nameMapping;
  private final Fetcher fetcher;
  private final ReadAhead budget;
  private final long decodeLimit;
  private final Decompressor decompressor;
  private final Map<Integer, ColumnBuffers> buffers = new HashMap<>();
  private final IdentityHashMap<Setting<Boolean>, Boolean> switches = new IdentityHashMap<>();
  private final @Nullable TopNThreshold topN;
  private final CompletableFuture<Boolean> closed = new CompletableFuture<>();
  private List<JoinKeyFilter> joinKeys = List.of();
  private int residualPause;
  private long rowsReturned;
  private boolean filterHitsMostPages;

  public ReadContext(ReadResources resources, ReadSpec spec, Counters counters) {
    this(resources, spec, counters, Metric.Side.TASK);
  }

  ReadContext(ReadResources resources, ReadSpec spec, Counters counters, Metric.Side side) {
    this.resources = resources;
    this.topN = spec.request().topN() == null ? null : new TopNThreshold(spec.request().topN());
    this.spec = spec;
    this.counters = counters;
    this.cache = resources.cache().view(spec.scope(), counters, side);
    this.requests = new RequestPlanner(spec.settings());
    this.nameMapping =
        spec.nameMapping() == null ? null : NameMappingParser.fromJson(spec.nameMapping());
    this.fetcher =
        new Fetcher(
            resources.storage(), spec.table(), spec.storage(), spec.settings(), counters, side);
    long limit = spec.settings().get(Options.DECODE_MEMORY);
    this.decodeLimit = limit == Sizes.OFF ? Long.MAX_VALUE : limit;
    this.decompressor = new Decompressor(fetcher.limits());
    this.budget = new ReadAhead(resources.storage(), spec.settings());
  }

  public ReadResources resources() {
    return resources;
  }

  public ReadSpec spec() {
    return spec;
  }

  public Fetcher fetcher() {
    return fetcher;
  }

  public MetadataCache.View cache() {
    return cache;
  }

  public Counters counters() {
    return counters;
  }

  public ReadAhead budget() {
    return budget;
  }

  /** Has every file of this task drop the rows that fail these. Call it before the read starts. */
  public void filterBy(List<JoinKeyFilter> filters) {
    joinKeys = filters;
  }

  List<JoinKeyFilter> joinKeys() {
    return joinKeys;
  }

  @Nullable NameMapping nameMapping() {
    return nameMapping;
  }

  boolean isOn(Setting<Boolean> setting) {
    return switches.computeIfAbsent(setting, spec.settings()::get);
  }

  RangeBuffer newBuffer(ParquetFile file) {
    return new RangeBuffer(fetcher, file.file(), budget, requests, file.tail());
  }

  /** Only one row group decodes at a time, so all share a column's buffers. */
  ColumnBuffers buffers(int fieldId, @Nullable Type type) {
    return buffers.computeIfAbsent(
        fieldId,
        id ->
            new ColumnBuffers(
                type == null ? Types.BooleanType.get() : type, decompressor, this::entryLimit));
  }

  /** This task's memory for decoding: a quarter for a batch, and the rest for pieces of pages. */
  private long decodeBytes() {
    return Math.min(decodeLimit, JVM_DECODE_BYTES / budget.readers());
  }

  long batchBytes() {
    return decodeBytes() / 4;
  }

  private int entryLimit() {
    long entries = decodeBytes() / 4 * 3 / ColumnBuffers.ENTRY_BYTES / buffers.size();
    return (int) Math.max(1, Math.min(Integer.MAX_VALUE, entries));
  }

  /** The threshold of this task's top-N, if it has one. */
  @Nullable TopNThreshold topN() {
    return topN;
  }

  /** Counts one row group of the pause, and returns whether the pause was over. */
  boolean countDownResidualPause() {
    return residualPause-- <= 0;
  }

  void observeResiduals(boolean hitMostPages) {
    residualPause = hitMostPages ? RESIDUAL_PAUSE : 0;
  }

  boolean hasLimit() {
    return spec.request().hasLimit();
  }

  long rowsWanted() {
    return spec.request().limit() - rowsReturned;
  }

  void countReturned(int rows) {
    rowsReturned += rows;
    counters.add(Metric.ROWS_RETURNED, rows);
  }

  /** Whether a {@link FilterPass} would have saved little in the last row group. */
  boolean filterHitsMostPages() {
    return filterHitsMostPages;
  }

  void observeFilter(boolean hitsMostPages) {
    filterHitsMostPages = hitsMostPages;
  }

  /** Runs an action when the task's read ends, or now if it has. */
  public void onClose(Runnable action) {
    var unused = closed.thenRun(action);
  }

  @Override
  public void close() {
    closed.complete(true);
    budget.close();
    fetcher.close();
    decompressor.close();
  }
}

package io.icebergfast.plan;

import io.icebergfast.cache.MetadataCache;
import io.icebergfast.config.CacheKind;
import io.icebergfast.io.Fetcher;
import io.icebergfast.io.UnreadableFileException;
import io.icebergfast.manifest.Manifest;
import io.icebergfast.manifest.ManifestList;
import io.icebergfast.manifest.ManifestRef;
import io.icebergfast.manifest.ManifestStore;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.Verdict;
import io.icebergfast.table.PinnedTable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * Walks a snapshot's manifests, a window of them in flight, and judges each file by partition and
 * bounds.
 */
public final class Planner {
  private static final int SAMPLED_MANIFESTS = 16;
  private static final List<Metric> FUNNEL =
      List.of(
          Metric.MANIFESTS_READ,
          Metric.DELETE_MANIFESTS_READ,
          Metric.MANIFESTS_SKIPPED_BY_PARTITION,
          Metric.MANIFESTS_SKIPPED_BY_LIMIT,
          Metric.PARTITIONS_READ,
          Metric.PARTITIONS_SKIPPED,
          Metric.FILES_READ,
          Metric.FILES_SKIPPED_BY_PARTITION,
          Metric.FILES_SKIPPED_BY_BOUNDS,
          Metric.FILES_SKIPPED_BY_LIMIT,
          Metric.FILES_WITHOUT_BOUNDS,
          Metric.FILES_SKIPPED_BY_TOP_N,
          Metric.DELETE_MANIFESTS_SKIPPED,
          Metric.FILES_READ_BY_STOCK,
          Metric.DELETE_FILES,
          Metric.FILE_BYTES,
          Metric.FILE_ROWS);

  /** The appends after one snapshot, up to and including another. */
  public record Increment(long afterSnapshot, long lastSnapshot) {}

  /** Receives the data manifests in order, until it has had enough. */
  interface Visitor {
    /** Returns whether to go on. */
    boolean visit(ManifestRef ref, Manifest manifest, byte[] verdicts, DeleteIndex deletes);

    /** Whether it may stop early, so that manifests are better opened a few at a time. */
    boolean mayStopEarly();
  }

  private final PinnedTable table;
  private final @Nullable Increment increment;
  private final Counters counters;
  private @Nullable List<ManifestList> lists;

  public Planner(PinnedTable table, @Nullable Increment increment, Counters counters) {
    this.table = table;
    this.increment = increment;
    this.counters = counters;
  }

  public PinnedTable table() {
    return table;
  }

  public @Nullable Increment increment() {
    return increment;
  }

  public Counters counters() {
    return counters;
  }

  /** Visits the files that may match. A scan that is planned again counts its last funnel only. */
  void plan(Condition condition, Visitor visitor) {
    long start = System.nanoTime();
    FUNNEL.forEach(counters::reset);
    try (Fetcher fetcher = fetcher()) {
      ManifestStore store = store(fetcher);
      FileEvaluator judge = new FileEvaluator(table, condition, counters);
      List<ManifestRef> wanted = manifests(judge, counters);
      List<CompletableFuture<Manifest>> deleteLoads =
          wanted.stream().filter(ManifestRef::deletes).map(store::manifest).toList();
      counters.add(Metric.MANIFESTS_READ, deleteLoads.size());
      counters.add(Metric.DELETE_MANIFESTS_READ, deleteLoads.size());
      Deque<ManifestRef> waiting =
          new ArrayDeque<>(wanted.stream().filter(ref -> !ref.deletes()).toList());
      Iterator<ManifestRef> visited = List.copyOf(waiting).iterator();
      Deque<CompletableFuture<Manifest>> loads = new ArrayDeque<>();
      int widest = 2 * fetcher.concurrency();
      DeleteIndex deletes = null;
      boolean goOn = true;
      for (int width = visitor.mayStopEarly() ? 1 : widest;
          goOn && waiting.size() + loads.size() > 0;
          width = Math.min(widest, 2 * width)) {
        while (loads.size() < width && !waiting.isEmpty()) {
          loads.add(store.manifest(waiting.remove()));
        }
        if (deletes == null) {
          deletes = new DeleteIndex(table, deleteLoads.stream().map(fetcher::await).toList());
        }
        Manifest manifest = fetcher.await(loads.remove());
        counters.increment(Metric.MANIFESTS_READ);
        ManifestRef ref = visited.next();
        try {
          goOn = visitor.visit(ref, manifest, judge.files(manifest, increment != null), deletes);
        } catch (RuntimeException e) {
          throw UnreadableFileException.whileDecoding(table.name(), ref.path(), e);
        }
      }
      counters.add(Metric.MANIFESTS_SKIPPED_BY_LIMIT, waiting.size() + loads.size());
      judge.finish();
    } finally {
      counters.add(Metric.PLANNING_TIME, System.nanoTime() - start);
    }
  }

  private Fetcher fetcher() {
    return new Fetcher(
        table.resources().storage(),
        table.name(),
        table.storage(),
        table.settings(),
        counters,
        Metric.Side.DRIVER);
  }

  private ManifestStore store(Fetcher fetcher) {
    return new ManifestStore(table.types(), fetcher, cache(), table::noteFailure);
  }

  private MetadataCache.View cache() {
    return table.resources().cache().view(table.scope(), counters, Metric.Side.DRIVER);
  }

  /** The manifest lists, which a scan loads once however often it is planned. */
  public synchronized List<ManifestList> lists() {
    if (lists == null) {
      try (Fetcher fetcher = fetcher()) {
        lists = store(fetcher).lists(snapshots());
      }
    }
    return lists;
  }

  /** Brings the manifest list into the cache, and the first manifests that may match. */
  public void warm(Condition condition, int most) {
    MetadataCache.View cache = cache();
    if (!cache.isOn(CacheKind.MANIFEST_LISTS)) {
      return;
    }
    var unused = lists();
    if (condition.isFalse() || !cache.isOn(CacheKind.MANIFESTS)) {
      return;
    }
    try (Fetcher fetcher = fetcher()) {
      ManifestStore store = store(fetcher);
      Deque<CompletableFuture<Manifest>> loads = new ArrayDeque<>();
      for (ManifestRef ref : uncountedManifests(condition).stream().limit(most).toList()) {
        loads.add(store.manifest(ref));
        if (loads.size() > 2 * fetcher.concurrency()) {
          fetcher.await(loads.remove());
        }
      }
      loads.forEach(fetcher::await);
    }
  }

  /** A column's bounds in the files of the first few manifests that may match. */
  public List<Bounds> sampleBounds(int fieldId, Condition condition) {
    try (Fetcher fetcher = fetcher()) {
      ManifestStore store = store(fetcher);
      return uncountedManifests(condition).stream()
          .filter(ref -> !ref.deletes())
          .limit(SAMPLED_MANIFESTS)
          .map(store::manifest)
          .toList()
          .stream()
          .map(fetcher::await)
          .flatMap(
              manifest ->
                  Stream.ofNullable(
                      manifest.bounds(fieldId, table.types().layout(manifest.specId()))))
          .toList();
    }
  }

  private List<ManifestRef> uncountedManifests(Condition condition) {
    Counters discarded = new Counters();
    return manifests(new FileEvaluator(table, condition, discarded), discarded);
  }

  private List<ManifestRef> manifests(FileEvaluator judge, Counters funnel) {
    List<Snapshot> snapshots = snapshots();
    List<ManifestRef> wanted = new ArrayList<>();
    for (int i = 0; i < snapshots.size(); i++) {
      ManifestList list = lists().get(i);
      byte[] verdicts = judge.manifests(list);
      for (int j = 0; j < verdicts.length; j++) {
        ManifestRef ref = list.manifests().get(j);
        if (increment != null
            && (ref.deletes() || ref.snapshotId() != snapshots.get(i).snapshotId())) {
          continue;
        }
        if (verdicts[j] == Verdict.NONE) {
          funnel.increment(Metric.MANIFESTS_SKIPPED_BY_PARTITION);
          funnel.add(Metric.DELETE_MANIFESTS_SKIPPED, ref.deletes() ? 1 : 0);
        } else {
          wanted.add(ref);
        }
      }
    }
    return wanted;
  }

  private List<Snapshot> snapshots() {
    if (increment == null) {
      return Stream.ofNullable(table.snapshot()).toList();
    }
    List<Snapshot> appends = new ArrayList<>();
    for (Snapshot snapshot :
        SnapshotUtil.ancestorsBetween(
            increment.lastSnapshot, increment.afterSnapshot, table.metadata()::snapshot)) {
      if (DataOperations.APPEND.equals(snapshot.operation())) {
        appends.add(snapshot);
      }
    }
    return appends;
  }
}

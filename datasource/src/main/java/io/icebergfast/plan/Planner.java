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
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.Verdict;
import io.icebergfast.table.PinnedTable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/** Reads a snapshot's manifests, several at once, and prunes by partition and bounds. */
public final class Planner {
  private static final int SAMPLED_MANIFESTS = 16;
  // What one planning counts, which Metric lists first.
  private static final Set<Metric> PLANNING_COUNTS =
      EnumSet.range(Metric.MANIFESTS_READ, Metric.FILE_ROWS);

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

  /** Visits the files that may match. A scan that is planned again keeps only the last counts. */
  void plan(Condition condition, Visitor visitor) {
    long start = System.nanoTime();
    PLANNING_COUNTS.stream()
        .filter(metric -> metric != Metric.FILES_ANSWERED_FROM_METADATA)
        .forEach(counters::reset);
    try (Fetcher fetcher = fetcher()) {
      ManifestStore store = store(fetcher);
      FileEvaluator evaluator = new FileEvaluator(table, condition, counters);
      List<ManifestRef> wanted = manifests(evaluator, counters);
      List<CompletableFuture<Manifest>> deleteLoads =
          wanted.stream().filter(ManifestRef::deletes).map(store::manifest).toList();
      counters.add(Metric.MANIFESTS_READ, deleteLoads.size());
      counters.add(Metric.DELETE_MANIFESTS_READ, deleteLoads.size());
      List<ManifestRef> refs = wanted.stream().filter(ref -> !ref.deletes()).toList();
      Deque<CompletableFuture<Manifest>> loads = new ArrayDeque<>();
      int widest = 2 * fetcher.concurrency();
      int width = visitor.mayStopEarly() ? 1 : widest;
      DeleteIndex deletes = null;
      int visited = 0;
      for (boolean goOn = true; goOn && visited < refs.size(); visited++) {
        fetcher.checkNotCancelled();
        while (loads.size() < Math.min(width, refs.size() - visited)) {
          loads.add(store.manifest(refs.get(visited + loads.size())));
        }
        width = Math.min(widest, 2 * width);
        if (deletes == null) {
          deletes = new DeleteIndex(table, deleteLoads.stream().map(fetcher::await).toList());
        }
        Manifest manifest = fetcher.await(loads.remove());
        counters.increment(Metric.MANIFESTS_READ);
        ManifestRef ref = refs.get(visited);
        try {
          goOn =
              visitor.visit(ref, manifest, evaluator.files(manifest, increment != null), deletes);
        } catch (RuntimeException e) {
          throw UnreadableFileException.whileDecoding(table.name(), ref.path(), e);
        }
      }
      counters.add(Metric.MANIFESTS_SKIPPED_BY_LIMIT, refs.size() - visited);
      counters.add(Metric.PARTITIONS_SKIPPED, evaluator.partitionsSkipped());
    } catch (UnreadableFileException e) {
      throw table.explain(e);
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
      } catch (UnreadableFileException e) {
        throw table.explain(e);
      }
    }
    return lists;
  }

  /** Brings the manifest list into the cache, and the first manifests that may match. */
  public void warm(Condition condition, int maxManifests) {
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
      for (ManifestRef ref : uncountedManifests(condition).stream().limit(maxManifests).toList()) {
        loads.add(store.manifest(ref));
        if (loads.size() > 2 * fetcher.concurrency()) {
          fetcher.await(loads.remove());
        }
      }
      loads.forEach(fetcher::await);
    }
  }

  /** The ranges of columns over the files that may match. Some columns may have none. */
  public Map<Integer, ColumnRange> ranges(Set<Integer> fieldIds, Condition condition) {
    Planner uncounted = new Planner(table, increment, new Counters());
    uncounted.lists = lists();
    ColumnRange.Finder finder = new ColumnRange.Finder(table, fieldIds);
    uncounted.plan(condition, finder);
    return finder.ranges;
  }

  /** The first few data manifests that may match. */
  public List<Manifest> sample(Condition condition) {
    try (Fetcher fetcher = fetcher()) {
      ManifestStore store = store(fetcher);
      return uncountedManifests(condition).stream()
          .filter(ref -> !ref.deletes())
          .limit(SAMPLED_MANIFESTS)
          .map(store::manifest)
          .toList()
          .stream()
          .map(fetcher::await)
          .toList();
    } catch (UnreadableFileException e) {
      throw table.explain(e);
    }
  }

  private List<ManifestRef> uncountedManifests(Condition condition) {
    Counters discarded = new Counters();
    return manifests(new FileEvaluator(table, condition, discarded), discarded);
  }

  private List<ManifestRef> manifests(FileEvaluator evaluator, Counters counts) {
    List<Snapshot> snapshots = snapshots();
    List<ManifestRef> wanted = new ArrayList<>();
    for (int i = 0; i < snapshots.size(); i++) {
      ManifestList list = lists().get(i);
      byte[] verdicts = evaluator.manifests(list);
      for (int j = 0; j < verdicts.length; j++) {
        ManifestRef ref = list.manifests().get(j);
        if (increment != null
            && (ref.deletes() || ref.snapshotId() != snapshots.get(i).snapshotId())) {
          continue;
        }
        if (verdicts[j] == Verdict.NONE) {
          counts.increment(Metric.MANIFESTS_SKIPPED_BY_PARTITION);
          counts.add(Metric.DELETE_MANIFESTS_SKIPPED, ref.deletes() ? 1 : 0);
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

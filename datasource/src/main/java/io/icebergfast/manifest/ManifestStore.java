package io.icebergfast.manifest;

import io.icebergfast.cache.DiskCodec;
import io.icebergfast.cache.MetadataCache;
import io.icebergfast.cache.Weighted;
import io.icebergfast.config.CacheKind;
import io.icebergfast.io.Fetcher;
import io.icebergfast.metrics.Metric;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.Snapshot;

/** Loads a table's manifest lists and manifests, through the cache. */
public final class ManifestStore {
  private record Key(Object file, Object typesVersion) {}

  private final TableTypes types;
  private final Fetcher fetcher;
  private final MetadataCache.View cache;
  private final Consumer<Throwable> onFailure;

  public ManifestStore(
      TableTypes types, Fetcher fetcher, MetadataCache.View cache, Consumer<Throwable> onFailure) {
    this.onFailure = onFailure;
    this.types = types;
    this.fetcher = fetcher;
    this.cache = cache;
  }

  /**
   * The manifest lists of some snapshots. All else is reached through them, so this is where a
   * caller whom storage would refuse is stopped, whatever the caches hold.
   */
  public List<ManifestList> lists(List<Snapshot> snapshots) {

    List<ManifestList> lists =
        snapshots.stream().map(this::list).toList().stream().map(fetcher::await).toList();
    Stream.concat(
            snapshots.stream().map(Snapshot::manifestListLocation).filter(Objects::nonNull),
            lists.stream().flatMap(list -> list.manifests().stream()).map(ManifestRef::path))
        .findFirst()
        .ifPresent(path -> fetcher.await(watched(cache.checkAccess(() -> fetcher.touch(path)))));
    return lists;
  }

  private CompletableFuture<ManifestList> list(Snapshot snapshot) {
    String path = snapshot.manifestListLocation();
    if (path == null) {
      return CompletableFuture.completedFuture(embedded(snapshot));
    }
    return load(
        CacheKind.MANIFEST_LISTS,
        List.of(path, snapshot.snapshotId()),
        path,
        ManifestCodecs.LIST,
        bytes -> ManifestList.decode(bytes, snapshot.summary(), types, fetcher.limits()));
  }

  public CompletableFuture<Manifest> manifest(ManifestRef ref) {
    return load(
        CacheKind.MANIFESTS,
        ref,
        ref.path(),
        ManifestCodecs.MANIFEST,
        bytes -> ManifestDecoder.decode(bytes, ref, types, fetcher.limits()));
  }

  private <T extends Weighted> CompletableFuture<T> load(
      CacheKind kind,
      Object identity,
      String path,
      DiskCodec<T> codec,
      Fetcher.Decoder<T> decoder) {
    Fetcher.Decoder<T> timed =
        bytes -> {
          cache.noteAccess(true);
          long start = System.nanoTime();
          try {
            return decoder.decode(bytes);
          } finally {
            fetcher.counters().add(Metric.METADATA_DECODE_TIME, System.nanoTime() - start);
          }
        };
    return watched(
        cache.get(
            kind,
            new Key(identity, types.version()),
            codec,
            () -> fetcher.decode(path, fetcher.fetchAll(path), timed)));
  }

  private <T> CompletableFuture<T> watched(CompletableFuture<T> read) {
    return read.whenComplete(
        (value, failure) -> {
          if (failure != null) {
            onFailure.accept(failure);
          }
        });
  }

  /** The earliest tables name their manifests in the snapshot, without counts or summaries. */
  private ManifestList embedded(Snapshot snapshot) {
    List<ManifestRef> manifests =
        snapshot.allManifests(fetcher.io()).stream()
            .map(
                file ->
                    new ManifestRef(
                        file.path(),
                        -1,
                        file.partitionSpecId(),
                        file.content() == ManifestContent.DELETES,
                        snapshot.snapshotId(),
                        0,
                        -1,
                        -1))
            .toList();
    return new ManifestList(manifests, Map.of());
  }
}

package io.icebergfast.read;

import io.icebergfast.io.Range;
import io.icebergfast.io.Slice;
import io.icebergfast.parquet.LeafReader;
import io.icebergfast.parquet.PageOffsets;
import io.icebergfast.predicate.Bounds;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The page indexes and bloom filters of one row group. */
final class RowGroupIndexes {
  private final ParquetColumns columns;
  private final Map<LeafReader, Bounds> pageBounds = new HashMap<>();
  private Set<LeafReader> indexed = Set.of();
  private Map<Range, CompletableFuture<Slice>> requests = Map.of();

  RowGroupIndexes(ParquetColumns columns) {
    this.columns = columns;
  }

  /** Requests the offset indexes of some columns, and some other indexes. */
  void request(Set<LeafReader> leaves, Stream<@Nullable Range> others) {
    Stream<@Nullable Range> offsets = leaves.stream().map(leaf -> leaf.chunk().offsetIndex());
    indexed = leaves;
    requests =
        columns
            .file()
            .parquet()
            .indexes(Stream.concat(others, offsets).filter(Objects::nonNull).toList());
  }

  boolean haveArrived() {
    return requests.values().stream().allMatch(CompletableFuture::isDone);
  }

  /** Returns null for an index that was not requested. */
  @Nullable Slice bytesOf(@Nullable Range range) {
    CompletableFuture<Slice> bytes = range == null ? null : requests.get(range);
    return bytes == null ? null : columns.context().fetcher().await(bytes);
  }

  /** Parses the page indexes, gives the readers their offsets, and releases all the bytes. */
  void parsePageIndexes() {
    for (LeafReader leaf : indexed) {
      Slice offsetIndex = bytesOf(leaf.chunk().offsetIndex());
      Slice columnIndex = bytesOf(leaf.chunk().columnIndex());
      PageOffsets pages =
          offsetIndex == null
              ? null
              : PageOffsets.parse(offsetIndex, leaf.chunk(), columns.group().rowCount());
      leaf.pages().useOffsets(pages);
      if (pages != null && columnIndex != null) {
        pageBounds.computeIfAbsent(
            leaf, unused -> columns.statistics(leaf).ofPages(columnIndex, leaf.chunk(), pages));
      }
    }
    requests = Map.of();
  }

  /** Returns null unless both page indexes of the column have been parsed. */
  @Nullable Bounds pageBounds(@Nullable LeafReader leaf) {
    return pageBounds.get(leaf);
  }
}

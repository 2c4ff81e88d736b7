package io.icebergfast.parquet;

import io.icebergfast.cache.MetadataCache;
import io.icebergfast.cache.Weighted;
import io.icebergfast.config.CacheKind;
import io.icebergfast.io.Block;
import io.icebergfast.io.CorruptFileException;
import io.icebergfast.io.Fetcher;
import io.icebergfast.io.Range;
import io.icebergfast.io.RemoteFile;
import io.icebergfast.io.Slice;
import io.icebergfast.io.UnreadableFileException;
import io.icebergfast.io.UnsupportedFileException;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The footer and indexes of one file, from the cache or else from storage. */
public final class ParquetFile {
  // The footer's length and "PAR1".
  private static final int TRAILER = 8;
  private static final int MAGIC = 0x31524150;
  private static final int ENCRYPTED_MAGIC = 0x45524150; // PARE
  private static final int MIN_TAIL = 64 << 10;
  private static final int MAX_TAIL = 512 << 10;
  // Footer and page indexes are rarely more than a thousandth of a file.
  private static final int TAIL_SHARE = 1000;
  // Indexes at most this far apart come in one request.
  private static final int INDEX_GAP = 64 << 10;

  private record IndexKey(RemoteFile file, Range range) {}

  private record IndexBytes(byte[] bytes) implements Weighted {
    @Override
    public long weight() {
      return bytes.length;
    }
  }

  private final RemoteFile file;
  private final Fetcher fetcher;
  private final MetadataCache.View cache;
  private final CompletableFuture<Footer> footer;
  private volatile @Nullable Block tail;

  /** Starts to load the footer. A file of at most {@code wholeUpTo} bytes is fetched whole. */
  public ParquetFile(RemoteFile file, Fetcher fetcher, MetadataCache.View cache, long wholeUpTo) {
    this.file = file;
    this.fetcher = fetcher;
    this.cache = cache;
    this.footer = fetcher.watch(cache.get(CacheKind.FOOTERS, file, () -> loadFooter(wholeUpTo)));
  }

  /** A file that is already in memory. It costs no request, and nothing of it is cached. */
  public ParquetFile(RemoteFile file, Fetcher fetcher, MetadataCache.View cache, byte[] whole) {
    this.file = file;
    this.fetcher = fetcher;
    this.cache = cache;
    this.tail = Block.of(0, whole);
    this.footer =
        CompletableFuture.completedFuture(whole).thenCompose(bytes -> parseOrFetchMore(0, bytes));
  }

  public RemoteFile file() {
    return file;
  }

  public CompletableFuture<Footer> footer() {
    return footer;
  }

  /** The end of the file, if this reader fetched it for the footer. */
  public @Nullable Block tail() {
    return tail;
  }

  private CompletableFuture<Footer> loadFooter(long wholeUpTo) {
    long length = file.length();
    if (length < TRAILER) {
      return CompletableFuture.failedFuture(notParquet());
    }
    long guess = Math.min(MAX_TAIL, Math.max(MIN_TAIL, length / TAIL_SHARE));
    int size = (int) (length <= Math.min(wholeUpTo, 1 << 30) ? length : Math.min(length, guess));
    Block end = fetcher.fetch(file, length - size, size);
    tail = end;
    return end.bytes()
        .thenComposeAsync(bytes -> parseOrFetchMore(end.offset(), bytes), fetcher.decoders());
  }

  private CompletableFuture<Footer> parseOrFetchMore(long offset, byte[] bytes) {
    int length = bytes.length < TRAILER ? 0 : LittleEndian.intAt(bytes, bytes.length - TRAILER);
    long start = file.length() - TRAILER - length;
    if (length > 0 && LittleEndian.intAt(bytes, bytes.length - 4) == ENCRYPTED_MAGIC) {
      throw new UnsupportedFileException("its footer is encrypted");
    }
    if (length <= 0 || start < 0 || LittleEndian.intAt(bytes, bytes.length - 4) != MAGIC) {
      throw notParquet();
    }
    fetcher.limits().checkFooter("its footer", length);
    if (start >= offset) {
      return CompletableFuture.completedFuture(
          parse(new Slice(bytes, (int) (start - offset), length), start, offset, bytes));
    }
    return fetcher
        .fetch(file, start, (int) (offset - start))
        .bytes()
        .thenApplyAsync(
            head -> {
              byte[] whole = Arrays.copyOf(head, length);
              System.arraycopy(bytes, 0, whole, head.length, length - head.length);
              return parse(Slice.of(whole), start, start, whole);
            },
            fetcher.decoders());
  }

  private Footer parse(Slice bytes, long start, long tailOffset, byte[] tailBytes) {
    try {
      return Footer.parse(bytes, start, tailOffset, tailBytes, fetcher.limits());
    } catch (RuntimeException e) {
      throw UnreadableFileException.whileDecoding(fetcher.table(), file.path(), e);
    }
  }

  private UnreadableFileException notParquet() {
    return fetcher.explain(file, new CorruptFileException("it does not end in a Parquet footer"));
  }

  /** Fetches indexes or bloom filters, with one request for those that lie close together. */
  public Map<Range, CompletableFuture<Slice>> indexes(Collection<Range> ranges) {
    List<Range> sorted =
        ranges.stream().distinct().sorted(Comparator.comparingLong(Range::start)).toList();
    for (Range range : sorted) {
      if (range.length() > file.length() - range.start()) {
        throw new CorruptFileException("an index lies outside the file");
      }
      fetcher.limits().checkFooter("an index", range.length());
    }
    Map<Range, CompletableFuture<Slice>> slices = new HashMap<>();
    for (int from = 0, to; from < sorted.size(); from = to) {
      long start = sorted.get(from).start();
      long end = sorted.get(from).end();
      for (to = from + 1;
          to < sorted.size()
              && sorted.get(to).start() - end <= INDEX_GAP
              && isInTail(sorted.get(to)) == isInTail(sorted.get(from));
          to++) {
        end = Math.max(end, sorted.get(to).end());
      }
      CompletableFuture<Slice> span = span(new Range(start, end));
      for (Range range : sorted.subList(from, to)) {
        slices.put(
            range,
            fetcher.watch(
                span.thenApply(
                    bytes -> bytes.part((int) (range.start() - start), (int) range.length()))));
      }
    }
    return slices;
  }

  /** Whether an index costs no request. */
  private boolean isInTail(Range range) {
    return footer.join().indexes().covers(range.start(), range.length());
  }

  private CompletableFuture<Slice> span(Range range) {
    int length = Math.toIntExact(range.length());
    if (isInTail(range)) {
      Block indexes = footer.join().indexes();
      return indexes
          .bytes()
          .thenApply(bytes -> new Slice(bytes, (int) (range.start() - indexes.offset()), length));
    }
    return cache
        .get(
            CacheKind.FOOTERS,
            new IndexKey(file, range),
            () -> fetcher.fetch(file, range.start(), length).bytes().thenApply(IndexBytes::new))
        .thenApply(index -> Slice.of(index.bytes()));
  }
}

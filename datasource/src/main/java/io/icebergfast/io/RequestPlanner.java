package io.icebergfast.io;

import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import io.icebergfast.config.Sizes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;

/** Splits and merges the byte ranges of several columns into requests, in read order. */
public final class RequestPlanner {
  // Below this, the bytes cost less than the client's work to make another request.
  private static final long CHEAP_BYTES = 64 << 10;
  // However little memory there is, a request is worth this much.
  private static final long SMALLEST_CUT = 512 << 10;
  // This takes about a round trip to send. Finer cuts save less than that, for many more requests.
  private static final long SMALLEST_PARALLEL_CUT = 3 << 19;
  private static final int PARALLEL_CUTS = 16;
  // A column's first request takes between a round trip and a tenth of a second to send.
  private static final long SMALLEST_FIRST = 2 << 20;
  private static final long LARGEST_FIRST = 6 << 20;
  private static final long LARGEST_REQUEST = 1 << 30;

  /** Who waits for the bytes, which decides how finely they are cut. */
  public enum Pace {
    /** The reader needs them all at once, and has little to do with each: many equal requests. */
    PARALLEL,
    /**
     * The reader starts on the first bytes. Each later request is twice all before it, and arrives
     * while Spark works on those.
     */
    GROWING,
    /** Nobody waits yet: as large as memory allows. */
    LARGE,
    /** Requests are dear: as large, and across wider gaps too. */
    FEWEST
  }

  /** A range to fetch. {@code progress} is the share of its column that is read before it. */
  record Planned(Range range, double progress) {}

  /** A column that is read in turns must not be merged into more than its share of memory. */
  private record Piece(Planned planned, long mergeLimit) {}

  private final long mergeGap;
  private final long maxRequest;
  private final int concurrency;

  public RequestPlanner(Settings settings) {
    this.mergeGap = settings.get(Options.MERGE_GAP);
    long cap = settings.get(Options.MAX_REQUEST);
    this.maxRequest =
        cap == Sizes.OFF ? LARGEST_REQUEST : Math.max(CHEAP_BYTES, Math.min(LARGEST_REQUEST, cap));
    this.concurrency = settings.get(Options.IO_CONCURRENCY);
  }

  /** Plans what is not among the {@code present} ranges, which are keyed by their starts. */
  List<Planned> plan(
      Collection<List<Range>> columns, NavigableMap<Long, Range> present, long window, Pace pace) {
    long total = columns.stream().mapToLong(RequestPlanner::length).sum();
    // All columns are read side by side, so their requests of now and the next must fit the window.
    double share = total <= window ? 1 : window / 2.0 / total;
    long first =
        capped(
            switch (pace) {
              case PARALLEL ->
                  Math.max(
                      Math.min(SMALLEST_PARALLEL_CUT, window / 2 / Math.max(1, columns.size())),
                      Math.min(total, window) / Math.min(PARALLEL_CUTS, concurrency));
              case GROWING ->
                  concurrency == 1
                      ? total
                      : Math.min(
                          window / 2, Math.max(SMALLEST_FIRST, Math.min(LARGEST_FIRST, total / 8)));
              case LARGE, FEWEST -> (long) (total * share) + mergeGap;
            });
    List<Piece> pieces = new ArrayList<>();
    for (List<Range> column : columns) {
      long largest = pace == Pace.PARALLEL ? first : capped((long) (length(column) * share));
      long mergeLimit = length(column) <= largest ? first : Math.min(first, largest);
      cut(column, Math.min(first, largest), largest, present)
          .forEach(piece -> pieces.add(new Piece(piece, mergeLimit)));
    }
    pieces.sort(Comparator.comparingLong(piece -> piece.planned.range.start()));
    // Requests that fit in one wave cost no extra round trip, so only a cheap gap is worth reading.
    long cheap = Math.max(CHEAP_BYTES, pace == Pace.PARALLEL ? 0 : total / 128);
    long gap =
        pace == Pace.FEWEST || pieces.size() > concurrency ? mergeGap : Math.min(mergeGap, cheap);
    List<Planned> requests = merge(pieces, gap, present);
    requests.sort(Comparator.comparingDouble(Planned::progress));
    return requests;
  }

  private long capped(long size) {
    return Math.min(maxRequest, Math.max(SMALLEST_CUT, size));
  }

  private static long length(List<Range> column) {
    return column.stream().mapToLong(Range::length).sum();
  }

  private static List<Planned> cut(
      List<Range> column, long first, long largest, NavigableMap<Long, Range> present) {
    List<Planned> pieces = new ArrayList<>();
    double length = (double) length(column);
    long before = 0;
    for (Range range : column) {
      for (long at = range.start(); at < range.end(); ) {
        Map.Entry<Long, Range> below = present.floorEntry(at);
        if (below != null && below.getValue().end() > at) {
          at = below.getValue().end();
          continue;
        }
        long done = before + at - range.start();
        long rest =
            Math.min(range.end(), Objects.requireNonNullElse(present.higherKey(at), Long.MAX_VALUE))
                - at;
        long size = Math.min(largest, first + 2 * done);
        // A short remainder joins the request before it, and requests of the largest size are
        // evened out.
        size =
            rest <= Math.min(largest, size + Math.max(SMALLEST_FIRST, size / 4))
                ? rest
                : size < largest ? size : (rest - 1) / ((rest - 1) / size + 1) + 1;
        pieces.add(new Planned(new Range(at, at + size), done / length));
        at += size;
      }
      before += range.length();
    }
    return pieces;
  }

  private List<Planned> merge(List<Piece> pieces, long gap, NavigableMap<Long, Range> present) {
    List<Planned> requests = new ArrayList<>();
    long size = 0;
    for (Piece next : pieces) {
      Planned piece = next.planned;
      size = Math.min(size, next.mergeLimit);
      Planned last = requests.isEmpty() ? null : requests.get(requests.size() - 1);
      boolean joins =
          last != null
              && (piece.range.start() < last.range.end()
                  || (mergeGap > 0
                      && piece.range.start() - last.range.end() <= gap
                      && piece.range.end() - last.range.start() <= size
                      && present.subMap(last.range.end(), piece.range.start()).isEmpty()));
      if (last != null && joins) {
        Range joined = new Range(last.range.start(), Math.max(last.range.end(), piece.range.end()));
        requests.set(
            requests.size() - 1, new Planned(joined, Math.min(last.progress, piece.progress)));
      } else {
        requests.add(piece);
        size = next.mergeLimit;
      }
    }
    return requests;
  }
}

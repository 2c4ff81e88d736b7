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

/** Splits and merges the byte ranges of several columns into requests, in read order. */
public final class RequestPlanner {
  // Below this, the bytes cost less than the client's work to make another request.
  private static final long CHEAP_BYTES = 64 << 10;
  // 512 KiB takes a third of a round trip to send, so cutting finer gains nothing.
  private static final long SMALLEST_CUT = 512 << 10;
  private static final int PARALLEL_CUTS = 16;
  private static final long LARGEST_REQUEST = 1 << 30;

  /** A range to fetch. {@code progress} is the share of its column that is read before it. */
  record Planned(Range range, double progress) {}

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
      Collection<List<Range>> columns, NavigableMap<Long, Range> present, long window) {
    long total = columns.stream().flatMap(List::stream).mapToLong(Range::length).sum();
    int cuts = Math.min(PARALLEL_CUTS, concurrency);
    long size = Math.min(maxRequest, Math.max(SMALLEST_CUT, Math.min(total, window) / cuts));
    List<Planned> pieces = new ArrayList<>();
    for (List<Range> column : columns) {
      cut(column, size, present, pieces);
    }
    pieces.sort(Comparator.comparingLong(piece -> piece.range.start()));
    List<Planned> requests = merge(pieces, size, present);
    requests.sort(Comparator.comparingDouble(Planned::progress));
    return requests;
  }

  private static void cut(
      List<Range> column, long size, NavigableMap<Long, Range> present, List<Planned> pieces) {
    double length = (double) column.stream().mapToLong(Range::length).sum();
    long before = 0;
    for (Range range : column) {
      long step = (range.length() - 1) / ((range.length() - 1) / size + 1) + 1;
      for (long at = range.start(); at < range.end(); ) {
        Map.Entry<Long, Range> below = present.floorEntry(at);
        if (below != null && below.getValue().end() > at) {
          at = below.getValue().end();
          continue;
        }
        Long above = present.higherKey(at);
        long end =
            Math.min(Math.min(range.end(), at + step), above == null ? Long.MAX_VALUE : above);
        pieces.add(new Planned(new Range(at, end), (before + at - range.start()) / length));
        at = end;
      }
      before += range.length();
    }
  }

  private List<Planned> merge(List<Planned> pieces, long size, NavigableMap<Long, Range> present) {
    // Requests that fit in one wave cost no extra round trip, so only a cheap gap is worth reading.
    boolean crowded = pieces.size() > concurrency;
    long gap = crowded ? mergeGap : Math.min(mergeGap, CHEAP_BYTES);
    List<Planned> requests = new ArrayList<>();
    for (Planned piece : pieces) {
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
      }
    }
    return requests;
  }
}

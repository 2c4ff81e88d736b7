package io.icebergfast.io;

import java.io.InputStream;
import java.util.Arrays;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of one row group on their way from storage to its column readers. Each reader has a
 * {@link Cursor} that only moves forward, and a block is dropped once room is needed and every
 * cursor has passed it. A read outside the plan is fetched on the spot, so a plan is never more
 * than advice. Used by one thread.
 */
public final class RangeBuffer implements AutoCloseable {
  private static final int UNPLANNED_READ = 64 << 10;

  private final Fetcher fetcher;
  private final RemoteFile file;
  private final ReadAhead budget;
  private final RequestPlanner planner;
  private final @Nullable Block tail;
  private final NavigableMap<Long, Block> blocks = new TreeMap<>();
  private final Map<Long, Range> unsent = new LinkedHashMap<>();
  private final NavigableMap<Long, Range> unsentByStart = new TreeMap<>();
  private Collection<Cursor> cursors = List.of();
  private long held;

  /** {@code tail} is the end of the file, or all of it, where that came with the footer. */
  public RangeBuffer(
      Fetcher fetcher,
      RemoteFile file,
      ReadAhead budget,
      RequestPlanner planner,
      @Nullable Block tail) {
    this.fetcher = fetcher;
    this.file = file;
    this.budget = budget;
    this.planner = planner;
    this.tail = tail;
  }

  /** Replaces the plan. Blocks that it still needs are kept, and not fetched again. */
  public void plan(Map<Cursor, List<Range>> wanted, RequestPlanner.Pace pace) {
    cursors = wanted.keySet();
    dropIf(
        block ->
            wanted.values().stream()
                .flatMap(List::stream)
                .noneMatch(range -> range.overlaps(block.offset(), block.end())));
    NavigableMap<Long, Range> present = new TreeMap<>();
    blocks
        .values()
        .forEach(block -> present.put(block.offset(), new Range(block.offset(), block.end())));
    if (tail != null) {
      present.put(tail.offset(), new Range(tail.offset(), tail.end()));
    }
    unsent.clear();
    unsentByStart.clear();
    RequestPlanner.Pace allowed =
        fetcher.wantsFewRequests(file) ? RequestPlanner.Pace.FEWEST : pace;
    for (RequestPlanner.Planned request :
        planner.plan(wanted.values(), present, budget.window(), allowed)) {
      unsent.put(request.range().start(), request.range());
    }
    unsentByStart.putAll(unsent);
  }

  /** Sends planned requests until this buffer holds {@code allowance} bytes. */
  public void fetchAhead(long allowance) {
    if (!unsent.isEmpty() && held >= allowance) {
      dropIf(block -> isPassed(block.offset(), block.end()));
    }
    while (!unsent.isEmpty() && held < allowance) {
      Range range = unsent.values().iterator().next();
      if (isPassed(range.start(), range.end())) {
        forget(range);
      } else {
        send(range);
      }
    }
  }

  public long held() {
    return held;
  }

  public boolean holdsWholeFile() {
    return tail != null && tail.offset() == 0;
  }

  /** Whether the whole plan has been answered. */
  public boolean hasArrived() {
    return unsent.isEmpty() && isIdle();
  }

  /** Whether no request is under way. */
  public boolean isIdle() {
    return blocks.values().stream().allMatch(block -> block.bytes().isDone());
  }

  /** Whether the bytes that the readers start with have been answered, or will not be asked for. */
  public boolean canStart() {
    for (Cursor cursor : cursors) {
      Block block = blockAt(cursor.position);
      if (block != null && !block.bytes().isDone()) {
        return false;
      }
    }
    return true;
  }

  private boolean isPassed(long start, long end) {
    return cursors.stream()
        .allMatch(cursor -> cursor.end <= start || cursor.position >= Math.min(end, cursor.end));
  }

  private void forget(Range range) {
    unsent.remove(range.start());
    unsentByStart.remove(range.start());
  }

  private Block send(Range range) {
    forget(range);
    Block block = fetcher.fetch(file, range.start(), Math.toIntExact(range.length()));
    blocks.put(block.offset(), block);
    held += block.length();
    budget.add(block.length());
    return block;
  }

  private void dropIf(Predicate<Block> unwanted) {
    for (Iterator<Block> each = blocks.values().iterator(); each.hasNext(); ) {
      Block block = each.next();
      if (unwanted.test(block)) {
        each.remove();
        block.bytes().cancel(false);
        held -= block.length();
        budget.add(-block.length());
      }
    }
  }

  private @Nullable Block blockAt(long position) {
    if (tail != null && tail.covers(position, 1)) {
      return tail;
    }
    Map.Entry<Long, Block> below = blocks.floorEntry(position);
    return below != null && below.getValue().covers(position, 1) ? below.getValue() : null;
  }

  private Block demand(long position, int length) {
    Block block = blockAt(position);
    if (block != null) {
      return block;
    }
    dropIf(old -> isPassed(old.offset(), old.end()));
    Map.Entry<Long, Range> planned = unsentByStart.floorEntry(position);
    if (planned != null && planned.getValue().end() > position) {
      return send(planned.getValue());
    }
    long end = Math.min(file.length(), position + Math.max(length, UNPLANNED_READ));
    for (Long next : Arrays.asList(blocks.higherKey(position), unsentByStart.higherKey(position))) {
      end = next == null ? end : Math.min(end, next);
    }
    return send(new Range(position, end));
  }

  public Cursor cursor(long start, long end) {
    return new Cursor(start, end);
  }

  @Override
  public void close() {
    unsent.clear();
    unsentByStart.clear();
    dropIf(block -> true);
  }

  /** A reader's place in the file. As a stream it never ends; reading past the file throws. */
  public final class Cursor extends InputStream {
    private final long end;
    private long position;
    private long arrayOffset;
    private byte[] array = {};
    private byte[] stitched = {};

    private Cursor(long start, long end) {
      this.position = start;
      this.end = end;
    }

    public long position() {
      return position;
    }

    public void seek(long target) {
      position = target;
    }

    /** Makes the block at the position current, and returns the position's index in it. */
    private int locate(int length) {
      if (position < arrayOffset || position >= arrayOffset + array.length) {
        Block block = demand(position, length);
        array = fetcher.await(block.bytes());
        arrayOffset = block.offset();
      }
      return (int) (position - arrayOffset);
    }

    @Override
    public int read() {
      int index = locate(1);
      position++;
      return array[index] & 0xFF;
    }

    @Override
    public int read(byte[] into, int offset, int length) {
      if (length == 0) {
        return 0;
      }
      int index = locate(length);
      int count = Math.min(length, array.length - index);
      System.arraycopy(array, index, into, offset, count);
      position += count;
      return count;
    }

    /** The bytes up to the end of the file, which no length in it can pass. */
    @Override
    public int available() {
      return (int) Math.max(0, Math.min(Integer.MAX_VALUE, file.length() - position));
    }

    /** The next bytes, valid until the next call. They are copied only if they span blocks. */
    public Slice slice(int length) {
      if (length < 0 || position + length > file.length()) {
        throw new CorruptFileException(
            "a page of %,d bytes runs past the end of the file".formatted(length));
      }
      if (length == 0) {
        return Slice.of(new byte[0]);
      }
      int index = locate(length);
      if (index + length <= array.length) {
        position += length;
        return new Slice(array, index, length);
      }
      if (stitched.length < length) {
        stitched = new byte[length + length / 8];
      }
      for (int done = 0; done < length; ) {
        done += read(stitched, done, length - done);
      }
      return new Slice(stitched, 0, length);
    }
  }
}

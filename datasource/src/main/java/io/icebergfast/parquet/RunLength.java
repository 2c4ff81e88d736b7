package io.icebergfast.parquet;

import io.icebergfast.io.ByteReader;
import io.icebergfast.io.CorruptFileException;
import io.icebergfast.io.Slice;
import java.util.Arrays;

/**
 * Decodes Parquet's hybrid of repeated and bit-packed runs, used for levels and dictionary ids.
 * Each call goes on where the last one stopped.
 */
final class RunLength {
  private final ByteReader in;
  private final int width;
  private boolean highBitFirst;

  // The current run: one repeated value, or packed values from an index of the array.
  private int length;
  private int taken;
  private boolean packed;
  private int repeated;
  private int start;

  RunLength(Slice encoded, int width) {
    if (width > Integer.SIZE) {
      throw new CorruptFileException("a run has values of " + width + " bits");
    }
    this.in = new ByteReader(encoded);
    this.width = width;
    this.length = width == 0 ? Integer.MAX_VALUE : 0;
  }

  /** The deprecated BIT_PACKED levels: one run, whose bits go from the most significant. */
  static RunLength ofBitPacked(Slice encoded, int width) {
    RunLength levels = new RunLength(encoded, width);
    levels.highBitFirst = true;
    levels.startPacked(Integer.MAX_VALUE);
    return levels;
  }

  static int bitWidth(int largest) {
    return Integer.SIZE - Integer.numberOfLeadingZeros(largest);
  }

  void read(int[] out, int count) {
    for (int done = 0, run; done < count; done += run, taken += run) {
      run = available(count - done);
      if (!packed) {
        Arrays.fill(out, done, done + run, repeated);
        continue;
      }
      // A group of eight starts at a whole byte.
      int single = highBitFirst ? run : Math.min(run, -taken & 7);
      for (int i = 0; i < single; i++) {
        out[done + i] = packedAt(taken + i);
      }
      if (single < run) {
        int from = start + (taken + single) / 8 * width;
        unpack(in.array(), from, width, out, done + single, run - single);
      }
    }
  }

  void skip(int count) {
    for (int done = 0, run; done < count; done += run, taken += run) {
      run = available(count - done);
    }
  }

  /** Passes over some values, and returns how many of them are the given one. */
  int skipAndCount(int count, int value) {
    int found = 0;
    for (int done = 0, run; done < count; done += run, taken += run) {
      run = available(count - done);
      for (int i = 0; packed && i < run; i++) {
        found += packedAt(taken + i) == value ? 1 : 0;
      }
      found += !packed && repeated == value ? run : 0;
    }
    return found;
  }

  /** Passes over some values if one run repeats the given one, as it does where nothing is null. */
  boolean skipIfAll(int count, int value) {
    boolean all = count == 0 || (available(count) == count && !packed && repeated == value);
    taken += all ? count : 0;
    return all;
  }

  /** How many of the wanted values the current run has, after moving on from one that is spent. */
  private int available(int wanted) {
    while (taken == length) {
      long header = in.unsignedVarint() & 0xFFFF_FFFFL;
      taken = 0;
      if ((header & 1) == 0) {
        long bits = LittleEndian.paddedLongAt(in.array(), in.skip((width + 7) / 8));
        packed = false;
        repeated = (int) (bits & ((1L << width) - 1));
        length = (int) (header >>> 1);
      } else {
        startPacked(header >>> 1);
      }
    }
    return Math.min(wanted, length - taken);
  }

  private void startPacked(long groups) {
    // Some writers leave out the padding of the last group.
    boolean whole = groups * width <= in.remaining();
    length = (int) Math.min(Integer.MAX_VALUE, whole ? groups * 8 : in.remaining() * 8L / width);
    start = in.skip(whole ? groups * width : in.remaining());
    packed = true;
  }

  private int packedAt(int index) {
    long bit = (long) index * width;
    long word = LittleEndian.paddedLongAt(in.array(), start + (int) (bit >>> 3));
    return (int)
        (highBitFirst
            ? (Long.reverseBytes(word) << (bit & 7)) >>> (Long.SIZE - width)
            : (word >>> (bit & 7)) & ((1L << width) - 1));
  }

  private static void unpack(byte[] in, int start, int width, int[] out, int at, int count) {
    long mask = (1L << width) - 1;
    int done = 0;
    // A group of eight values takes `width` bytes, and a load may read eight bytes past its start.
    int groups = Math.min(count / 8, (in.length - start - Long.BYTES) / width);
    if (width <= 16) {
      // Four values fit one load, even where the second four start in the middle of a byte.
      int half = width / 2;
      int shift = (width & 1) * 4;
      for (int group = 0, from = start; group < groups; group++, from += width, done += 8) {
        long low = LittleEndian.longAt(in, from);
        long high = LittleEndian.longAt(in, from + half) >>> shift;
        int to = at + done;
        out[to] = (int) (low & mask);
        out[to + 1] = (int) ((low >>> width) & mask);
        out[to + 2] = (int) ((low >>> (2 * width)) & mask);
        out[to + 3] = (int) ((low >>> (3 * width)) & mask);
        out[to + 4] = (int) (high & mask);
        out[to + 5] = (int) ((high >>> width) & mask);
        out[to + 6] = (int) ((high >>> (2 * width)) & mask);
        out[to + 7] = (int) ((high >>> (3 * width)) & mask);
      }
    }
    for (long bit = (long) done * width; done < count; done++, bit += width) {
      out[at + done] =
          (int) ((LittleEndian.paddedLongAt(in, start + (int) (bit >>> 3)) >>> (bit & 7)) & mask);
    }
  }
}

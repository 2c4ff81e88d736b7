package io.icebergfast.parquet;

import io.icebergfast.io.ByteReader;
import io.icebergfast.io.CorruptFileException;
import io.icebergfast.io.Slice;
import java.util.Arrays;

/** Decodes Parquet's hybrid of repeated and bit-packed runs, used for levels and dictionary ids. */
final class RunLength {
  private RunLength() {}

  static int bitWidth(int largest) {
    return Integer.SIZE - Integer.numberOfLeadingZeros(largest);
  }

  /** Whether one run repeats the level throughout, as it does in a page without nulls. */
  static boolean isOneRunOf(Slice levels, int level, int count) {
    if (levels.length() < 2 || level > 0xFF) {
      return false;
    }
    ByteReader in = new ByteReader(levels);
    long header = in.unsignedVarint();
    return (header & 1) == 0 && (header >>> 1) >= count && in.unsignedByte() == level;
  }

  static void decode(Slice encoded, int width, int[] out, int count) {
    if (width > Integer.SIZE) {
      throw new CorruptFileException("a run has values of " + width + " bits");
    }
    if (width == 0) {
      Arrays.fill(out, 0, count, 0);
      return;
    }
    ByteReader in = new ByteReader(encoded);
    byte[] array = in.array();
    for (int done = 0; done < count; ) {
      long header = in.unsignedVarint() & 0xFFFF_FFFFL;
      if ((header & 1) == 0) {
        int run = (int) Math.min(header >>> 1, count - done);
        long value =
            LittleEndian.paddedLongAt(array, in.skip((width + 7) / 8)) & ((1L << width) - 1);
        Arrays.fill(out, done, done + run, (int) value);
        done += run;
      } else {
        int run = (int) Math.min((header >>> 1) * 8, count - done);
        // Some writers leave out the padding of the last group.
        unpack(array, in.skip(((long) run * width + 7) / 8), width, out, done, run);
        done += run;
      }
    }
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

  /** Decodes the deprecated BIT_PACKED levels, whose bits run from the most significant. */
  static void decodeBitPacked(Slice encoded, int width, int[] out, int count) {
    long bit = 0;
    for (int i = 0; i < count; i++) {
      int value = 0;
      for (int j = 0; j < width; j++, bit++) {
        value =
            (value << 1)
                | ((encoded.array()[encoded.start() + (int) (bit >>> 3)] >> (7 - (int) (bit & 7)))
                    & 1);
      }
      out[i] = value;
    }
  }
}

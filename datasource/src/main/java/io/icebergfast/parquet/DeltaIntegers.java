package io.icebergfast.parquet;

import io.icebergfast.io.ByteReader;
import io.icebergfast.io.CorruptFileException;
import io.icebergfast.io.Slice;
import io.icebergfast.vector.LongVector;

/** Decodes DELTA_BINARY_PACKED. A 32-bit column's sums wrap, so its caller keeps the low halves. */
final class DeltaIntegers {
  private final ByteReader in;
  private final long miniblocks;
  private final long miniblockSize;
  private long value;
  private boolean firstTaken;
  private int inLaterMiniblocks;

  // The current block.
  private long leastDelta;
  private int nextWidth;
  private int widthsEnd;

  // The current miniblock.
  private int start;
  private int width;
  private int length;
  private int taken;

  DeltaIntegers(Slice encoded, int count) {
    in = new ByteReader(encoded);
    long blockSize = in.unsignedVarint();
    miniblocks = in.unsignedVarint();
    long total = in.unsignedVarint();
    value = in.zigzagVarint();
    if (miniblocks <= 0
        || blockSize < miniblocks
        || blockSize > Integer.MAX_VALUE
        || total != count) {
      throw new CorruptFileException("a delta-encoded page has an impossible header");
    }
    miniblockSize = blockSize / miniblocks;
    inLaterMiniblocks = count - 1;
  }

  /** The bytes that follow the integers, found without decoding them. */
  static Slice after(Slice encoded, int count) {
    DeltaIntegers integers = new DeltaIntegers(encoded, count);
    while (integers.inLaterMiniblocks > 0) {
      integers.nextMiniblock();
    }
    return integers.in.slice(integers.in.remaining());
  }

  /** Replaces the vector's contents with the next values, of which there is at least one. */
  void read(int count, LongVector into) {
    into.clear();
    long[] out = into.extend(count);
    int done = 0;
    if (!firstTaken) {
      firstTaken = true;
      out[done++] = value;
    }
    while (done < count) {
      if (taken == length) {
        nextMiniblock();
      }
      int run = Math.min(length - taken, count - done);
      sum(out, done, done + run);
      taken += run;
      done += run;
    }
  }

  private void sum(long[] out, int from, int to) {
    byte[] array = in.array();
    int bits = width;
    long mask = bits >= Long.SIZE ? -1 : (1L << bits) - 1;
    long bit = (long) taken * bits;
    long sum = value;
    for (int i = from; i < to; i++, bit += bits) {
      int index = start + (int) (bit >>> 3);
      int shift = (int) (bit & 7);
      long delta = LittleEndian.paddedLongAt(array, index) >>> shift;
      if (bits + shift > Long.SIZE) {
        delta |= (long) array[index + Long.BYTES] << (Long.SIZE - shift);
      }
      sum += leastDelta + (delta & mask);
      out[i] = sum;
    }
    value = sum;
  }

  private void nextMiniblock() {
    if (inLaterMiniblocks <= 0) {
      throw new CorruptFileException("a page is too short for its values");
    }
    if (nextWidth == widthsEnd) {
      leastDelta = in.zigzagVarint();
      nextWidth = in.skip(miniblocks);
      widthsEnd = nextWidth + (int) miniblocks;
    }
    width = in.array()[nextWidth++] & 0xFF;
    if (width > Long.SIZE) {
      throw new CorruptFileException("a delta has " + width + " bits");
    }
    length = (int) Math.min(miniblockSize, inLaterMiniblocks);
    inLaterMiniblocks -= length;
    taken = 0;
    // Padding is passed over where it is there, since bytes may follow it.
    start =
        in.skip(
            Math.max(
                ((long) length * width + 7) / 8,
                Math.min(miniblockSize * width / 8, in.remaining())));
  }
}

package io.icebergfast.parquet;

import io.icebergfast.config.Limits;
import io.icebergfast.io.ByteReader;
import io.icebergfast.io.CorruptFileException;
import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.LongVector;

/** Decodes the three delta encodings. */
final class Deltas {
  private final LongVector lengths = new LongVector();
  private final LongVector prefixes = new LongVector();
  private final BytesVector suffixes = new BytesVector();

  private final Limits limits;

  Deltas(Limits limits) {
    this.limits = limits;
  }

  /** DELTA_BINARY_PACKED. A 32-bit column's sums wrap, so its caller keeps their low halves. */
  static void integers(ByteReader in, int count, LongVector into) {
    long blockSize = in.unsignedVarint();
    long miniblocks = in.unsignedVarint();
    long total = in.unsignedVarint();
    long value = in.zigzagVarint();
    if (miniblocks <= 0
        || blockSize < miniblocks
        || blockSize > Integer.MAX_VALUE
        || total != count) {
      throw new CorruptFileException("a delta-encoded page has an impossible header");
    }
    long miniblockSize = blockSize / miniblocks;
    byte[] array = in.array();
    into.clear();
    long[] out = into.extend(count);
    out[0] = value;
    for (int done = 1; done < count; ) {
      long leastDelta = in.zigzagVarint();
      int widths = in.skip(miniblocks);
      for (int miniblock = 0; miniblock < miniblocks && done < count; miniblock++) {
        int width = array[widths + miniblock] & 0xFF;
        if (width > Long.SIZE) {
          throw new CorruptFileException("a delta has " + width + " bits");
        }
        int run = (int) Math.min(miniblockSize, count - done);
        // Padding is passed over where it is there, since bytes may follow it.
        int start =
            in.skip(
                Math.max(
                    ((long) run * width + 7) / 8,
                    Math.min(miniblockSize * width / 8, in.remaining())));
        long mask = width >= Long.SIZE ? -1 : (1L << width) - 1;
        long bit = 0;
        for (int i = 0; i < run; i++, bit += width) {
          int index = start + (int) (bit >>> 3);
          int shift = (int) (bit & 7);
          long delta = LittleEndian.paddedLongAt(array, index) >>> shift;
          if (width + shift > Long.SIZE) {
            delta |= (long) array[index + Long.BYTES] << (Long.SIZE - shift);
          }
          value += leastDelta + (delta & mask);
          out[done++] = value;
        }
      }
    }
  }

  /** DELTA_LENGTH_BYTE_ARRAY. */
  void lengthsThenBytes(ByteReader in, int count, BytesVector into) {
    integers(in, count, lengths);
    into.borrow(in.array(), count);
    for (int i = 0; i < count; i++) {
      into.starts()[i] = in.skip(lengths.getInt(i));
      into.lengths()[i] = lengths.getInt(i);
    }
  }

  /** DELTA_BYTE_ARRAY. */
  void prefixesThenSuffixes(ByteReader in, int count, BytesVector into) {
    integers(in, count, prefixes);
    lengthsThenBytes(in, count, suffixes);
    into.clear();
    long shared = 0;
    for (int i = 0; i < count; i++) {
      int prefix = prefixes.getInt(i);
      if (prefix < 0 || prefix > (i == 0 ? 0 : into.lengths()[i - 1])) {
        throw new CorruptFileException("a value shares more bytes than the one before it has");
      }
      shared += prefix;
      limits.checkPage("a decoded page", shared);
      into.appendBytes(into.data(), i == 0 ? 0 : into.starts()[i - 1], prefix);
      into.appendToLast(suffixes.data(), suffixes.starts()[i], suffixes.lengths()[i]);
    }
  }
}

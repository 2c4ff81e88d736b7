package io.icebergfast.deletes;

import io.icebergfast.cache.Weighted;
import io.icebergfast.io.CorruptFileException;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.CRC32;
import org.roaringbitmap.ContainerPointer;
import org.roaringbitmap.PeekableIntIterator;
import org.roaringbitmap.RoaringBitmap;

/** Deleted positions in one data file: a bitmap of low halves for each high half. */
final class PositionSet implements Weighted {
  private static final int MAGIC = 1681511377;

  private final Map<Integer, RoaringBitmap> bitmaps = new HashMap<>();

  /** Decodes a deletion vector: its length, the magic, the bitmaps, and a checksum of those two. */
  static PositionSet ofVector(byte[] blob, long cardinality) throws IOException {
    DataInputStream in = new DataInputStream(new ByteArrayInputStream(blob));
    int length = blob.length - 2 * Integer.BYTES;
    if (length < Integer.BYTES
        || in.readInt() != length
        || Integer.reverseBytes(in.readInt()) != MAGIC) {
      throw new CorruptFileException("there is no deletion vector where its manifest says");
    }
    CRC32 checksum = new CRC32();
    checksum.update(blob, Integer.BYTES, length);
    if ((int) checksum.getValue() != ByteBuffer.wrap(blob).getInt(Integer.BYTES + length)) {
      throw new CorruptFileException("a deletion vector fails its checksum");
    }
    PositionSet positions = new PositionSet();
    try {
      for (long left = Long.reverseBytes(in.readLong()); left > 0; left--) {
        RoaringBitmap bitmap = new RoaringBitmap();
        positions.bitmaps.put(Integer.reverseBytes(in.readInt()), bitmap);
        bitmap.deserialize(in);
      }
    } catch (IOException | RuntimeException e) {
      throw new CorruptFileException("a deletion vector's bitmaps cannot be parsed", e);
    }
    // Counts and limits rely on the manifest's figure.
    if (positions.bitmaps.values().stream().mapToLong(RoaringBitmap::getLongCardinality).sum()
        != cardinality) {
      throw new CorruptFileException(
          "a deletion vector does not have the "
              + cardinality
              + " positions that its manifest records");
    }
    return positions;
  }

  void add(long position) {
    bitmaps
        .computeIfAbsent((int) (position >>> Integer.SIZE), high -> new RoaringBitmap())
        .add((int) position);
  }

  void clearIn(long firstRow, BitSet rows) {
    long from = firstRow + Math.max(0, rows.nextSetBit(0));
    long end = firstRow + rows.length();
    bitmaps.forEach(
        (high, bitmap) -> {
          long base = (long) high << Integer.SIZE;
          if (from - base < (1L << Integer.SIZE)) {
            PeekableIntIterator lows = bitmap.getIntIterator();
            lows.advanceIfNeeded((int) Math.max(0, from - base));
            for (long position;
                lows.hasNext() && (position = base + Integer.toUnsignedLong(lows.next())) < end; ) {
              rows.clear((int) (position - firstRow));
            }
          }
        });
  }

  @Override
  public long weight() {
    // The bitmap's own figure leaves out each container's object, array header and spare room.
    return 128
        + bitmaps.values().stream()
            .mapToLong(bitmap -> 128 + bitmap.getLongSizeInBytes() + 52L * containers(bitmap))
            .sum();
  }

  private static int containers(RoaringBitmap bitmap) {
    int count = 0;
    for (ContainerPointer at = bitmap.getContainerPointer();
        at.getContainer() != null;
        at.advance()) {
      count++;
    }
    return count;
  }
}

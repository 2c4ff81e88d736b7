package io.icebergfast.io;

/** Reads Parquet's and Avro's variable-length integers, within the bounds of a slice. */
public final class ByteReader {
  private final byte[] array;
  private final int end;
  private int position;

  public ByteReader(Slice slice) {
    this.array = slice.array();
    this.position = slice.start();
    this.end = slice.end();
  }

  public byte[] array() {
    return array;
  }

  public int remaining() {
    return end - position;
  }

  /** Passes over some bytes, and returns the index in the array of the first. */
  public int skip(long count) {
    if (count < 0 || count > end - position) {
      throw new CorruptFileException("a value runs past the end of its block");
    }
    int start = position;
    position += (int) count;
    return start;
  }

  public Slice slice(long count) {
    return new Slice(array, skip(count), (int) count);
  }

  public int unsignedByte() {
    return array[skip(1)] & 0xFF;
  }

  public long unsignedVarint() {
    long value = 0;
    for (int at = position, shift = 0; at < end && shift < Long.SIZE; shift += 7) {
      byte next = array[at++];
      value |= (long) (next & 0x7F) << shift;
      if (next >= 0) {
        position = at;
        return value;
      }
    }
    throw new CorruptFileException("a number runs past the end of its block");
  }

  public long zigzagVarint() {
    long value = unsignedVarint();
    return (value >>> 1) ^ -(value & 1);
  }
}

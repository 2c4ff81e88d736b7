package io.icebergfast.io;

import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Objects;

/** Bytes within an array that someone else owns. */
public record Slice(byte[] array, int start, int length) {
  public Slice {
    Objects.checkFromIndexSize(start, length, array.length);
  }

  public static Slice of(byte[] array) {
    return new Slice(array, 0, array.length);
  }

  public int end() {
    return start + length;
  }

  /** A part whose place comes from a file, and so may be wrong. */
  public Slice part(int from, int count) {
    if (from < 0 || count < 0 || count > length - from) {
      throw new CorruptFileException("a section runs past the end of its block");
    }
    return new Slice(array, start + from, count);
  }

  public Slice from(int from) {
    return part(from, length - from);
  }

  public byte[] copy() {
    return Arrays.copyOfRange(array, start, end());
  }

  public InputStream stream() {
    return new ByteArrayInputStream(array, start, length);
  }
}

package io.icebergfast.parquet;

import io.icebergfast.config.Limits;
import io.icebergfast.io.ByteReader;
import io.icebergfast.io.CorruptFileException;
import io.icebergfast.io.Slice;
import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.LongVector;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Decodes DELTA_LENGTH_BYTE_ARRAY, and DELTA_BYTE_ARRAY, which puts shared prefixes before it. */
final class DeltaStrings {
  /** Memory that outlasts a page. */
  record Scratch(LongVector lengths, LongVector prefixes) {
    Scratch() {
      this(new LongVector(), new LongVector());
    }
  }

  private final Limits limits;
  private final Scratch scratch;
  private final @Nullable DeltaIntegers prefixes;
  private final DeltaIntegers lengths;
  private final ByteReader bytes;
  private byte[] last = {};

  DeltaStrings(Slice encoded, int count, boolean hasPrefixes, Limits limits, Scratch scratch) {
    Slice suffixes = hasPrefixes ? DeltaIntegers.after(encoded, count) : encoded;
    this.limits = limits;
    this.scratch = scratch;
    this.prefixes = hasPrefixes ? new DeltaIntegers(encoded, count) : null;
    this.lengths = new DeltaIntegers(suffixes, count);
    this.bytes = new ByteReader(DeltaIntegers.after(suffixes, count));
  }

  /** Replaces the vector's contents with the next values, of which there is at least one. */
  void read(int count, BytesVector into) {
    lengths.read(count, scratch.lengths);
    if (prefixes != null) {
      prefixes.read(count, scratch.prefixes);
      join(count, into);
      return;
    }
    into.borrow(bytes.array(), count);
    for (int i = 0; i < count; i++) {
      into.starts()[i] = bytes.skip(scratch.lengths.getInt(i));
      into.lengths()[i] = scratch.lengths.getInt(i);
    }
  }

  private void join(int count, BytesVector into) {
    into.clear();
    long shared = 0;
    for (int i = 0; i < count; i++) {
      int prefix = scratch.prefixes.getInt(i);
      if (prefix < 0 || prefix > (i == 0 ? last.length : into.lengths()[i - 1])) {
        throw new CorruptFileException("a value shares more bytes than the one before it has");
      }
      shared += prefix;
      limits.checkPage("a decoded page", shared);
      into.appendBytes(i == 0 ? last : into.data(), i == 0 ? 0 : into.starts()[i - 1], prefix);
      int suffix = scratch.lengths.getInt(i);
      into.appendToLast(bytes.array(), bytes.skip(suffix), suffix);
    }
    int start = into.starts()[count - 1];
    last = Arrays.copyOfRange(into.data(), start, start + into.lengths()[count - 1]);
  }
}

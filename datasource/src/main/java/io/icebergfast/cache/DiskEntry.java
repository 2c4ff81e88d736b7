package io.icebergfast.cache;

import io.icebergfast.config.BuildInfo;
import io.icebergfast.io.CorruptFileException;
import io.icebergfast.io.Slice;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One file of the disk cache: format version, source digest and key, value, checksum. */
public final class DiskEntry {
  static final int VERSION = 2;

  // An entry holds which statistics its decoder trusted, so it is good only for the code that wrote
  // it.
  private static final String SOURCES = BuildInfo.get("sources");

  private static final Logger LOG = LoggerFactory.getLogger(DiskEntry.class);

  private DiskEntry() {}

  public static <T> Slice encode(String key, T value, DiskCodec<T> codec) {
    long expected = 4096 + (value instanceof Weighted weighted ? weighted.weight() : 0);
    EntryWriter out =
        new EntryWriter((int) Math.min(expected, 1 << 30)).number(VERSION).text(versioned(key));
    codec.writer().accept(value, out);
    return out.number(checksum(out.written())).written();
  }

  /** Returns null at any mismatch. Storage has the original, so even our own bug fails no query. */
  public static <T> @Nullable T decode(Slice entry, String key, DiskCodec<T> codec) {
    try {
      return parse(entry, key, codec);
    } catch (RuntimeException e) {
      LOG.warn(
          "iceberg-fast had an internal error in its disk cache, and reads from storage instead. Please report this.",
          e);
      return null;
    }
  }

  /** Returns null at any mismatch, and throws only for a bug. */
  public static <T> @Nullable T parse(Slice entry, String key, DiskCodec<T> codec) {
    try {
      Slice body = entry.part(0, entry.length() - Long.BYTES);
      EntryReader in = new EntryReader(body);
      boolean matches =
          new EntryReader(entry.from(body.length())).number() == checksum(body)
              && in.number() == VERSION
              && in.text().equals(versioned(key));
      return matches ? codec.reader().apply(in) : null;
    } catch (CorruptFileException malformed) {
      return null;
    }
  }

  static String versioned(String key) {
    return SOURCES + " " + key;
  }

  static long checksum(Slice bytes) {
    CRC32C checksum = new CRC32C();
    checksum.update(bytes.array(), bytes.start(), bytes.length());
    return checksum.getValue();
  }
}

package io.icebergfast.predicate;

import static java.util.Objects.requireNonNull;

import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.iceberg.types.Type;

/** Covers a join's keys with a few ranges, without sorting them. */
public final class KeyRanges {
  // The span of the keys is cut into this many equal parts, and an empty one ends a range.
  private static final int PARTS = 256;

  private KeyRanges() {}

  /** There must be a key, and none may be null. */
  public static ValueSet of(Type type, FlatVector keys) {
    int[] ends = {0, 0};
    IntStream.range(1, keys.size()).forEach(key -> widen(ends, keys, key));
    int shared =
        keys instanceof BytesVector
            ? Math.max(0, Arrays.mismatch(keys.getBinary(ends[0]), keys.getBinary(ends[1])))
            : 0;
    double first = position(keys, ends[0], shared);
    double span = Math.max(1, position(keys, ends[1], shared) - first);
    int[][] parts = new int[PARTS + 2][];
    for (int key = 0; key < keys.size(); key++) {
      int part = (int) ((position(keys, key, shared) - first) / span * PARTS);
      if (parts[part] == null) {
        parts[part] = new int[] {key, key};
      }
      widen(parts[part], keys, key);
    }
    ValueSet ranges = ValueSet.NONE;
    for (int from = 0, to = 0; to < parts.length; to++) {
      if (parts[to] == null) {
        if (from < to) {
          ranges =
              ranges.union(
                  ValueSet.between(
                      type,
                      requireNonNull(keys.valueAt(parts[from][0])),
                      requireNonNull(keys.valueAt(parts[to - 1][1]))));
        }
        from = to + 1;
      }
    }
    return ranges;
  }

  private static void widen(int[] ends, FlatVector keys, int key) {
    ends[0] = keys.compare(key, keys, ends[0]) < 0 ? key : ends[0];
    ends[1] = keys.compare(key, keys, ends[1]) > 0 ? key : ends[1];
  }

  /** Never smaller for a greater key. A string counts by six bytes after those that all share. */
  private static double position(FlatVector keys, int key, int shared) {
    if (!(keys instanceof BytesVector strings)) {
      return (double) ((LongVector) keys).values()[key];
    }
    double position = 0;
    for (int i = shared; i < shared + 6; i++) {
      position =
          256 * position
              + (i < strings.lengths()[key] ? strings.data()[strings.starts()[key] + i] & 0xff : 0);
    }
    return position;
  }
}

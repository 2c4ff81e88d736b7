package io.icebergfast.predicate;

import static java.util.Objects.requireNonNull;

import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.OrderedValues;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.TreeSet;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/**
 * A set of {@link OrderedValues}, held as the sorted boundaries at which membership flips. Every
 * comparison, IN list and prefix test is such a set, and so is its negation. Two values of the same
 * rank (the number of boundaries at or below them) have no flip between them, which is all that
 * pruning needs.
 */
public final class ValueSet implements Serializable {
  private static final long serialVersionUID = 1;
  public static final ValueSet NONE = new ValueSet(false, List.of());
  public static final ValueSet ALL = NONE.complement();

  private final boolean startsInside;
  // At most one of the two has elements.
  private final long[] longs;
  private final byte[][] bytes;

  private ValueSet(boolean startsInside, List<Object> boundaries) {
    boolean ofBytes = !boundaries.isEmpty() && boundaries.get(0) instanceof byte[];
    this.startsInside = startsInside;
    this.longs =
        ofBytes ? new long[0] : boundaries.stream().mapToLong(value -> (long) value).toArray();
    this.bytes =
        ofBytes
            ? boundaries.stream().map(value -> (byte[]) value).toArray(byte[][]::new)
            : new byte[0][];
  }

  /** The values that SQL calls greater than or equal to this one. */
  public static ValueSet atLeast(Type type, Object value) {
    return new ValueSet(false, List.of(isZero(type, value) ? OrderedValues.NEGATIVE_ZERO : value));
  }

  public static ValueSet above(Type type, Object value) {
    Object next = successor(isZero(type, value) ? OrderedValues.POSITIVE_ZERO : value);
    return next == null ? NONE : new ValueSet(false, List.of(next));
  }

  /** The values that SQL calls equal to one of these. */
  public static ValueSet anyOf(Type type, Collection<Object> values) {
    TreeSet<Object> sorted = new TreeSet<>(OrderedValues::compare);
    for (Object value : values) {
      sorted.addAll(
          isZero(type, value)
              ? List.of(OrderedValues.NEGATIVE_ZERO, OrderedValues.POSITIVE_ZERO)
              : List.of(value));
    }
    List<Object> boundaries = new ArrayList<>();
    for (Object value : sorted) {
      int last = boundaries.size() - 1;
      if (last >= 0 && OrderedValues.compare(boundaries.get(last), value) == 0) {
        boundaries.remove(last);
      } else {
        boundaries.add(value);
      }
      Object next = successor(value);
      if (next != null) {
        boundaries.add(next);
      }
    }
    return new ValueSet(false, boundaries);
  }

  public static ValueSet startingWith(byte[] prefix) {
    byte[] after = OrderedValues.afterPrefix(prefix);
    return new ValueSet(false, after == null ? List.<Object>of(prefix) : List.of(prefix, after));
  }

  private static boolean isZero(Type type, Object value) {
    return OrderedValues.isFloating(type) && OrderedValues.toDouble((long) value) == 0;
  }

  private static @Nullable Object successor(Object value) {
    if (value instanceof byte[] raw) {
      return Arrays.copyOf(raw, raw.length + 1);
    }
    return (long) value == Long.MAX_VALUE ? null : (long) value + 1;
  }

  public ValueSet complement() {
    return new ValueSet(!startsInside, boundaries());
  }

  ValueSet intersect(ValueSet other) {
    if (equals(ALL) || other.equals(ALL)) {
      return equals(ALL) ? other : this;
    }
    TreeSet<Object> flips = new TreeSet<>(OrderedValues::compare);
    flips.addAll(boundaries());
    flips.addAll(other.boundaries());
    boolean inside = startsInside && other.startsInside;
    List<Object> boundaries = new ArrayList<>();
    for (Object value : flips) {
      if (inside != (contains(value) && other.contains(value))) {
        inside = !inside;
        boundaries.add(value);
      }
    }
    return new ValueSet(startsInside && other.startsInside, boundaries);
  }

  ValueSet union(ValueSet other) {
    return complement().intersect(other.complement()).complement();
  }

  /** Whether the values below the first boundary are members. */
  public boolean startsInside() {
    return startsInside;
  }

  /** The values at which membership flips, in order. */
  public List<Object> boundaries() {
    return longs.length > 0
        ? Arrays.stream(longs).<Object>mapToObj(value -> value).toList()
        : List.<Object>of((Object[]) bytes);
  }

  /** The members, or null if there are more than {@code most}. */
  public @Nullable List<Object> members(int most) {
    List<Object> boundaries = boundaries();
    if (startsInside || boundaries.size() % 2 == 1) {
      return null;
    }
    List<Object> members = new ArrayList<>();
    for (int i = 0; i < boundaries.size(); i += 2) {
      Object value = boundaries.get(i);
      Object end = boundaries.get(i + 1);
      boolean endless =
          value instanceof byte[] from
              ? !isZeroPadded(from, (byte[]) end)
              : Long.compareUnsigned((long) end - (long) value, most - members.size()) > 0;
      if (endless || members.size() >= most) {
        return null;
      }
      for (; OrderedValues.compare(value, end) < 0; value = requireNonNull(successor(value))) {
        members.add(value);
      }
    }
    return members;
  }

  private static boolean isZeroPadded(byte[] value, byte[] longer) {
    return longer.length > value.length
        && Arrays.equals(Arrays.copyOf(value, longer.length), longer);
  }

  public boolean contains(Object value) {
    return isInside(rank(value));
  }

  private int rank(Object value) {
    return value instanceof byte[] raw ? rank(raw, 0, raw.length) : rank((long) value);
  }

  /** The {@link Verdict} on all values from one to another. */
  byte evaluate(Object least, Object greatest) {
    return rank(least) != rank(greatest)
        ? Verdict.SOME
        : contains(least) ? Verdict.ALL : Verdict.NONE;
  }

  /** Also the highest rank. */
  public int boundaryCount() {
    return longs.length + bytes.length;
  }

  /** The values from one to another, both included. */
  static ValueSet between(Type type, Object least, Object greatest) {
    return atLeast(type, least).intersect(above(type, greatest).complement());
  }

  /** The union of inclusive ranges that do not overlap. */
  static ValueSet ofRanges(List<long[]> ranges) {
    TreeSet<Object> flips = new TreeSet<>();
    for (long[] range : ranges) {
      for (Object flip : Arrays.asList(range[0], successor(range[1]))) {
        if (flip != null && !flips.remove(flip)) {
          flips.add(flip);
        }
      }
    }
    return new ValueSet(false, List.copyOf(flips));
  }

  public boolean contains(FlatVector column, int row) {
    return isInside(rank(column, row));
  }

  boolean containsNan() {
    return isInside(rank(OrderedValues.NAN));
  }

  boolean isInside(int rank) {
    return startsInside == ((rank & 1) == 0);
  }

  int rank(FlatVector column, int row) {
    return column instanceof BytesVector slices
        ? rank(slices.data(), slices.starts()[row], slices.lengths()[row])
        : rank(((LongVector) column).values()[row]);
  }

  private int rank(long value) {
    int found = Arrays.binarySearch(longs, value);
    return found < 0 ? -found - 1 : found + 1;
  }

  private int rank(byte[] data, int start, int length) {
    int low = 0;
    int high = bytes.length;
    while (low < high) {
      int middle = (low + high) >>> 1;
      byte[] boundary = bytes[middle];
      if (Arrays.compareUnsigned(boundary, 0, boundary.length, data, start, start + length) <= 0) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /**
   * Writes for each slot whether its value is a member. What is written for a null is arbitrary.
   */
  @SuppressWarnings("ShortCircuitBoolean") // A branch for each row would be mispredicted.
  public void test(FlatVector column, boolean[] members) {
    int size = column.size();
    if (boundaryCount() == 0) {
      Arrays.fill(members, 0, size, startsInside);
    } else if (column instanceof LongVector vector && longs.length <= 2) {
      long[] values = vector.values();
      long least = longs[0];
      long greatest = longs.length == 2 ? longs[1] - 1 : Long.MAX_VALUE;
      for (int i = 0; i < size; i++) {
        members[i] = (values[i] < least | values[i] > greatest) == startsInside;
      }
    } else if (column instanceof LongVector vector) {
      testMany(vector, members);
    } else if (column instanceof BytesVector vector && isSingleByteString()) {
      testEqual(vector, bytes[0], members);
    } else {
      for (int i = 0; i < size; i++) {
        members[i] = contains(column, i);
      }
    }
  }

  /** In clustered data most values have the rank of the one before, and need no search. */
  private void testMany(LongVector vector, boolean[] members) {
    long[] values = vector.values();
    int rank = 0;
    for (int i = 0; i < vector.size(); i++) {
      if ((rank > 0 && values[i] < longs[rank - 1])
          || (rank < longs.length && values[i] >= longs[rank])) {
        rank = rank(values[i]);
      }
      members[i] = isInside(rank);
    }
  }

  private boolean isSingleByteString() {
    return bytes.length == 2
        && bytes[0].length > 0
        && bytes[1].length == bytes[0].length + 1
        && isZeroPadded(bytes[0], bytes[1]);
  }

  private void testEqual(BytesVector vector, byte[] value, boolean[] members) {
    byte[] data = vector.data();
    int[] starts = vector.starts();
    int[] lengths = vector.lengths();
    int last = value.length - 1;
    int middle = last / 2;
    for (int i = 0; i < vector.size(); i++) {
      // Unequal values often share a prefix. One byte of hex digits would match too often to
      // predict.
      boolean equal =
          lengths[i] == value.length
              && ((data[starts[i] + last] ^ value[last])
                      | (data[starts[i] + middle] ^ value[middle]))
                  == 0
              && Arrays.equals(data, starts[i], starts[i] + last, value, 0, last);
      members[i] = equal != startsInside;
    }
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ValueSet that
        && startsInside == that.startsInside
        && Arrays.equals(longs, that.longs)
        && Arrays.deepEquals(bytes, that.bytes);
  }

  @Override
  public int hashCode() {
    return Objects.hash(startsInside, Arrays.hashCode(longs), Arrays.deepHashCode(bytes));
  }
}

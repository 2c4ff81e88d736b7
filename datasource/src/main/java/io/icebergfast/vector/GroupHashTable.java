package io.icebergfast.vector;

import java.util.List;
import org.apache.iceberg.types.Type;

/**
 * Numbers the distinct tuples of some columns from zero, in a hash table of primitives. Null equals
 * null. Once nothing more is added, any number of threads may search it.
 */
public final class GroupHashTable {
  private final FlatVector[] keys;
  // A tuple's number plus one, so that zero is a free slot. At most half are taken.
  private int[] slots;
  private int size;
  // A bit for each hash, small enough for the CPU's cache. Most searches for an absent key end
  // there.
  private long[] bitFilter = {};

  public GroupHashTable(List<Type> types, int expected) {
    this(types.stream().map(FlatVector::forValuesOf).toArray(FlatVector[]::new), expected);
  }

  /** A table that appends each new tuple to some empty vectors. */
  public GroupHashTable(FlatVector[] keys, int expected) {
    this.keys = keys;
    this.slots = new int[Integer.highestOneBit(Math.max(4, Math.min(expected, 1 << 28))) * 4];
  }

  public int size() {
    return size;
  }

  /** The number of the tuple in a row of the columns, or -1. */
  public int find(FlatVector[] columns, int row) {
    return slots[slotOf(columns, row)] - 1;
  }

  /** Builds a bit filter that speeds up {@link #findAll}. Nothing may be added afterwards. */
  public void seal() {
    if (isOneLong(keys)) {
      bitFilter = new long[slots.length / Byte.SIZE];
      for (int number = 0; number < size; number++) {
        int hash = keys[0].hash(number);
        bitFilter[(hash >>> 6) & (bitFilter.length - 1)] |= 1L << hash;
      }
    }
  }

  /**
   * Lists the rows whose tuples are here, in order, with the tuples' numbers.
   *
   * @return how many there are
   */
  public int findAll(FlatVector[] columns, int[] rows, int[] numbers) {
    int found = 0;
    if (!isOneLong(columns) || bitFilter.length == 0) {
      for (int row = 0; row < columns[0].size(); row++) {
        rows[found] = row;
        numbers[found] = find(columns, row);
        found += numbers[found] < 0 ? 0 : 1;
      }
      return found;
    }
    // In passes without a branch, so that the CPU waits for many cache misses at once.
    LongVector probes = (LongVector) columns[0];
    int possible = probeBitFilter(probes, rows);
    for (int i = 0; i < possible; i++) {
      numbers[i] = slots[probes.hash(rows[i]) & (slots.length - 1)] - 1;
    }
    long[] known = ((LongVector) keys[0]).values();
    for (int i = 0; i < possible; i++) {
      // A bit in the bit filter means that the first slot is taken.
      numbers[i] |= known[numbers[i]] == probes.getLong(rows[i]) ? 0 : -1;
    }
    for (int i = 0; i < possible; i++) {
      int row = rows[i];
      int number =
          numbers[i] >= 0 ? numbers[i] : slots[slotOf(probes.getLong(row), probes.hash(row))] - 1;
      rows[found] = row;
      numbers[found] = number;
      found += number < 0 ? 0 : 1;
    }
    return found;
  }

  private int probeBitFilter(LongVector probes, int[] rows) {
    long[] bits = bitFilter;
    int possible = 0;
    for (int row = 0, count = probes.size(); row < count; row++) {
      int hash = probes.hash(row);
      rows[possible] = row;
      possible += (int) (bits[(hash >>> 6) & (bits.length - 1)] >>> hash) & 1;
    }
    return possible;
  }

  /** The number of a tuple, which is added if it is new. */
  public int add(FlatVector[] columns, int row) {
    int slot = slotOf(columns, row);
    if (slots[slot] != 0) {
      return slots[slot] - 1;
    }
    for (int column = 0; column < keys.length; column++) {
      keys[column].appendCopyOf(columns[column], row);
    }
    slots[slot] = ++size;
    makeRoom(0);
    return size - 1;
  }

  /** Gives the number of each row's tuple, and adds those that are new. */
  public void addAll(FlatVector[] columns, int[] numbers) {
    int count = columns[0].size();
    if (!isOneLong(columns)) {
      for (int row = 0; row < count; row++) {
        numbers[row] = add(columns, row);
      }
      return;
    }
    makeRoom(count);
    long[] values = ((LongVector) columns[0]).values();
    // In passes without a branch, so that the CPU waits for many cache misses at once.
    for (int row = 0; row < count; row++) {
      numbers[row] = slots[LongVector.hashOf(values[row]) & (slots.length - 1)] - 1;
    }
    LongVector known = (LongVector) keys[0];
    long[] stored = known.values();
    for (int row = size == 0 ? count : 0; row < count; row++) {
      long bits = stored[Math.max(0, numbers[row])] ^ values[row];
      numbers[row] |= (int) ((bits | -bits) >> 63);
    }
    for (int row = 0; row < count; row++) {
      if (numbers[row] < 0) {
        int slot = slotOf(values[row], LongVector.hashOf(values[row]));
        if (slots[slot] == 0) {
          known.appendLong(values[row]);
          slots[slot] = ++size;
        }
        numbers[row] = slots[slot] - 1;
      }
    }
  }

  private void makeRoom(int more) {
    if (size + more > slots.length / 2) {
      slots = new int[Math.multiplyExact(Integer.highestOneBit(size + more - 1), 4)];
      for (int number = 0; number < size; number++) {
        int slot = hash(keys, number) & (slots.length - 1);
        while (slots[slot] != 0) {
          slot = (slot + 1) & (slots.length - 1);
        }
        slots[slot] = number + 1;
      }
    }
  }

  private int slotOf(long key, int hash) {
    long[] known = ((LongVector) keys[0]).values();
    int mask = slots.length - 1;
    int slot = hash & mask;
    while (slots[slot] != 0 && known[slots[slot] - 1] != key) {
      slot = (slot + 1) & mask;
    }
    return slot;
  }

  private boolean isOneLong(FlatVector[] columns) {
    return columns.length == 1
        && columns[0] instanceof LongVector
        && !columns[0].hasNull()
        && !keys[0].hasNull();
  }

  private int slotOf(FlatVector[] columns, int row) {
    if (isOneLong(columns)) {
      return slotOf(columns[0].getLong(row), columns[0].hash(row));
    }
    int mask = slots.length - 1;
    int slot = hash(columns, row) & mask;
    while (slots[slot] != 0 && !holds(slots[slot] - 1, columns, row)) {
      slot = (slot + 1) & mask;
    }
    return slot;
  }

  private static int hash(FlatVector[] columns, int row) {
    int hash = 0;
    for (FlatVector column : columns) {
      hash = hash * 31 + (column.isNullAt(row) ? 0 : column.hash(row));
    }
    return hash;
  }

  private boolean holds(int number, FlatVector[] columns, int row) {
    for (int column = 0; column < keys.length; column++) {
      boolean isNull = columns[column].isNullAt(row);
      if (isNull != keys[column].isNullAt(number)
          || (!isNull && keys[column].compare(number, columns[column], row) != 0)) {
        return false;
      }
    }
    return true;
  }

  public long weight() {
    long weight = 4L * slots.length + 8L * bitFilter.length;
    for (FlatVector key : keys) {
      weight += key.weight();
    }
    return weight;
  }
}

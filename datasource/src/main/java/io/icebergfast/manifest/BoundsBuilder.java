package io.icebergfast.manifest;

import io.icebergfast.parquet.LittleEndian;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.OrderedValues;
import java.util.Arrays;
import java.util.List;
import org.apache.iceberg.types.Type;

/** Collects {@link Bounds} from values in Iceberg's single-value serialization, row after row. */
final class BoundsBuilder {
  // Year 9999 in milliseconds, which in microseconds is January 1978.
  private static final long MAX_MILLIS = 253_402_300_800_000L;

  private final Type type;
  private final boolean imported;
  private final byte[] flags;
  private final FlatVector lower;
  private final FlatVector upper;
  private final byte[] wideDecimal = new byte[OrderedValues.WIDE_DECIMAL_BYTES];

  BoundsBuilder(Type type, int capacity, boolean imported) {
    this.type = type;
    this.imported = imported;
    this.flags = new byte[capacity];
    this.lower = FlatVector.forValuesOf(type);
    this.upper = FlatVector.forValuesOf(type);
    lower.reserve(capacity);
    upper.reserve(capacity);
  }

  void flag(int row, int more) {
    flags[row] = (byte) (flags[row] | more);
  }

  void bound(int row, boolean isUpper, byte[] array, int start, int length) {
    FlatVector values = isUpper ? upper : lower;
    if (values.size() > row) {
      return;
    }
    if (values.size() < row) {
      values.fill(null, row - values.size());
    }
    boolean usable =
        values instanceof BytesVector bytes
            ? append(bytes, array, start, length)
            : append((LongVector) values, array, start, length);
    flag(row, !usable ? 0 : isUpper ? Bounds.HAS_UPPER : Bounds.HAS_LOWER);
  }

  private boolean append(BytesVector values, byte[] array, int start, int length) {
    switch (type.typeId()) {
      case DECIMAL -> {
        OrderedValues.widen(array, start, length, wideDecimal);
        values.appendBytes(wideDecimal, 0, wideDecimal.length);
        return true;
      }
      case STRING, BINARY, FIXED -> {
        values.appendBytes(array, start, length);
        return type.typeId() != Type.TypeID.STRING || !mayBeMangled(array, start, length);
      }
      default -> {
        // Writers disagree on the order of UUIDs.
        return false;
      }
    }
  }

  /** Writers turn invalid UTF-8 into U+FFFD, which changes a string's order. */
  static boolean mayBeMangled(byte[] array, int start, int length) {
    for (int i = start; i < start + length - 2; i++) {
      if (array[i] == (byte) 0xEF && array[i + 1] == (byte) 0xBF && (array[i + 2] & 0xFF) >= 0xBD) {
        return true;
      }
    }
    return false;
  }

  private boolean append(LongVector values, byte[] array, int start, int length) {
    Type.TypeID id = type.typeId();
    if (id == Type.TypeID.DECIMAL || id == Type.TypeID.BOOLEAN) {
      long number = OrderedValues.unscaled(array, start, length);
      values.appendLong(id == Type.TypeID.BOOLEAN && number != 0 ? 1 : number);
      return length > 0;
    }
    // A bound from before its column was widened keeps its four bytes.
    boolean narrow = length == Integer.BYTES;
    if (!narrow && length != Long.BYTES) {
      return false;
    }
    long bits = narrow ? LittleEndian.intAt(array, start) : LittleEndian.longAt(array, start);
    if (OrderedValues.isFloating(type)) {
      values.appendLong(
          OrderedValues.ofDouble(
              narrow ? Float.intBitsToFloat((int) bits) : Double.longBitsToDouble(bits)));
      return true;
    }
    values.appendLong(bits);
    // An import copies bounds in the file's unit, so one that could be days, millis or nanos is
    // unknown.
    return id != Type.TypeID.TIMESTAMP
        || !(narrow
            || (imported && (Math.abs(bits) < MAX_MILLIS || Math.abs(bits) > MAX_MILLIS * 1000)));
  }

  Bounds build(int size) {
    for (FlatVector values : List.of(lower, upper)) {
      values.fill(null, size - values.size());
      values.trim();
    }
    for (int row = 0; row < size; row++) {
      flag(row, Bounds.flagsOf(type));
      if (imported && (flags[row] & Bounds.BOUNDED) != Bounds.BOUNDED) {
        // If one imported bound is unusable, the other cannot be trusted.
        flags[row] = (byte) (flags[row] & ~Bounds.BOUNDED);
      }
    }
    return new Bounds(Arrays.copyOf(flags, size), lower, upper).withoutInvalid(type);
  }
}

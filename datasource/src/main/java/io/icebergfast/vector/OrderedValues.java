package io.icebergfast.vector;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * The one form that a primitive value has in vectors, bounds, filters and constants: a {@code Long}
 * or a {@code byte[]} that orders as Spark orders the value (longs signed, bytes unsigned). To lose
 * nothing, -0.0 lies directly below 0.0.
 *
 * <p>Floats are widened to doubles. A UUID is its text. A decimal is its unscaled value: a long up
 * to 18 digits, and above that 16 big-endian bytes with the sign bit flipped.
 */
public final class OrderedValues {
  public static final long NAN = ofDouble(Double.NaN);
  public static final long NEGATIVE_ZERO = ofDouble(-0.0);
  public static final long POSITIVE_ZERO = ofDouble(0.0);
  public static final int WIDE_DECIMAL_BYTES = 16;
  public static final int UUID_TEXT_BYTES = 36;
  public static final long MICROS_PER_DAY = 86_400_000_000L;

  private OrderedValues() {}

  public static boolean isBytes(Type type) {
    return switch (type.typeId()) {
      case STRING, BINARY, FIXED, UUID, GEOMETRY, GEOGRAPHY -> true;
      case DECIMAL -> ((Types.DecimalType) type).precision() > Decimal.MAX_LONG_DIGITS();
      default -> false;
    };
  }

  public static boolean isFloating(Type type) {
    return type.typeId() == Type.TypeID.FLOAT || type.typeId() == Type.TypeID.DOUBLE;
  }

  public static long ofDouble(double value) {
    return flipNegative(Double.doubleToLongBits(value));
  }

  public static double toDouble(long ordered) {
    return Double.longBitsToDouble(flipNegative(ordered));
  }

  private static long flipNegative(long bits) {
    return bits ^ ((bits >> 63) >>> 1);
  }

  /** Reads a big-endian two's-complement number that fits a long. */
  public static long unscaled(byte[] data, int start, int length) {
    long value = length == 0 ? 0 : data[start];
    for (int i = 1; i < length; i++) {
      value = (value << 8) | (data[start + i] & 0xFF);
    }
    return value;
  }

  /** Writes the ordered form of a wide decimal, given as a big-endian two's-complement number. */
  public static void widen(byte[] data, int start, int length, byte[] ordered) {
    int kept = Math.min(length, WIDE_DECIMAL_BYTES);
    Arrays.fill(ordered, (byte) (length > 0 && data[start] < 0 ? -1 : 0));
    System.arraycopy(data, start + length - kept, ordered, WIDE_DECIMAL_BYTES - kept, kept);
    ordered[0] ^= Byte.MIN_VALUE;
  }

  static BigDecimal wideDecimal(byte[] data, int start, int scale) {
    byte[] number = Arrays.copyOfRange(data, start, start + WIDE_DECIMAL_BYTES);
    number[0] ^= Byte.MIN_VALUE;
    return new BigDecimal(new BigInteger(number), scale);
  }

  /** Writes the text of a UUID, given as 16 bytes. */
  public static void formatUuid(byte[] data, int start, byte[] ordered) {
    for (int i = 0, at = 0; at < UUID_TEXT_BYTES; i++) {
      if (i == 4 || i == 6 || i == 8 || i == 10) {
        ordered[at++] = '-';
      }
      ordered[at++] = (byte) Character.forDigit((data[start + i] >> 4) & 0xF, 16);
      ordered[at++] = (byte) Character.forDigit(data[start + i] & 0xF, 16);
    }
  }

  /** The ordered form of a value as Spark or Iceberg hold it in memory. */
  public static Object of(Type type, Object value) {
    if (value instanceof Decimal decimal) {
      return of(type, decimal.toJavaBigDecimal());
    } else if (value instanceof BigDecimal decimal) {
      BigInteger unscaled = decimal.setScale(((Types.DecimalType) type).scale()).unscaledValue();
      if (!isBytes(type)) {
        return unscaled.longValueExact();
      }
      byte[] number = unscaled.toByteArray();
      byte[] ordered = new byte[WIDE_DECIMAL_BYTES];
      widen(number, 0, number.length, ordered);
      return ordered;
    } else if (value instanceof Number number) {
      return isFloating(type) ? ofDouble(number.doubleValue()) : number.longValue();
    } else if (value instanceof Boolean flag) {
      return flag ? 1L : 0L;
    } else if (value instanceof UTF8String text) {
      return text.getBytes();
    } else if (value instanceof ByteBuffer buffer) {
      return ByteBuffers.toByteArray(buffer);
    }
    return value instanceof byte[] ? value : value.toString().getBytes(UTF_8);
  }

  /** An ordered value as Spark holds it in a row. */
  public static @Nullable Object toSpark(Type type, @Nullable Object ordered) {
    if (ordered == null) {
      return null;
    }
    return switch (type.typeId()) {
      case BOOLEAN -> (long) ordered != 0;
      case INTEGER, DATE -> (Object) (int) (long) ordered;
      case FLOAT -> (Object) (float) toDouble((long) ordered);
      case DOUBLE -> (Object) toDouble((long) ordered);
      case STRING, UUID -> UTF8String.fromBytes((byte[]) ordered);
      case DECIMAL -> {
        Types.DecimalType decimal = (Types.DecimalType) type;
        yield Decimal.apply(toDecimal(decimal, ordered), decimal.precision(), decimal.scale());
      }
      default -> ordered;
    };
  }

  public static BigDecimal toDecimal(Types.DecimalType type, Object ordered) {
    return ordered instanceof byte[] wide
        ? wideDecimal(wide, 0, type.scale())
        : BigDecimal.valueOf((long) ordered, type.scale());
  }

  public static int compare(Object left, Object right) {
    return left instanceof byte[] bytes
        ? Arrays.compareUnsigned(bytes, (byte[]) right)
        : Long.compare((long) left, (long) right);
  }

  /** The least byte string above all that start with the prefix, or null if there is none. */
  public static byte @Nullable [] afterPrefix(byte[] prefix) {
    for (int last = prefix.length - 1; last >= 0; last--) {
      if (prefix[last] != (byte) 0xFF) {
        byte[] after = Arrays.copyOf(prefix, last + 1);
        after[last]++;
        return after;
      }
    }
    return null;
  }
}

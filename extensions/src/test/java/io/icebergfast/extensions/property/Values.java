package io.icebergfast.extensions.property;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;

/** Draws primitive values in Iceberg's internal form: days, microseconds and byte buffers. */
final class Values {
  private static final long MICROS_PER_DAY = 86_400_000_000L;
  // Years 1 and 9999, the Julian calendar, both sides of the epoch, and a leap day.
  private static final List<Integer> EDGE_DAYS =
      List.of(-719_161, 2_932_895, -171_000, -365, -1, 0, 1, 19_782);
  // UTF-8 and UTF-16 order U+FF5E and an emoji differently, and U+10FFFF has no successor.
  private static final List<String> LETTERS =
      Stream.of(0, 0x20, 0x61, 0x61, 0x62, 0x7A, 0x7F, 0xE9, 0xD7FF, 0xFF5E, 0x1F600, 0x10FFFF)
          .map(Character::toString)
          .toList();
  private static final List<Double> EDGE_DOUBLES =
      List.of(
          Double.NaN,
          Double.NaN,
          -0.0,
          0.0,
          Double.POSITIVE_INFINITY,
          Double.NEGATIVE_INFINITY,
          Double.MAX_VALUE,
          -Double.MIN_VALUE,
          (double) -Float.MAX_VALUE,
          (double) Float.MIN_VALUE);

  private Values() {}

  /** Numbers and times lie within {@code spread} steps, but for a share of edge cases. */
  static Object draw(Dice dice, Type type, int spread, int edgePercent) {
    boolean edge = dice.percent(edgePercent);
    int step = dice.between(-spread, spread);
    return switch (type.typeId()) {
      case BOOLEAN -> dice.percent(50);
      case INTEGER ->
          edge ? dice.oneOf(Integer.MIN_VALUE, Integer.MAX_VALUE, 0, (int) dice.anyLong()) : step;
      case LONG ->
          edge ? dice.oneOf(Long.MIN_VALUE, Long.MAX_VALUE, 1L << 31, dice.anyLong()) : (long) step;
      case FLOAT -> edge ? dice.pick(EDGE_DOUBLES).floatValue() : (float) tenths(step);
      case DOUBLE -> edge ? dice.pick(EDGE_DOUBLES) : tenths(step);
      case DATE -> edge ? dice.pick(EDGE_DAYS) : step % 50_000;
      case TIMESTAMP ->
          edge
              ? dice.pick(EDGE_DAYS) * MICROS_PER_DAY + dice.between(-1, 1)
              : step * (MICROS_PER_DAY / 48) + dice.oneOf(0, -1, 123_456);
      case DECIMAL -> decimal(dice, (Types.DecimalType) type, edge, step);
      case STRING ->
          (edge
                  ? dice.oneOf("a", "z", dice.pick(LETTERS))
                      .repeat(dice.oneOf(15, 16, 64, 64, 5000))
                  : "")
              + String.join("", dice.times(dice.below(5), () -> dice.pick(LETTERS)));
      case UUID ->
          edge
              ? new UUID(dice.between(-1, 0), dice.between(-1, 0))
              : new UUID(dice.anyLong(), dice.anyLong());
      case FIXED -> bytes(dice, ((Types.FixedType) type).length(), edge);
      case BINARY -> bytes(dice, edge ? dice.oneOf(16, 17, 70) : dice.below(5), edge);
      default -> throw new IllegalArgumentException("No values of " + type);
    };
  }

  /** One in eight is -0.0, so that answers often hold it. */
  private static double tenths(int step) {
    return Math.floorMod(step, 8) == 7 ? -0.0 : step / 10.0;
  }

  private static BigDecimal decimal(Dice dice, Types.DecimalType type, boolean edge, int step) {
    BigInteger limit = BigInteger.TEN.pow(type.precision());
    BigInteger greatest = limit.subtract(BigInteger.ONE);
    BigInteger unscaled =
        edge
            ? dice.oneOf(greatest, greatest.negate(), new BigInteger(dice.bytes(16)))
            : BigInteger.valueOf(step);
    return new BigDecimal(unscaled.remainder(limit), type.scale());
  }

  private static ByteBuffer bytes(Dice dice, int length, boolean edge) {
    byte[] bytes = new byte[length];
    for (int i = 0; i < length; i++) {
      bytes[i] = (byte) (edge && i < length - 1 ? 0xFF : dice.oneOf(0, 1, 0x7F, 0x80, 0xFF));
    }
    return ByteBuffer.wrap(bytes);
  }

  /** A value directly above or below this one, or a prefix of it. */
  static Object near(Dice dice, Type type, Object value) {
    int step = dice.oneOf(-1, 1);
    if (value instanceof Integer number) {
      return number + step;
    } else if (value instanceof Long number) {
      return number + step;
    } else if (value instanceof Float number) {
      return number == 0 ? -number : Math.nextAfter(number, step * Double.POSITIVE_INFINITY);
    } else if (value instanceof Double number) {
      return number == 0 ? -number : Math.nextAfter(number, step * Double.POSITIVE_INFINITY);
    } else if (value instanceof BigDecimal number) {
      BigDecimal next = number.add(BigDecimal.valueOf(step, number.scale()));
      return next.precision() > ((Types.DecimalType) type).precision() ? number : next;
    } else if (value instanceof String text) {
      return step > 0 ? text + dice.pick(LETTERS) : prefix(dice, text);
    } else if (value instanceof ByteBuffer bytes) {
      return ByteBuffer.wrap(
          Arrays.copyOf(ByteBuffers.toByteArray(bytes), Math.max(0, bytes.remaining() + step)));
    }
    return value instanceof UUID ? prefix(dice, value.toString()) : value;
  }

  static String prefix(Dice dice, String text) {
    int letters =
        Math.min(text.codePointCount(0, text.length()), dice.oneOf(1, 1, 2, 3, 16, 17, 65));
    return text.substring(0, text.offsetByCodePoints(0, letters));
  }
}

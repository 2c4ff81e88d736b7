package io.icebergfast.extensions.vectorized;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Seeded values of Spark's types, as Catalyst holds them. */
final class BoundaryValues {
  private static final double[] DOUBLES = {
    0.0,
    -0.0,
    Double.NaN,
    Double.POSITIVE_INFINITY,
    Double.NEGATIVE_INFINITY,
    Double.MAX_VALUE,
    Double.MIN_VALUE,
    0x1p63,
    -0x1p63,
    0x1p31,
    -2147483648.5,
    0.5,
    -0.5,
    1.005,
    2.675,
    9999999999.995,
    1e14,
    1e-7
  };
  private static final List<String> TEXTS =
      List.of(
          "a",
          "b",
          "ab",
          "user 42",
          "%",
          "_",
          "\\",
          "\n",
          " ",
          "é",
          "€",
          "\uD83D\uDE00",
          "0123456789");
  // Clocks change in New York, on Lord Howe Island, in São Paulo and in Apia, and the calendar too.
  private static final List<String> INSTANTS =
      List.of(
          "2024-03-10T07:00:00Z",
          "2024-11-03T06:00:00Z",
          "2024-04-06T15:00:00Z",
          "2018-11-04T03:00:00Z",
          "2018-02-18T02:00:00Z",
          "2011-12-30T10:00:00Z",
          "1883-11-18T17:00:00Z",
          "1582-10-15T00:00:00Z",
          "1970-01-01T00:00:00Z",
          "0001-01-01T00:00:00Z",
          "9999-12-31T23:59:59Z");

  private final Random random;

  BoundaryValues(Random random) {
    this.random = random;
  }

  /** A value, or null. One that is not {@code extreme} makes no arithmetic fail. */
  @Nullable Object draw(DataType type, boolean extreme) {
    if (random.nextInt(8) == 0) {
      return null;
    } else if (type instanceof BooleanType) {
      return random.nextBoolean();
    } else if (type instanceof IntegerType) {
      return (int) integer(Integer.SIZE, extreme);
    } else if (type instanceof LongType) {
      return integer(Long.SIZE, extreme);
    } else if (type instanceof FloatType) {
      return (float) real(extreme);
    } else if (type instanceof DoubleType) {
      return real(extreme);
    } else if (type instanceof DecimalType decimal) {
      return Decimal.apply(
          new BigDecimal(unscaled(decimal.precision(), extreme), decimal.scale()),
          decimal.precision(),
          decimal.scale());
    } else if (type instanceof DateType) {
      return (int) (instant() / 86_400_000_000L) + random.nextInt(9000) - 4500;
    } else if (type instanceof StringType) {
      return text(extreme);
    }
    return extreme && random.nextInt(20) == 0 ? integer(Long.SIZE, true) : instant();
  }

  private long integer(int bits, boolean extreme) {
    if (!extreme) {
      return (1 + random.nextInt(100)) * (random.nextBoolean() ? 1L : -1L);
    }
    long power = 1L << (random.nextBoolean() ? bits - 1 : random.nextInt(bits));
    return random.nextInt(4) == 0
        ? random.nextInt(3) - 1
        : (random.nextBoolean() ? power : -power) + random.nextInt(3) - 1;
  }

  private double real(boolean extreme) {
    // Three decimals, so that a tenth are ties when rounded to two.
    return !extreme
        ? (1 + random.nextInt(100_000)) / 1000.0
        : random.nextBoolean()
            ? DOUBLES[random.nextInt(DOUBLES.length)]
            : random.nextGaussian() * Math.pow(10, random.nextInt(24) - 4);
  }

  private BigInteger unscaled(int precision, boolean extreme) {
    BigInteger most = BigInteger.TEN.pow(precision).subtract(BigInteger.ONE);
    BigInteger value =
        switch (extreme ? random.nextInt(4) : 0) {
          case 1 -> most;
          case 2 -> new BigInteger(random.nextInt(most.bitLength()), random);
          case 3 -> BigInteger.valueOf(integer(Long.SIZE, true)).remainder(most);
          default -> BigInteger.valueOf(1 + random.nextInt(1000));
        };
    return random.nextBoolean() ? value : value.negate();
  }

  private long instant() {
    long seconds = Instant.parse(INSTANTS.get(random.nextInt(INSTANTS.size()))).getEpochSecond();
    long reach = random.nextBoolean() ? 7_200 : 40 * 86_400;
    return random.nextInt(5) == 0
        ? seconds * 1_000_000 - random.nextInt(2)
        : (seconds + random.nextLong(-reach, reach)) * 1_000_000 + random.nextInt(1_000_000);
  }

  private UTF8String text(boolean extreme) {
    byte[] bytes =
        Stream.generate(() -> TEXTS.get(random.nextInt(TEXTS.size() - random.nextInt(5))))
            .limit(random.nextInt(9))
            .collect(Collectors.joining())
            .getBytes(UTF_8);
    // Not near the end, where Spark's substring would read past the string.
    if (extreme && bytes.length > 6 && random.nextInt(3) == 0) {
      bytes = (new String(bytes, UTF_8) + "......").getBytes(UTF_8);
      bytes[random.nextInt(6)] = (byte) (0x80 + random.nextInt(0x80));
    }
    return UTF8String.fromBytes(bytes);
  }
}

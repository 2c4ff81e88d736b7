package io.icebergfast.manifest;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.icebergfast.predicate.Bounds;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.ValueSet;
import io.icebergfast.predicate.Verdict;
import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.OrderedValues;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates a leaf on partition values. An ordered transform is inverted, which turns bounds on a
 * partition field into bounds on its source column; a bucket is matched by hashing the wanted
 * values.
 */
public final class PartitionEvaluator {
  private static final int MAX_BUCKETED_VALUES = 100_000;
  private static final long MICROS_PER_HOUR = 3_600_000_000L;
  // The hours of the most extreme timestamps overflow an int, and land at least this far from zero.
  private static final long MIN_WRAPPED_HOUR = (1L << 32) - Long.MAX_VALUE / MICROS_PER_HOUR - 1;

  private final TableTypes types;
  private final IdentityHashMap<Condition.Leaf, Map<PartitionLayout.Field, Condition.Leaf>>
      buckets = new IdentityHashMap<>();

  public PartitionEvaluator(TableTypes types) {
    this.types = types;
  }

  /** A {@link Verdict} for each of {@code size} rows, given bounds for each field of a spec. */
  public byte[] evaluate(Condition.Leaf leaf, int specId, List<Bounds> partitions, int size) {
    byte[] verdicts = Verdict.filled(size, Verdict.SOME);
    List<PartitionLayout.Field> fields = types.layout(specId).fields();
    for (int i = 0; i < fields.size(); i++) {
      PartitionLayout.Field field = fields.get(i);
      if (field.sourceId() != leaf.fieldId()) {
        continue;
      }
      if (field.transform().equals(leaf.transform())) {
        Verdict.refine(verdicts, partitions.get(i).evaluate(leaf));
      } else if (leaf.transform().equals(Condition.IDENTITY)) {
        Bounds source = ofSource(field, partitions.get(i));
        if (source != null) {
          Verdict.refine(verdicts, source.evaluate(leaf));
        } else if (field.transform().startsWith("bucket") && leaf.function() == null) {
          Verdict.refine(verdicts, evaluateBuckets(leaf, field, partitions.get(i)));
        }
      }
    }
    return verdicts;
  }

  /** What bounds on a field say of its source column, if its transform keeps order. */
  public static @Nullable Bounds ofSource(PartitionLayout.Field field, Bounds partition) {
    return switch (StringUtils.substringBefore(field.transform(), "[")) {
      case "year", "month", "day", "hour", "truncate" -> sourceBounds(field, partition);
      default -> null;
    };
  }

  private static int parameter(PartitionLayout.Field field) {
    String transform = field.transform();
    return Integer.parseInt(transform, transform.indexOf('[') + 1, transform.length() - 1, 10);
  }

  private byte[] evaluateBuckets(
      Condition.Leaf leaf, PartitionLayout.Field field, Bounds partition) {
    byte[] verdicts =
        partition.evaluate(
            buckets
                .computeIfAbsent(leaf, unused -> new HashMap<>())
                .computeIfAbsent(field, unused -> bucketsOf(leaf, field)));
    for (int row = 0; row < verdicts.length; row++) {
      // Other values share a wanted value's bucket.
      if (verdicts[row] == Verdict.ALL
          && !partition.has(row, Bounds.NO_VALUES)
          && !leaf.values().equals(ValueSet.ALL)) {
        verdicts[row] = Verdict.SOME;
      }
    }
    return verdicts;
  }

  private static Condition.Leaf bucketsOf(Condition.Leaf leaf, PartitionLayout.Field field) {
    List<Object> values = leaf.values().members(MAX_BUCKETED_VALUES);
    Type type = field.sourceType();
    if (values == null || OrderedValues.isFloating(type)) {
      return new Condition.Leaf(leaf.fieldId(), ValueSet.ALL, leaf.matchesNull());
    }
    Function<Object, Integer> bucket = Transforms.bucket(parameter(field)).bind(type);
    List<Object> wanted = new ArrayList<>();
    for (Object value : values) {
      Object boxed =
          switch (type.typeId()) {
            case INTEGER, DATE -> (Object) (int) (long) value;
            case DECIMAL -> OrderedValues.toDecimal((Types.DecimalType) type, value);
            case STRING -> new String((byte[]) value, UTF_8);
            case UUID -> uuidOrNull(new String((byte[]) value, UTF_8));
            case BINARY, FIXED -> ByteBuffer.wrap((byte[]) value);
            default -> value;
          };
      if (boxed != null) {
        wanted.add((long) bucket.apply(boxed));
      }
    }
    return new Condition.Leaf(
        leaf.fieldId(), ValueSet.anyOf(field.type(), wanted), leaf.matchesNull());
  }

  private static @Nullable UUID uuidOrNull(String text) {
    try {
      return UUID.fromString(text);
    } catch (IllegalArgumentException matchesNoRow) {
      return null;
    }
  }

  private static Bounds sourceBounds(PartitionLayout.Field field, Bounds partition) {
    byte[] flags = partition.flags().clone();
    FlatVector lower = partition.lower();
    FlatVector upper = FlatVector.forValuesOf(field.sourceType());
    upper.reserve(flags.length);
    if (!field.transform().startsWith("truncate")) {
      lower = new LongVector();
      timeBounds(field, partition, flags, (LongVector) lower, (LongVector) upper);
    } else if (upper instanceof LongVector longs) {
      truncatedNumberBounds(parameter(field), partition, flags, longs);
    } else {
      truncatedBytesBounds(field, (BytesVector) partition.upper(), flags, (BytesVector) upper);
    }
    return new Bounds(flags, lower, upper);
  }

  private static void unbound(byte[] flags, int row) {
    flags[row] = (byte) (flags[row] & ~Bounds.BOUNDED);
  }

  private static void timeBounds(
      PartitionLayout.Field field,
      Bounds partition,
      byte[] flags,
      LongVector lower,
      LongVector upper) {
    long perDay =
        field.sourceType().typeId() == Type.TypeID.DATE ? 1 : OrderedValues.MICROS_PER_DAY;
    LongUnaryOperator start =
        switch (field.transform()) {
          case "hour" -> hour -> Math.multiplyExact(hour, MICROS_PER_HOUR);
          case "day" -> day -> Math.multiplyExact(day, perDay);
          case "month" ->
              month -> Math.multiplyExact(LocalDate.EPOCH.plusMonths(month).toEpochDay(), perDay);
          default ->
              year -> Math.multiplyExact(LocalDate.EPOCH.plusYears(year).toEpochDay(), perDay);
        };
    long[] least = lower.extend(flags.length);
    long[] greatest = upper.extend(flags.length);
    for (int row = 0; row < flags.length; row++) {
      long first = partition.lower().getLong(row);
      try {
        // Early releases rounded times before 1970 toward zero, into the next partition.
        least[row] = start.applyAsLong(first <= 0 ? first - 1 : first);
        greatest[row] = start.applyAsLong(partition.upper().getLong(row) + 1) - 1;
      } catch (ArithmeticException | DateTimeException e) {
        unbound(flags, row);
      }
      if (field.transform().equals("hour")
          && (first <= -MIN_WRAPPED_HOUR || partition.upper().getLong(row) >= MIN_WRAPPED_HOUR)) {
        unbound(flags, row);
      }
    }
  }

  private static void truncatedNumberBounds(
      int width, Bounds partition, byte[] flags, LongVector upper) {
    for (int row = 0; row < flags.length; row++) {
      long last = partition.upper().getLong(row);
      long greatest = last + width - 1;
      upper.appendLong(greatest);
      // Truncating the least int or long wraps round to just below the greatest.
      if (greatest < last
          || (greatest > Integer.MAX_VALUE
              && partition.lower().getLong(row) <= Integer.MAX_VALUE)) {
        unbound(flags, row);
      }
    }
  }

  private static void truncatedBytesBounds(
      PartitionLayout.Field field, BytesVector last, byte[] flags, BytesVector upper) {
    Type.TypeID type = field.sourceType().typeId();
    int width = parameter(field);
    byte[] aboveUtf8 = {(byte) 0xFF};
    for (int row = 0; row < flags.length; row++) {
      int start = last.starts()[row];
      int length = last.lengths()[row];
      if (type == Type.TypeID.STRING) {
        upper.appendBytes(last.data(), start, length);
        // Nothing was cut from a value of fewer bytes than the width.
        upper.appendToLast(aboveUtf8, 0, length < width ? 0 : 1);
        if (BoundsBuilder.mayBeMangled(last.data(), start, length)) {
          unbound(flags, row);
        }
        continue;
      }
      byte[] prefix = Arrays.copyOfRange(last.data(), start, start + length);
      Object greatest =
          type != Type.TypeID.DECIMAL
              ? OrderedValues.afterPrefix(prefix)
              : length == 0 ? null : plusUnscaled(field, prefix, width - 1);
      upper.fill(greatest, 1);
      if (greatest == null) {
        unbound(flags, row);
      }
    }
  }

  private static Object plusUnscaled(PartitionLayout.Field field, byte[] value, int amount) {
    Types.DecimalType type = (Types.DecimalType) field.sourceType();
    return OrderedValues.of(
        type, OrderedValues.toDecimal(type, value).add(BigDecimal.valueOf(amount, type.scale())));
  }
}

package io.icebergfast.parquet;

import io.icebergfast.io.CorruptFileException;
import io.icebergfast.io.UnsupportedFileException;
import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.OrderedValues;
import java.nio.ByteBuffer;
import java.util.UUID;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.SchemaElement;
import org.jspecify.annotations.Nullable;

/** Converts stored values to the {@link OrderedValues} of the table's possibly wider type. */
enum TypeAdapter {
  SAME,
  FLOAT,
  DOUBLE,
  UNSIGNED_INT,
  MILLIS,
  NANOS,
  DAYS,
  INT96,
  SHORT_DECIMAL,
  WIDE_DECIMAL,
  UUID_TEXT;

  private static final long JULIAN_EPOCH_DAY = 2_440_588;
  private static final int UUID_BYTES = 16;

  /** Where results go that cannot replace their input. */
  record Scratch(LongVector longs, BytesVector bytes) {
    Scratch() {
      this(new LongVector(), new BytesVector());
    }
  }

  static TypeAdapter of(SchemaElement column, Type type) {
    LogicalType logical = column.isSetLogicalType() ? column.logicalType : new LogicalType();
    var stored = column.type;
    TypeAdapter adapter =
        switch (type.typeId()) {
          case BOOLEAN -> stored == org.apache.parquet.format.Type.BOOLEAN ? SAME : null;
          case INTEGER, DATE -> stored == org.apache.parquet.format.Type.INT32 ? SAME : null;
          case LONG, TIME ->
              switch (stored) {
                case INT32 -> isUnsigned(column) ? UNSIGNED_INT : SAME;
                case INT64 -> SAME;
                default -> null;
              };
          case FLOAT, DOUBLE ->
              switch (stored) {
                case FLOAT -> FLOAT;
                case DOUBLE -> type.typeId() == Type.TypeID.DOUBLE ? DOUBLE : null;
                default -> null;
              };
          case TIMESTAMP ->
              switch (stored) {
                case INT96 -> INT96;
                case INT32 ->
                    column.converted_type == ConvertedType.DATE || logical.isSetDATE()
                        ? DAYS
                        : null;
                case INT64 -> ofTimestamp(column, logical);
                default -> null;
              };
          case DECIMAL -> ofDecimal(column, logical, (Types.DecimalType) type);
          case UUID -> ValueDecoder.storesBytes(column) ? UUID_TEXT : null;
          case STRING, BINARY, FIXED -> ValueDecoder.storesBytes(column) ? SAME : null;
          default -> null;
        };
    if (adapter == null) {
      String as = column.isSetLogicalType() ? stored + " " + logical : stored.toString();
      throw new UnsupportedFileException(
          "it stores column %s as %s, which is no %s".formatted(column.name, as, type));
    }
    return adapter;
  }

  private static TypeAdapter ofTimestamp(SchemaElement column, LogicalType logical) {
    if (logical.isSetTIMESTAMP()) {
      return logical.getTIMESTAMP().unit.isSetMILLIS()
          ? MILLIS
          : logical.getTIMESTAMP().unit.isSetNANOS() ? NANOS : SAME;
    }
    return column.converted_type == ConvertedType.TIMESTAMP_MILLIS ? MILLIS : SAME;
  }

  private static @Nullable TypeAdapter ofDecimal(
      SchemaElement column, LogicalType logical, Types.DecimalType type) {
    if ((logical.isSetDECIMAL() ? logical.getDECIMAL().scale : column.scale) != type.scale()) {
      return null;
    }
    return switch (column.type) {
      case INT32, INT64 -> OrderedValues.isBytes(type) ? WIDE_DECIMAL : SAME;
      case BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY ->
          OrderedValues.isBytes(type) ? WIDE_DECIMAL : SHORT_DECIMAL;
      default -> null;
    };
  }

  static boolean isUnsigned(SchemaElement column) {
    return column.converted_type == ConvertedType.UINT_32
        || column.converted_type == ConvertedType.UINT_64
        || (column.isSetLogicalType()
            && column.logicalType.isSetINTEGER()
            && !column.logicalType.getINTEGER().isSigned
            && column.logicalType.getINTEGER().bitWidth >= Integer.SIZE);
  }

  FlatVector apply(FlatVector stored, Scratch scratch) {
    if (this == SAME) {
      return stored;
    }
    scratch.longs.clear();
    scratch.bytes.clear();
    if (this == WIDE_DECIMAL || this == UUID_TEXT) {
      toBytes(stored, scratch.bytes);
      return scratch.bytes;
    }
    if (stored instanceof BytesVector slices) {
      toLongs(slices, scratch.longs.extend(slices.size()));
      return scratch.longs;
    }
    inPlace(((LongVector) stored).values(), stored.size());
    return stored;
  }

  // A loop for each case, so that none holds a branch or a call.
  private void inPlace(long[] values, int count) {
    switch (this) {
      case FLOAT -> {
        for (int i = 0; i < count; i++) {
          values[i] = OrderedValues.ofDouble(Float.intBitsToFloat((int) values[i]));
        }
      }
      case DOUBLE -> {
        for (int i = 0; i < count; i++) {
          values[i] = OrderedValues.ofDouble(Double.longBitsToDouble(values[i]));
        }
      }
      case UNSIGNED_INT -> {
        for (int i = 0; i < count; i++) {
          values[i] &= 0xFFFF_FFFFL;
        }
      }
      case NANOS -> {
        for (int i = 0; i < count; i++) {
          values[i] = Math.floorDiv(values[i], 1000);
        }
      }
      default -> {
        long factor = this == MILLIS ? 1000 : OrderedValues.MICROS_PER_DAY;
        try {
          for (int i = 0; i < count; i++) {
            values[i] = Math.multiplyExact(values[i], factor);
          }
        } catch (ArithmeticException e) {
          throw new UnsupportedFileException("a timestamp does not fit 64 bits of microseconds", e);
        }
      }
    }
  }

  private void toLongs(BytesVector stored, long[] out) {
    byte[] data = stored.data();
    for (int i = 0; i < stored.size(); i++) {
      int start = stored.starts()[i];
      out[i] =
          this == SHORT_DECIMAL
              ? OrderedValues.unscaled(data, start, stored.lengths()[i])
              : (LittleEndian.intAt(data, start + Long.BYTES) - JULIAN_EPOCH_DAY)
                      * OrderedValues.MICROS_PER_DAY
                  + LittleEndian.longAt(data, start) / 1000;
    }
  }

  private void toBytes(FlatVector stored, BytesVector out) {
    byte[] value =
        new byte
            [this == UUID_TEXT ? OrderedValues.UUID_TEXT_BYTES : OrderedValues.WIDE_DECIMAL_BYTES];
    ByteBuffer bigEndian = ByteBuffer.allocate(Long.BYTES);
    for (int i = 0; i < stored.size(); i++) {
      if (!(stored instanceof BytesVector slices)) {
        OrderedValues.widen(bigEndian.putLong(0, stored.getLong(i)).array(), 0, Long.BYTES, value);
      } else if (this == WIDE_DECIMAL) {
        OrderedValues.widen(slices.data(), slices.starts()[i], slices.lengths()[i], value);
      } else if (slices.lengths()[i] == UUID_BYTES) {
        OrderedValues.formatUuid(slices.data(), slices.starts()[i], value);
      } else {
        throw new CorruptFileException("a UUID has " + slices.lengths()[i] + " bytes");
      }
      out.appendBytes(value, 0, value.length);
    }
  }
}

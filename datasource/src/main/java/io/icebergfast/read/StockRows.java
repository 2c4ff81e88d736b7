package io.icebergfast.read;

import io.icebergfast.io.CorruptFileException;
import io.icebergfast.io.UnreadableFileException;
import io.icebergfast.io.UnsupportedFileException;
import io.icebergfast.plan.FileSlice;
import io.icebergfast.table.IcebergInternals;
import java.io.IOException;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.avro.Avro;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.orc.ORC;
import org.apache.iceberg.spark.data.SparkOrcReader;
import org.apache.iceberg.spark.data.SparkPlannedAvroReader;
import org.apache.iceberg.types.TypeUtil;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/** Opens stock's row reader for an ORC or Avro file, in the way of the Iceberg release at hand. */
final class StockRows {

  private StockRows() {}

  static CloseableIterable<InternalRow> open(
      FileSlice slice,
      InputFile input,
      Schema schema,
      Map<Integer, @Nullable Object> constants,
      Expression filter,
      @Nullable NameMapping names) {
    if (IcebergInternals.HAS_FORMAT_REGISTRY) {
      return FormatModelRegistry.<InternalRow, Object>readBuilder(
              slice.data().format(), InternalRow.class, input)
          .project(schema)
          .idToConstant(constants)
          .filter(filter)
          .split(slice.fromByte(), slice.byteCount())
          .withNameMapping(names)
          .build();
    } else if (slice.data().format() == FileFormat.AVRO) {
      return Avro.read(input)
          .project(schema)
          .createResolvingReader(wanted -> SparkPlannedAvroReader.create(wanted, constants))
          .split(slice.fromByte(), slice.byteCount())
          .withNameMapping(names)
          .build();
    }
    Set<Integer> unstored = new HashSet<>(constants.keySet());
    unstored.addAll(MetadataColumns.metadataFieldIds());
    return ORC.read(input)
        .project(TypeUtil.selectNot(schema, unstored))
        .createReaderFunc(stored -> new SparkOrcReader(schema, stored, constants))
        .filter(filter)
        .split(slice.fromByte(), slice.byteCount())
        .withNameMapping(names)
        .build();
  }

  /**
   * Types a failure of stock's reader, which is also given our projection, filter and constants.
   */
  static RuntimeException explain(String table, String path, RuntimeException failure) {
    if (failure instanceof UnsupportedOperationException) {
      return new UnsupportedFileException(
          "Iceberg's reader does not support it (" + failure + ")", failure);
    }
    String finding = "Iceberg's reader fails with " + failure;
    if (ExceptionUtils.getThrowableList(failure).stream().anyMatch(StockRows::isOfBadBytes)) {
      return new CorruptFileException(finding, failure);
    }
    return new UnreadableFileException(
        UnreadableFileException.Reason.CORRUPT,
        table,
        path,
        finding + ", which is either damage or a fault in iceberg-fast",
        "Set spark.icebergfast.enabled=false to try stock Iceberg, and please report this error if"
            + " that works. If not, restore the file, or roll the table back to a snapshot without it.",
        failure);
  }

  /** Storage's own failures arrive as ours, so an I/O error here is a decoder's. */
  private static boolean isOfBadBytes(Throwable cause) {
    // Iceberg relocates Avro. The subclasses of this exception are about schemas.
    return cause instanceof IOException
        || cause.getClass().getSimpleName().equals("AvroRuntimeException");
  }
}

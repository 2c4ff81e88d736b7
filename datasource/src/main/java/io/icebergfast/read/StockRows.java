package io.icebergfast.read;

import io.icebergfast.plan.FileSlice;
import io.icebergfast.table.IcebergInternals;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.avro.Avro;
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
      @Nullable NameMapping names) {
    if (IcebergInternals.HAS_FORMAT_REGISTRY) {
      return FormatModelRegistry.<InternalRow, Object>readBuilder(
              slice.data().format(), InternalRow.class, input)
          .project(schema)
          .idToConstant(constants)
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
        .split(slice.fromByte(), slice.byteCount())
        .withNameMapping(names)
        .build();
  }
}

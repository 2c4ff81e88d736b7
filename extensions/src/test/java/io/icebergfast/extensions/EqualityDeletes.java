package io.icebergfast.extensions;

import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.spark.sql.SparkSession;

/** Commits equality deletes, which Spark cannot write. */
final class EqualityDeletes {
  private EqualityDeletes() {}

  /** One delete file for each {@code id} below the count, in a table without partitions. */
  static void ofFirstIds(SparkSession spark, String name, int count) throws Exception {
    Table table = Spark3Util.loadIcebergTable(spark, name);
    Schema key = table.schema().select("id");
    RowDelta delta = table.newRowDelta();
    for (long id = 0; id < count; id++) {
      EqualityDeleteWriter<GenericRecord> writer =
          Parquet.writeDeletes(
                  table.io().newOutputFile(table.location() + "/data/deletes-" + id + ".parquet"))
              .forTable(table)
              .rowSchema(key)
              .equalityFieldIds(key.findField("id").fieldId())
              .createWriterFunc(GenericParquetWriter::create)
              .buildEqualityWriter();
      try (writer) {
        GenericRecord row = GenericRecord.create(key);
        row.set(0, id);
        writer.write(row);
      }
      delta.addDeletes(writer.toDeleteFile());
    }
    delta.commit();
  }
}

package io.icebergfast.benchmarks.tables;

import java.io.IOException;
import java.util.Random;
import java.util.function.ObjIntConsumer;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** Two tables of the same rows, one with equality deletes and one with deletion vectors. */
final class DeletedRows {
  private static final long ROWS = 4_000_000;
  private static final int DATA_FILES = 8;
  private static final int DELETE_FILES = 40;
  private static final int IDS_PER_DELETE_FILE = 5_000;

  private DeletedRows() {}

  /** Commits each delete file on its own, as a streaming writer does. */
  static void writeUpserts(SparkSession spark, String name) throws Exception {
    rows(spark).writeTo(name).using("iceberg").create();
    Table table = Spark3Util.loadIcebergTable(spark, name);
    for (int i = 0; i < DELETE_FILES; i++) {
      Random random = new Random(i);
      DeleteFile deletes =
          writeDeletes(
              table,
              table.schema().select("id"),
              null,
              i,
              IDS_PER_DELETE_FILE,
              (row, number) -> row.set(0, random.nextLong(ROWS)));
      table.newRowDelta().addDeletes(deletes).commit();
    }
  }

  static void writeVectors(SparkSession spark, String name) throws Exception {
    rows(spark)
        .writeTo(name)
        .using("iceberg")
        .tableProperty("format-version", "3")
        .tableProperty("write.delete.mode", "merge-on-read")
        .create();
    spark.sql("DELETE FROM " + name + " WHERE pmod(xxhash64(id, 4), 20) = 0");
  }

  private static Dataset<Row> rows(SparkSession spark) {
    return rows(spark.range(0, ROWS, 1, DATA_FILES));
  }

  static Dataset<Row> rows(Dataset<Long> ids) {
    return ids.selectExpr(
        "id",
        "concat('region-', pmod(xxhash64(id, 1), 12)) AS region",
        "pmod(xxhash64(id, 2), 100000) AS amount",
        "concat('note ', hex(xxhash64(id, 3))) AS note");
  }

  /** An equality-delete file whose key is {@code id}. */
  static DeleteFile writeDeletes(
      Table table,
      Schema columns,
      @Nullable StructLike partition,
      int number,
      int rows,
      ObjIntConsumer<GenericRecord> fill)
      throws IOException {
    EqualityDeleteWriter<GenericRecord> writer =
        Parquet.writeDeletes(
                table.io().newOutputFile(table.location() + "/data/" + number + "-deletes.parquet"))
            .forTable(table)
            .withPartition(partition)
            .rowSchema(columns)
            .equalityFieldIds(columns.findField("id").fieldId())
            .createWriterFunc(GenericParquetWriter::create)
            .buildEqualityWriter();
    try (writer) {
      for (int i = 0; i < rows; i++) {
        GenericRecord row = GenericRecord.create(columns);
        fill.accept(row, i);
        writer.write(row);
      }
    }
    return writer.toDeleteFile();
  }
}

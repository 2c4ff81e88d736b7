package io.icebergfast.benchmarks.tables;

import com.google.common.collect.Iterables;
import io.icebergfast.testkit.Bucket;
import io.icebergfast.testkit.SampleTables;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Table;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.Util;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;

/** Tables with one part that is far larger than usual, each a way to run out of memory. */
final class OutsizedTables {
  static final List<String> NAMES =
      List.of("columns", "pages", "avro_rows", "row_group", "row_deletes", "key_deletes");

  private static final String TWO_GB = "2000000000";
  private static final int PARTITIONS = 64;

  private OutsizedTables() {}

  static void write(SparkSession spark, String namespace, Bucket bucket) throws Exception {
    nullableColumns(spark.range(0, 80_000, 1, 4), 1_000, 200)
        .writeTo(namespace + ".columns")
        .create();
    nullableColumns(spark.range(0, 1_000_000, 1, 1), 100, 2)
        .writeTo(namespace + ".pages")
        .tableProperty("write.parquet.page-row-limit", "1000000")
        .tableProperty("write.parquet.page-size-bytes", "67108864")
        .tableProperty("write.parquet.row-group-size-bytes", TWO_GB)
        .tableProperty("write.target-file-size-bytes", TWO_GB)
        .create();
    spark
        .range(0, 5_000, 1, 1)
        .selectExpr("id", "repeat(md5(string(id)), 3200) body")
        .writeTo(namespace + ".avro_rows")
        .tableProperty("write.format.default", "avro")
        .create();
    writeRowGroup(spark, namespace + ".row_group", bucket);
    writeRowDeletes(spark, namespace + ".row_deletes");
    writeKeyDeletes(spark, namespace + ".key_deletes");
  }

  private static Dataset<Row> nullableColumns(Dataset<Long> ids, int columns, int distinct) {
    return ids.selectExpr(
        IntStream.range(0, columns)
            .mapToObj(i -> "nullif(pmod(xxhash64(id, %d), %d), 0) c%1$d".formatted(i, distinct + 1))
            .toArray(String[]::new));
  }

  private static void writeRowGroup(SparkSession spark, String name, Bucket bucket)
      throws Exception {
    spark
        .table(BenchmarkTable.LOGS.fullName())
        .coalesce(1)
        .writeTo(name)
        .tableProperty("write.parquet.row-group-size-bytes", TWO_GB)
        .tableProperty("write.target-file-size-bytes", TWO_GB)
        .create();
    try (var tasks = Spark3Util.loadIcebergTable(spark, name).newScan().planFiles()) {
      dropPageIndex(bucket.file(Iterables.getOnlyElement(tasks).file().location()));
    }
  }

  /** The shorter footer ends where the old one did, so that the manifest stays right. */
  private static void dropPageIndex(Path path) throws IOException {
    try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
      long end = file.length() - 8;
      file.seek(end);
      byte[] old = new byte[Integer.reverseBytes(file.readInt())];
      file.seek(end - old.length);
      file.readFully(old);
      FileMetaData footer = Util.readFileMetaData(new ByteArrayInputStream(old));
      for (var column : Iterables.getOnlyElement(footer.row_groups).columns) {
        column.unsetColumn_index_offset();
        column.unsetOffset_index_offset();
      }
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      Util.writeFileMetaData(footer, bytes);
      file.seek(end - bytes.size());
      file.write(bytes.toByteArray());
      file.writeInt(Integer.reverseBytes(bytes.size()));
    }
  }

  private static void writeRowDeletes(SparkSession spark, String name) throws Exception {
    spark
        .range(0, 1_000_000, 1, 4)
        .selectExpr("id", "binary(string(id)) body")
        .writeTo(name)
        .create();
    Table table = Spark3Util.loadIcebergTable(spark, name);
    Random random = new Random(1);
    RowDelta delta = table.newRowDelta();
    for (int i = 0; i < 40; i++) {
      delta.addDeletes(
          DeletedRows.writeDeletes(
              table,
              table.schema(),
              null,
              i,
              5_000,
              (row, number) -> {
                byte[] body = new byte[4_000];
                random.nextBytes(body);
                row.set(0, random.nextLong(1_000_000));
                row.set(1, ByteBuffer.wrap(body));
              }));
    }
    delta.commit();
  }

  private static void writeKeyDeletes(SparkSession spark, String name) throws Exception {
    long rows = 160_000;
    spark
        .range(0, PARTITIONS * rows, 1, PARTITIONS)
        .selectExpr("md5(string(id)) id", "spark_partition_id() part")
        .writeTo(name)
        .partitionedBy(functions.col("part"))
        .option("distribution-mode", "none")
        .create();
    Table table = Spark3Util.loadIcebergTable(spark, name);
    RowDelta delta = table.newRowDelta();
    for (int part = 0; part < PARTITIONS; part++) {
      PartitionKey partition = new PartitionKey(table.spec(), table.schema());
      partition.set(0, part);
      long first = part * rows;
      delta.addDeletes(
          DeletedRows.writeDeletes(
              table,
              table.schema().select("id"),
              partition,
              part,
              150_000,
              (row, number) -> row.set(0, SampleTables.traceId(first + number))));
    }
    delta.commit();
  }
}

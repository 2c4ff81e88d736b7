package io.icebergfast.benchmarks.tables;

import com.google.common.collect.Iterators;
import io.trino.tpcds.Results;
import io.trino.tpcds.Session;
import io.trino.tpcds.Table;
import io.trino.tpcds.column.Column;
import io.trino.tpcds.column.ColumnType;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** TPC-DS at scale factor 1, with sales, returns and inventory partitioned by 91 days. */
final class TpcdsData {
  private static final Session GENERATOR = Session.getDefaultSession().withScale(1);

  // The largest come first, so that the cores finish together.
  private static final List<Table> TABLES =
      Table.getBaseTables().stream()
          .filter(table -> table != Table.DBGEN_VERSION)
          .sorted(Comparator.comparingLong(GENERATOR.getScaling()::getRowCount).reversed())
          .toList();

  private TpcdsData() {}

  static List<String> tableNames() {
    return TABLES.stream().map(Table::getName).toList();
  }

  /** Gives each core a table of its own, since at this scale the generator splits no sales. */
  static void write(SparkSession spark, String namespace)
      throws ExecutionException, InterruptedException {
    ExecutorService threads =
        Executors.newFixedThreadPool(spark.sparkContext().defaultParallelism());
    try {
      List<Future<?>> writes = new ArrayList<>();
      for (Table table : TABLES) {
        writes.add(threads.submit(() -> write(spark, namespace + "." + table.getName(), table)));
      }
      for (Future<?> write : writes) {
        write.get();
      }
    } finally {
      threads.shutdownNow();
    }
  }

  private static void write(SparkSession spark, String fullName, Table table) {
    StructType schema = new StructType();
    for (Column column : table.getColumns()) {
      // The queries have this column's older name.
      String name = column.getName().replace("c_last_review_date_sk", "c_last_review_date");
      schema = schema.add(name, type(column.getType()));
    }
    // Each of these tables starts with its date key.
    String partitioning =
        table.getName().matches(".*_sales|.*_returns|inventory")
            ? "PARTITIONED BY (truncate(91, %s))".formatted(schema.fieldNames()[0])
            : "";
    spark.sql(
        "CREATE TABLE %s (%s) USING iceberg %s".formatted(fullName, schema.toDDL(), partitioning));
    JavaRDD<Row> rows = spark.range(0, 1, 1, 1).javaRDD().flatMap(unused -> rows(table));
    try {
      spark.createDataFrame(rows, schema).writeTo(fullName).append();
    } catch (NoSuchTableException e) {
      throw new IllegalStateException("Cannot load " + fullName + " just after creating it", e);
    }
  }

  private static Iterator<Row> rows(Table table) {
    Column[] columns = table.getColumns();
    return Iterators.transform(
        Results.constructResults(table, GENERATOR.withTable(table)).iterator(),
        rowAndChildren -> row(columns, rowAndChildren.get(0)));
  }

  private static Row row(Column[] columns, List<String> texts) {
    Object[] values = new Object[columns.length];
    for (int i = 0; i < values.length; i++) {
      String text = texts.get(i);
      if (text != null) {
        values[i] = value(columns[i].getType(), text);
      }
    }
    return RowFactory.create(values);
  }

  private static DataType type(ColumnType type) {
    return switch (type.getBase()) {
      case IDENTIFIER, INTEGER -> DataTypes.IntegerType;
      case DATE -> DataTypes.DateType;
      case DECIMAL ->
          DataTypes.createDecimalType(
              type.getPrecision().orElseThrow(), type.getScale().orElseThrow());
      case CHAR, VARCHAR, TIME -> DataTypes.StringType;
    };
  }

  private static Object value(ColumnType type, String text) {
    return switch (type.getBase()) {
      case IDENTIFIER, INTEGER -> Integer.valueOf(text);
      case DATE -> LocalDate.parse(text);
      case DECIMAL -> new BigDecimal(text);
      case CHAR, VARCHAR, TIME -> text;
    };
  }
}

package io.icebergfast.benchmarks.tables;

import io.icebergfast.testkit.Bucket;
import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.SampleTables;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.apache.spark.sql.SparkSession;

/** Every table of the benchmark. Its name in the catalog is the constant's, in lower case. */
public enum BenchmarkTable {
  LOGS,
  LOGS_X10,
  SMALL,
  MANY,
  ENTRIES,
  UPSERTS,
  VECTORS,
  ACCOUNTS_COW,
  ACCOUNTS_MOR,
  BATCHES,
  CUSTOMER,
  LINEITEM,
  NATION,
  ORDERS,
  PART,
  PARTSUPP,
  REGION,
  SUPPLIER,
  /** Stands for the eight tables of TPC-H at scale factor 5, in a namespace of this name. */
  TPCH_X5,
  /** Stands for six tables that strain the heap, in a namespace of this name. */
  OUTSIZED,
  /** Stands for all 24 tables, in a namespace of this name because TPC-H has a customer too. */
  TPCDS;

  public static final long LOG_ROWS = 16_000_000;
  public static final int SHARDS = 200_000;

  /** In {@link #ENTRIES}, only the shards that are multiples of this have their file. */
  public static final int STORED_SHARD_STEP = 1_000;

  public static Set<BenchmarkTable> tpch() {
    return EnumSet.range(CUSTOMER, SUPPLIER);
  }

  public String tableName() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** The tables in {@link #namespace} that this constant stands for. */
  public List<String> tableNames() {
    return switch (this) {
      case TPCDS -> TpcdsData.tableNames();
      case OUTSIZED -> OutsizedTables.NAMES;
      case TPCH_X5 -> tpch().stream().map(BenchmarkTable::tableName).toList();
      default -> List.of(tableName());
    };
  }

  public String namespace() {
    return this == TPCDS || this == TPCH_X5 || this == OUTSIZED ? tableName() : "db";
  }

  public String fullName() {
    return "lake." + namespace() + "." + tableName();
  }

  /**
   * Writes the table, in place of whatever an interrupted attempt left. The {@code scale} shrinks
   * {@link #LOGS}, TPC-H, the accounts and their batches.
   */
  public void write(SparkSession spark, Bucket bucket, double scale) throws Exception {
    String namespace = "lake." + namespace();
    spark.sql("CREATE NAMESPACE IF NOT EXISTS " + namespace);
    for (String name : tableNames()) {
      spark.sql("DROP TABLE IF EXISTS " + namespace + "." + name);
      Directories.delete(bucket.file("/" + Bucket.NAME + "/" + namespace() + "/" + name));
    }
    switch (this) {
      case LOGS -> SampleTables.logs(spark, fullName(), (long) (LOG_ROWS * scale));
      case LOGS_X10 -> LinkedLogs.write(spark, fullName(), bucket);
      case SMALL -> SampleTables.hourlyLogs(spark, fullName(), 1_000_000, 500);
      case MANY -> ManyFiles.write(spark, fullName(), bucket);
      case ENTRIES -> ManyFiles.writeEntries(spark, fullName(), bucket);
      case UPSERTS -> DeletedRows.writeUpserts(spark, fullName());
      case VECTORS -> DeletedRows.writeVectors(spark, fullName());
      case ACCOUNTS_COW -> Accounts.write(spark, fullName(), "copy-on-write", scale);
      case ACCOUNTS_MOR -> Accounts.write(spark, fullName(), "merge-on-read", scale);
      case BATCHES -> Accounts.writeBatches(spark, fullName(), scale);
      case OUTSIZED -> OutsizedTables.write(spark, namespace, bucket);
      case TPCDS -> TpcdsData.write(spark, namespace);
      default -> {
        for (String name : tableNames()) {
          TpchData.write(spark, namespace, name, this == TPCH_X5 ? 5 : scale);
        }
      }
    }
  }
}

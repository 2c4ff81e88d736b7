package io.icebergfast.extensions;

import static io.icebergfast.extensions.Queries.rows;
import static io.icebergfast.extensions.Queries.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.apache.iceberg.spark.SparkCatalog;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.iceberg.spark.source.StagedSparkTable;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.junit.jupiter.api.Test;

/** A catalog whose tables are of a class of its own. */
public final class OtherCatalogsTest {
  /** As Gravitino's does, it keeps its version in a delegate. */
  private static final class DelegatingTable extends StagedSparkTable {
    private final SparkTable delegate;

    DelegatingTable(SparkTable delegate) {
      // The one constructor that every release has.
      super(delegate.table().newTransaction());
      this.delegate = delegate;
    }

    @Override
    public org.apache.iceberg.Table table() {
      return delegate == null ? super.table() : delegate.table();
    }

    @Override
    public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
      return delegate.newScanBuilder(options);
    }
  }

  /** Spark makes it by its name. */
  public static final class DelegatingCatalog extends SparkCatalog {
    @Override
    public Table loadTable(Identifier name, String version) throws NoSuchTableException {
      return new DelegatingTable((SparkTable) super.loadTable(name, version));
    }
  }

  @Test
  void unknownTableClassFallsBackAndKeepsItsVersion() {
    SparkSession spark = Shop.session();
    spark.conf().set("spark.sql.catalog.other", DelegatingCatalog.class.getName());
    spark.conf().set("spark.sql.catalog.other.type", "hadoop");
    spark.conf().set("spark.sql.catalog.other.warehouse", Shop.WAREHOUSE.toString());
    String early = "SELECT id FROM other.db.sales VERSION AS OF 'early'";
    assertThatThrownBy(() -> rows(spark, early))
        .hasMessageContainingAll("unknown class", "DelegatingTable", "fallback=allow");

    spark.conf().set("spark.icebergfast.fallback", "allow");
    assertThat(rows(spark, early)).hasSize(200);
    assertThat(rows(spark, early.replace("id", "count(*)"))).containsExactly("200");
    assertThat(
            rows(
                spark
                    .read()
                    .format("iceberg-fast")
                    .option("versionAsOf", "early")
                    .load("other.db.sales")))
        .hasSize(200);
    assertThat(text(spark, "EXPLAIN ANALYZE " + early)).contains("fallback", "DelegatingTable");
    assertThat(text(spark, "EXPLAIN VERIFY " + early)).contains("stock Iceberg  200 rows", "SAME");
  }
}

package io.icebergfast.runtime;

import static io.icebergfast.runtime.LocalSpark.fastRows;
import static io.icebergfast.runtime.LocalSpark.rows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.icebergfast.spark.FastCatalog;
import io.icebergfast.testkit.Bucket;
import io.icebergfast.testkit.Kind;
import io.icebergfast.testkit.Lake;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.spark.SparkCatalog;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.junit.jupiter.api.Test;

/** What {@link FastCatalog} must do on any metastore. The tables' files are in the lake. */
abstract class MetastoreSuite {
  abstract Map<String, String> metastore();

  /** A session with our catalog {@code ours}, and stock's {@code theirs} as another writer. */
  final SparkSession session(Map<String, String> ourOptions) {
    Map<String, String> options = new HashMap<>(Lake.shared().catalogProperties());
    options.remove("uri");
    options.putAll(metastore());
    SparkSession spark = LocalSpark.session();
    LocalSpark.addCatalog(spark, "theirs", SparkCatalog.class, options);
    options.putAll(ourOptions);
    LocalSpark.addCatalog(spark, "ours", FastCatalog.class, options);
    return spark;
  }

  private static void create(SparkSession spark, String table) {
    // Not as its location, which Hive would open through Hadoop.
    String folder = "s3://" + Bucket.NAME + "/metastores/" + UUID.randomUUID();
    spark.sql(
        "CREATE TABLE %s USING iceberg TBLPROPERTIES ('write.data.path' = '%s/data', 'write.metadata.path' = '%s/metadata') AS SELECT id FROM range(0, 10, 1, 1)"
            .formatted(table, folder, folder));
  }

  @Test
  void ourOwnChangesAreSeenAtOnce() {
    SparkSession spark = session(Map.of());
    spark.sql("CREATE NAMESPACE ours.own");
    create(spark, "ours.own.t");
    assertThat(fastRows(spark, "SELECT sum(id) FROM ours.own.t")).containsExactly("[45]");
    spark.sql("DELETE FROM ours.own.t WHERE id = 7");
    assertThat(fastRows(spark, "SELECT sum(id) FROM ours.own.t")).containsExactly("[38]");
    assertThat(rows(spark.sql("SHOW NAMESPACES IN ours"))).contains("[own]");
    assertThat(rows(spark.sql("SHOW TABLES IN ours.own"))).containsExactly("[own,t,false]");
    spark.sql("DROP TABLE ours.own.t");
    assertThatThrownBy(() -> spark.table("ours.own.t"))
        .hasMessageContaining("TABLE_OR_VIEW_NOT_FOUND");
    assertThatThrownBy(() -> spark.sql("DESCRIBE NAMESPACE ours.absent"))
        .isInstanceOf(NoSuchNamespaceException.class);
  }

  @Test
  void checkReadsNoFileUntilAnotherWriterCommits() {
    SparkSession spark = session(Map.of("cache.expiration-interval-ms", "1"));
    spark.sql("CREATE NAMESPACE theirs.shared");
    create(spark, "theirs.shared.t");
    String sum = "SELECT sum(id) FROM ours.shared.t";
    Lake.shared().resetRequests();
    assertThat(fastRows(spark, sum)).containsExactly("[45]");
    assertThat(Lake.shared().requests(Kind.METADATA_JSON)).isNotEmpty();
    Lake.shared().resetRequests();
    assertThat(fastRows(spark, sum)).containsExactly("[45]");
    assertThat(Lake.shared().requests(Kind.METADATA_JSON)).isEmpty();
    spark.sql("INSERT INTO theirs.shared.t VALUES (100)");
    assertThat(fastRows(spark, sum)).containsExactly("[145]");
  }
}

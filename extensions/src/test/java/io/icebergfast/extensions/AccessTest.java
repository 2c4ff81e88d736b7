package io.icebergfast.extensions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.icebergfast.spark.FastCatalog;
import io.icebergfast.spark.FastRuntime;
import io.icebergfast.testkit.CatalogGate;
import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.Lake;
import io.icebergfast.testkit.S3Gate;
import java.io.IOException;
import java.security.PrivilegedAction;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.iceberg.spark.SparkCatalog;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A caller gets only what storage would give that caller, whatever threads and caches hold. */
final class AccessTest {
  private static final Lake LAKE = Lake.shared();
  private static final UserGroupInformation ALICE = UserGroupInformation.createRemoteUser("alice");
  private static final UserGroupInformation BOB = UserGroupInformation.createRemoteUser("bob");
  private static final String TOTALS = "SELECT count(*), min(salary), max(salary) FROM ";

  @BeforeAll
  static void createTable() {
    SparkSession spark = Sessions.fresh();
    spark.sql("CREATE NAMESPACE lake.access");
    spark.sql(
        "CREATE TABLE lake.access.pay USING iceberg AS SELECT id AS salary FROM range(1, 4, 1, 1)");
  }

  private static List<String> as(UserGroupInformation user, SparkSession spark, String sql) {
    return user.doAs((PrivilegedAction<List<String>>) () -> Queries.rows(spark, sql));
  }

  @ParameterizedTest
  @ValueSource(classes = {SparkCatalog.class, FastCatalog.class})
  void eachUserOfOneSessionReadsOnlyTheirOwnTable(Class<?> catalog) {
    SparkSession spark = Sessions.fresh();
    String prefix = "spark.sql.catalog.owned";
    spark.conf().set(prefix, catalog.getName());
    spark.conf().set(prefix + ".type", "hadoop");
    spark.conf().set(prefix + ".warehouse", "owned://" + Directories.temporary("owned"));
    spark.conf().set("fs.owned.impl", OwnedFileSystem.class.getName());
    as(ALICE, spark, "CREATE TABLE owned.db.of_alice USING iceberg AS SELECT 1 AS salary");
    as(BOB, spark, "CREATE TABLE owned.db.of_bob USING iceberg AS SELECT 2 AS salary");
    String twice = "SELECT * FROM owned.db.of_%1$s UNION SELECT * FROM owned.db.of_%1$s";

    assertThat(as(ALICE, spark, twice.formatted("alice"))).containsExactly("1");
    for (String sql : List.of(twice.formatted("alice"), TOTALS + "owned.db.of_alice")) {
      assertThatThrownBy(() -> as(BOB, spark, sql))
          .hasStackTraceContaining("Permission denied: user=bob");
    }
    assertThat(as(BOB, spark, twice.formatted("bob"))).containsExactly("2");
    assertThat(as(ALICE, spark, TOTALS + "owned.db.of_alice")).containsExactly("1|1|1");
  }

  private static SparkSession through(S3Gate gate, String key) {
    SparkSession spark = Sessions.fresh();
    spark.conf().set("spark.sql.catalog.lake", FastCatalog.class.getName());
    spark.conf().set("spark.sql.catalog.lake.s3.endpoint", gate.uri());
    spark.conf().set("spark.sql.catalog.lake.s3.access-key-id", key);
    return spark;
  }

  private static S3Gate admitting(AtomicReference<String> key) throws IOException {
    return new S3Gate(
        LAKE,
        403,
        headers ->
            String.valueOf(headers.getFirst("Authorization"))
                .contains("Credential=" + key.get() + "/"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void cachesDoNotAnswerKeysThatStorageRefuses(boolean fromDisk) throws IOException {
    try (S3Gate gate = admitting(new AtomicReference<>("good"))) {
      String folder = Directories.temporary("disk").toString();
      Function<String, List<String>> totals =
          key -> {
            SparkSession spark = through(gate, key);
            spark.conf().set("spark.icebergfast.cache.disk.enabled", fromDisk);
            spark.conf().set("spark.icebergfast.cache.disk.dir", folder);
            spark.conf().set("spark.icebergfast.cache.max-weight", fromDisk ? "off" : "10%");
            return Queries.rows(spark, TOTALS + "lake.access.pay");
          };
      assertThat(totals.apply("good")).containsExactly("3|1|3");
      FastRuntime.get().cache().flushDisks();
      assertThatThrownBy(() -> totals.apply("bad")).hasMessageContainingAll("refused", "403");

      LAKE.resetRequests();
      assertThat(totals.apply("good")).containsExactly("3|1|3");
      assertThat(LAKE.requests())
          .filteredOn(request -> !request.kind().isCatalog())
          .singleElement()
          .matches(request -> request.bytes() == 1);
    }
  }

  @Test
  void aRefusalEndsAnswersFromTheCacheAtOnce() throws IOException {
    AtomicReference<String> key = new AtomicReference<>("good");
    try (S3Gate gate = admitting(key)) {
      SparkSession spark = through(gate, key.get());
      assertThat(Queries.rows(spark, TOTALS + "lake.access.pay")).containsExactly("3|1|3");
      key.set("other");
      for (String select : List.of("SELECT sum(salary) FROM ", TOTALS)) {
        assertThatThrownBy(() -> Queries.rows(spark, select + "lake.access.pay"))
            .hasMessageContaining("403");
      }
    }
  }

  @Test
  void keysThatTheCatalogRotatedAreLoadedAfterOneRefusal() throws IOException {
    AtomicReference<String> key = new AtomicReference<>("first");
    try (S3Gate gate = admitting(key);
        CatalogGate catalog = new CatalogGate(LAKE)) {
      SparkSession spark = through(gate, "none");
      spark.conf().set("spark.sql.catalog.lake.uri", catalog.uri());
      catalog.configure(Map.of("s3.access-key-id", key.get()));
      String sql = "SELECT sum(salary) FROM lake.access.pay";
      assertThat(Queries.rows(spark, sql)).containsExactly("6");

      key.set("second");
      catalog.configure(Map.of("s3.access-key-id", key.get()));
      assertThatThrownBy(() -> Queries.rows(spark, sql)).hasMessageContaining("403");
      assertThat(Queries.rows(spark, sql)).containsExactly("6");
    }
  }
}

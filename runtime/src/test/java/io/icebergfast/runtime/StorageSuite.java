package io.icebergfast.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.icebergfast.spark.FastCatalog;
import io.icebergfast.spark.FastRuntime;
import io.icebergfast.testkit.Directories;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.aws.s3.S3FileIO;
import org.apache.iceberg.io.ResolvingFileIO;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** What must hold on every S3 server. Tables are in a JDBC catalog and in a bucket of their own. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class StorageSuite {
  private static final String CHECKSUM = "SELECT count(*), sum(hash(id, note, points)) FROM ";

  private final String bucket = "suite-" + UUID.randomUUID();
  private final Map<String, String> properties = new HashMap<>();
  private SparkSession spark;
  private S3FileIO io;

  /** Where a server listens, and the keys that it takes. */
  record Server(String endpoint, String accessKey, String secretKey) {}

  /** Returns a running server, or skips the suite. */
  abstract Server server();

  @BeforeAll
  void writeTable() {
    Server server = server();
    properties.putAll(
        Map.of(
            "type",
            "jdbc",
            "uri",
            "jdbc:sqlite:" + Directories.temporary("catalog").resolve("catalog.db"),
            "clients",
            "1",
            "warehouse",
            "s3://" + bucket,
            "io-impl",
            S3FileIO.class.getName(),
            "client.region",
            "us-east-1",
            "s3.endpoint",
            server.endpoint(),
            "s3.path-style-access",
            "true",
            "s3.access-key-id",
            server.accessKey(),
            "s3.secret-access-key",
            server.secretKey()));
    io = new S3FileIO();
    io.initialize(properties);
    io.client().createBucket(request -> request.bucket(bucket));
    spark = catalog(Map.of());
    DeletedRows.byPosition(spark, "store.db.rows", 3);
  }

  @AfterAll
  void closeClient() {
    if (io != null) {
      io.close();
    }
  }

  @BeforeEach
  void emptyCaches() {
    FastRuntime.get().cache().clear();
  }

  /** A new session whose catalog {@code store} is on the server. */
  SparkSession catalog(Map<String, String> changes) {
    Map<String, String> all = new HashMap<>(properties);
    all.putAll(changes);
    SparkSession session = LocalSpark.session();
    LocalSpark.addCatalog(session, "store", FastCatalog.class, all);
    // Iceberg 1.10 keeps SQLite locked after it finds that its tables exist.
    properties.put("jdbc.init-catalog-tables", "false");
    return session;
  }

  @Test
  void wholeFilesAndDeletionVectorsAreRead() {
    assertLiveRows(spark);
  }

  @Test
  void rangesAreRead() {
    SparkSession session =
        catalog(
            Map.of(
                "fast.io.whole-file",
                "off",
                "fast.io.merge-gap",
                "off",
                "fast.io.max-request",
                "64k"));
    String rows = "SELECT id, sha2(CAST(id AS STRING), 512) AS digest FROM range(0, 20000, 1, 1)";
    session.sql("CREATE TABLE store.db.digests USING iceberg AS " + rows);
    assertThat(LocalSpark.fastRows(session, "SELECT sum(hash(*)) FROM store.db.digests"))
        .isEqualTo(LocalSpark.rows(session.sql("SELECT sum(hash(*)) FROM (" + rows + ")")));
    assertThat(session.sql("SELECT max(requests) FROM iceberg_fast_scans()").first().getLong(0))
        .isGreaterThan(10);
  }

  @Test
  void resolvingFileIoIsCopiedToo() {
    assertLiveRows(catalog(Map.of("io-impl", ResolvingFileIO.class.getName())));
  }

  @Test
  void keysThatNeedEscapingAreFound() {
    spark.sql(
        "CREATE TABLE store.db.odd USING iceberg PARTITIONED BY (name) AS VALUES (1, 'a b'), (2, 'a+b'), (3, '5%/é&=?') AS t(id, name)");
    assertThat(LocalSpark.fastRows(spark, "SELECT * FROM store.db.odd"))
        .containsExactlyInAnyOrder("[1,a b]", "[2,a+b]", "[3,5%/é&=?]");
  }

  @Test
  void aMissingOrShortFileIsNamedAndReadOnceRestored() throws IOException {
    String path = spark.sql("SELECT file_path FROM store.db.rows.data_files").first().getString(0);
    byte[] bytes;
    try (InputStream in = io.newInputFile(path).newStream()) {
      bytes = in.readAllBytes();
    }
    try {
      io.deleteFile(path);
      assertThatThrownBy(() -> assertLiveRows(spark))
          .hasMessageContainingAll(path, "db.rows", "does not exist");
      write(path, Arrays.copyOf(bytes, bytes.length / 2));
      assertThatThrownBy(() -> assertLiveRows(spark))
          .hasMessageContainingAll(path, "db.rows", "its manifest says");
    } finally {
      write(path, bytes);
    }
    assertLiveRows(spark);
  }

  private void write(String path, byte[] bytes) throws IOException {
    try (OutputStream out = io.newOutputFile(path).createOrOverwrite()) {
      out.write(bytes);
    }
  }

  static void assertLiveRows(SparkSession session) {
    assertThat(LocalSpark.fastRows(session, CHECKSUM + "store.db.rows"))
        .isEqualTo(LocalSpark.rows(session.sql(CHECKSUM + "(" + DeletedRows.LIVE + ")")));
  }
}

package io.icebergfast.runtime;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.icebergfast.spark.FastCatalog;
import io.icebergfast.spark.FastRuntime;
import io.icebergfast.testkit.CatalogGate;
import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.Fault;
import io.icebergfast.testkit.Kind;
import io.icebergfast.testkit.Lake;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.Appender;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.apache.logging.log4j.core.config.Configurator;
import org.apache.logging.log4j.core.layout.PatternLayout;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Secrets go in by every door, and come out in no plan, log, error, metric or disk entry. */
class SecretsTest {
  private static final Lake LAKE = Lake.shared();
  // Each secret of these tests starts so, but for the gate's OAuth tokens.
  private static final Pattern SECRET = Pattern.compile("hush|\\btoken-\\d");
  private static final String QUERY = "SELECT note FROM rest.secrets.t WHERE id = 8";

  private static final Path DISK = Directories.temporary("disk-cache");
  private static CatalogGate gate;

  private final StringWriter log = new StringWriter();
  private final Logger root = (Logger) LogManager.getRootLogger();
  private final List<Appender> usual = List.copyOf(root.getAppenders().values());
  private final WriterAppender capture =
      WriterAppender.newBuilder()
          .setName("capture")
          .setTarget(log)
          .setLayout(PatternLayout.newBuilder().withPattern("%c %m%n%ex").build())
          .build();
  private SparkSession spark;

  @BeforeAll
  static void writeTables() {
    SparkSession writer = LocalSpark.session();
    writer.sql("CREATE NAMESPACE lake.secrets");
    String rows = "AS SELECT id, concat('row ', id) AS note FROM range(0, 100, 1, 1)";
    writer.sql(
        "CREATE TABLE lake.secrets.t USING iceberg TBLPROPERTIES ('upstream.password' = 'hush-property') "
            + rows);
    writer.sql("CREATE TABLE lake.secrets.plain USING iceberg " + rows);
    gate = new CatalogGate(LAKE);
    gate.revokeTokens();
    gate.vend(
        () ->
            Map.of(
                "s3.access-key-id",
                "vended",
                "s3.secret-access-key",
                "hush-vended",
                "s3.session-token",
                "hush-session"));
  }

  @AfterAll
  static void closeGate() {
    gate.close();
  }

  @BeforeEach
  void captureLogs() {
    spark = LocalSpark.session();
    spark.conf().set("spark.icebergfast.cache.disk.enabled", true);
    spark.conf().set("spark.icebergfast.cache.disk.dir", DISK.toString());
    LocalSpark.addLakeCatalog(
        spark,
        "rest",
        Map.of(
            "uri", gate.uri(),
            "oauth2-server-uri", gate.uri() + "/v1/oauth/tokens",
            "credential", "client:hush-oauth",
            "header.X-Api-Key", "hush-header",
            "s3.secret-access-key", "hush-key",
            "fast.catalog.max-retries", "1"));
    spark.sql("SELECT * FROM iceberg_fast_clear_caches()").collect();
    capture.start();
    root.addAppender(capture);
    usual.forEach(root::removeAppender);
    // Below INFO, HTTP clients print whatever they send.
    Configurator.setRootLevel(Level.INFO);
    Configurator.setLevel("io.icebergfast", Level.TRACE);
  }

  @AfterEach
  void noneWasLogged() {
    LAKE.clearFaults();
    Configurator.setRootLevel(Level.ERROR);
    Configurator.setLevel("io.icebergfast", Level.WARN);
    usual.forEach(root::addAppender);
    root.removeAppender(capture);
    assertClean(log.toString(), "org.apache.iceberg");
  }

  @Test
  void noneIsInAPlan() {
    for (String mode : List.of("EXTENDED", "FORMATTED", "COST", "CODEGEN", "ANALYZE", "VERIFY")) {
      assertClean(
          spark.sql("EXPLAIN " + mode + " " + QUERY).first().getString(0),
          mode.equals("VERIFY") ? "row" : "secrets.t");
    }
    Dataset<Row> format =
        spark
            .read()
            .format("iceberg-fast")
            .option("password", "hush-option")
            .load("rest.secrets.t");
    assertThat(format.collectAsList()).hasSize(100);
    assertClean(format.queryExecution().toString(), LocalSpark.FAST);
  }

  @Test
  void noneIsInAMetricOrAScanReport() throws InterruptedException {
    LAKE.resetRequests();
    assertThat(LocalSpark.fastRows(spark, QUERY)).containsExactly("[row 8]");
    assertClean(text("SELECT * FROM iceberg_fast_scans()"), "secrets.t");
    assertClean(text("SELECT * FROM iceberg_fast_caches()"), "rest");
    LocalSpark.eventually(
        () -> assertClean(LAKE.requests(Kind.SCAN_REPORT).toString(), "scan-report"));
  }

  @Test
  void noneIsInAnError() {
    assertCleanFailure(Fault.status(403).on(Kind.CATALOG), "Forbidden");
    assertCleanFailure(Fault.status(503).on(Kind.CATALOG), "Injected fault");
    assertCleanFailure(Fault.status(403).on(Kind.MANIFEST), "secrets.t");
    assertCleanFailure(Fault.status(403).on(Kind.DATA_FILE), "secrets.t");
  }

  @Test
  void noneIsInAnErrorOfAJdbcCatalog() {
    Map<String, String> properties = new HashMap<>(LAKE.catalogProperties());
    properties.putAll(
        Map.of(
            "type", "jdbc",
            "uri", "jdbc:sqlite:" + Directories.temporary("catalog").resolve("catalog.db"),
            "jdbc.password", "hush-database",
            "warehouse", "s3://lake/jdbc-secrets",
            "s3.secret-access-key", "hush-key"));
    LocalSpark.addCatalog(spark, "jdbc", FastCatalog.class, properties);
    SparkSession writer = LocalSpark.session();
    LocalSpark.addCatalog(writer, "jdbc", FastCatalog.class, properties);
    writer.sql("CREATE TABLE jdbc.db.t (id INT) USING iceberg");
    LAKE.inject(Fault.status(403).on(Kind.METADATA_JSON));
    spark.sql("SELECT * FROM iceberg_fast_clear_caches()").collect();
    assertClean(
        ExceptionUtils.getStackTrace(catchThrowable(() -> text("SELECT * FROM jdbc.db.t"))),
        "metadata.json");
  }

  @Test
  void noneIsOnDisk() throws IOException {
    for (String table : List.of("t", "plain")) {
      assertThat(LocalSpark.fastRows(spark, "SELECT sum(id) FROM rest.secrets." + table))
          .containsExactly("[4950]");
    }
    FastRuntime.get().cache().flushDisks();
    StringBuilder everything = new StringBuilder();
    try (Stream<Path> paths = Files.walk(DISK)) {
      for (Path file : paths.filter(Files::isRegularFile).toList()) {
        everything
            .append(file)
            .append('\n')
            .append(Files.readString(file, ISO_8859_1))
            .append('\n');
      }
    }
    assertClean(everything.toString(), "s3://lake/secrets/t/");
  }

  private void assertCleanFailure(Fault fault, String proof) {
    LAKE.inject(fault);
    Throwable error = catchThrowable(() -> text(QUERY));
    LAKE.clearFaults();
    assertThat(error).as("the failure under %s", fault).isNotNull();
    assertClean(ExceptionUtils.getStackTrace(error), proof);
  }

  private String text(String sql) {
    return String.join("\n", LocalSpark.rows(spark.sql(sql)));
  }

  /** The {@code proof} shows that this is the text where a secret would have been. */
  private static void assertClean(String text, String proof) {
    assertThat(text).contains(proof);
    assertThat(text.lines().filter(SECRET.asPredicate())).isEmpty();
  }
}

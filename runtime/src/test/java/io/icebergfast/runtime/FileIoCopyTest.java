package io.icebergfast.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.icebergfast.spark.FastCatalog;
import io.icebergfast.spark.FastRuntime;
import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.Kind;
import io.icebergfast.testkit.Lake;
import io.icebergfast.testkit.Releases;
import io.icebergfast.testkit.S3Gate;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.aws.AwsClientFactory;
import org.apache.iceberg.aws.HttpClientProperties;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.dynamodb.DynamoDbClient;
import software.amazon.awssdk.services.glue.GlueClient;
import software.amazon.awssdk.services.kms.KmsClient;
import software.amazon.awssdk.services.s3.S3AsyncClient;
import software.amazon.awssdk.services.s3.S3Client;

/**
 * Our copy of a table's FileIO reaches storage as the original does. A gate refuses whatever does
 * not.
 */
class FileIoCopyTest {
  private static final Lake LAKE = Lake.shared();
  private static final String ROWS = "SELECT id FROM range(0, 100, 1, 1)";

  @BeforeAll
  static void writeTable() {
    SparkSession spark = LocalSpark.session();
    spark.sql("CREATE NAMESPACE lake.copies");
    spark.sql("CREATE TABLE lake.copies.t USING iceberg AS " + ROWS);
  }

  @Test
  void aCustomClientFactoryIsKept() throws IOException {
    try (S3Gate gate =
        new S3Gate(LAKE, 403, headers -> "blue".equals(headers.getFirst("X-Team")))) {
      assertReadsThrough(
          gate,
          Map.of(
              "s3.endpoint",
              gate.uri(),
              "client.factory",
              TeamClients.class.getName(),
              "team",
              "blue"));
    }
  }

  @Test
  void sseCustomerKeysAreSent() throws Exception {
    byte[] bytes = "0123456789abcdef0123456789abcdef".getBytes(UTF_8);
    String key = Base64.getEncoder().encodeToString(bytes);
    String md5 = Base64.getEncoder().encodeToString(MessageDigest.getInstance("MD5").digest(bytes));
    String header = "x-amz-server-side-encryption-customer-";
    try (S3Gate gate =
        new S3Gate(
            LAKE,
            400,
            headers ->
                "AES256".equals(headers.getFirst(header + "algorithm"))
                    && key.equals(headers.getFirst(header + "key"))
                    && md5.equals(headers.getFirst(header + "key-MD5")))) {
      assertReadsThrough(
          gate,
          Map.of(
              "s3.endpoint",
              gate.uri(),
              "s3.sse.type",
              "custom",
              "s3.sse.key",
              key,
              "s3.sse.md5",
              md5));
    }
  }

  @Test
  void requestsAreSignedRemotely() throws IOException {
    HttpServer signer =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    signer.createContext("/sign", FileIoCopyTest::sign);
    signer.start();
    String signing = Releases.icebergIsAtLeast("1.11") ? "signer." : "s3.signer.";
    try (S3Gate gate =
        new S3Gate(
            LAKE, 403, headers -> "Signed remotely".equals(headers.getFirst("Authorization")))) {
      assertReadsThrough(
          gate,
          Map.of(
              "s3.endpoint",
              gate.uri(),
              "s3.remote-signing-enabled",
              "true",
              signing + "uri",
              "http://127.0.0.1:" + signer.getAddress().getPort(),
              signing + "endpoint",
              "sign"));
    } finally {
      signer.stop(0);
    }
  }

  private static void sign(HttpExchange exchange) throws IOException {
    try (exchange) {
      ObjectMapper json = new ObjectMapper();
      String uri = json.readTree(exchange.getRequestBody()).get("uri").asText();
      byte[] answer =
          json.writeValueAsBytes(
              Map.of("uri", uri, "headers", Map.of("Authorization", List.of("Signed remotely"))));
      exchange.sendResponseHeaders(200, answer.length);
      exchange.getResponseBody().write(answer);
    }
  }

  @Test
  void aForwardProxyGetsItsCredentials() throws IOException {
    String basic =
        "Basic " + Base64.getEncoder().encodeToString("proxy-user:proxy-password".getBytes(UTF_8));
    // Iceberg has no property for them, so the AWS SDK takes them from the JVM's.
    System.setProperty("http.proxyUser", "proxy-user");
    System.setProperty("http.proxyPassword", "proxy-password");
    try (S3Gate proxy =
        new S3Gate(LAKE, 407, headers -> basic.equals(headers.getFirst("Proxy-Authorization")))) {
      assertReadsThrough(proxy, Map.of("http-client.proxy-endpoint", proxy.uri()));
      assertThat(proxy.admitted()).allMatch(uri -> uri.getPort() == LAKE.s3Endpoint().getPort());
    } finally {
      System.clearProperty("http.proxyUser");
      System.clearProperty("http.proxyPassword");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"org.apache.iceberg.hadoop.HadoopFileIO", "org.apache.iceberg.io.ResolvingFileIO"})
  void aCatalogsHadoopSettingsAreKept(String fileIo) {
    SparkSession spark = LocalSpark.session();
    LocalSpark.addCatalog(
        spark,
        "mounted",
        FastCatalog.class,
        Map.of(
            "type", "hadoop",
            "io-impl", fileIo,
            // Only these settings say where the files are.
            "warehouse", "viewfs://store/tables",
            "hadoop.fs.viewfs.mounttable.store.link./tables",
                Directories.temporary("mount").toUri().toString(),
            "hadoop.fs.viewfs.impl.disable.cache", "true"));
    spark.sql("CREATE TABLE mounted.db.t USING iceberg AS " + ROWS);
    assertThat(LocalSpark.fastRows(spark, "SELECT sum(id) FROM mounted.db.t"))
        .containsExactly("[4950]");
  }

  private static void assertReadsThrough(S3Gate gate, Map<String, String> properties) {
    SparkSession spark = LocalSpark.session();
    LocalSpark.addLakeCatalog(spark, "gated", properties);
    FastRuntime.get().cache().clear();
    LAKE.resetRequests();
    assertThat(LocalSpark.fastRows(spark, "SELECT sum(id) FROM gated.copies.t"))
        .containsExactly("[4950]");
    assertThat(gate.admitted().stream().map(uri -> Kind.ofObject(uri.getPath())))
        .contains(Kind.MANIFEST_LIST, Kind.MANIFEST, Kind.DATA_FILE)
        .hasSameSizeAs(
            LAKE.requests().stream().filter(request -> !request.kind().isCatalog()).toList());
  }

  /** Clients that name a team in each request. */
  public static final class TeamClients implements AwsClientFactory {
    private static final long serialVersionUID = 1;

    private final Map<String, String> properties = new HashMap<>();

    @Override
    public void initialize(Map<String, String> catalogProperties) {
      properties.putAll(catalogProperties);
    }

    @Override
    public S3Client s3() {
      return S3Client.builder()
          .applyMutation(new HttpClientProperties(properties)::applyHttpClientConfigurations)
          .region(Region.US_EAST_1)
          .endpointOverride(URI.create(properties.get("s3.endpoint")))
          .forcePathStyle(true)
          .credentialsProvider(
              StaticCredentialsProvider.create(
                  AwsBasicCredentials.create("team-key", "team-secret")))
          .overrideConfiguration(client -> client.putHeader("X-Team", properties.get("team")))
          .build();
    }

    @Override
    public S3AsyncClient s3Async() {
      throw new UnsupportedOperationException();
    }

    @Override
    public GlueClient glue() {
      throw new UnsupportedOperationException();
    }

    @Override
    public KmsClient kms() {
      throw new UnsupportedOperationException();
    }

    @Override
    public DynamoDbClient dynamo() {
      throw new UnsupportedOperationException();
    }
  }
}

package io.icebergfast.spark;

import static io.icebergfast.Format.LAKE;
import static io.icebergfast.testkit.Kind.DATA_FILE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpServer;
import io.icebergfast.Format;
import io.icebergfast.testkit.Releases;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A scan of one file of 70 MB costs storage and the catalog about what stock Iceberg's does. */
@Tag("slow")
final class RequestCostTest {
  @BeforeAll
  static void writeTable() {
    Format.spark()
        .sql(
            "CREATE TABLE lake.format.costly USING iceberg AS SELECT id, sha2(string(id), 256) AS a, xxhash64(id) AS b, md5(string(id)) AS c FROM range(0, 1200000, 1, 1)");
  }

  private static Cost scan(String format, Map<String, String> options) {
    SparkSession spark = Format.newSession();
    options.forEach((key, value) -> spark.conf().set("spark.sql.catalog.lake." + key, value));
    return Cost.cold(
        spark
            .read()
            .format(format)
            .load("lake.format.costly")
            .selectExpr("sum(crc32(a) + crc32(c) + id)"));
  }

  @Test
  void throughS3a() {
    // The hadoop-aws of these tests is that of Spark 4.1's Hadoop.
    assumeTrue(Releases.sparkIsAtLeast("4.1"));
    Map<String, String> options =
        Map.of(
            "io-impl", "org.apache.iceberg.hadoop.HadoopFileIO",
            "hadoop.fs.s3.impl", "org.apache.hadoop.fs.s3a.S3AFileSystem",
            "hadoop.fs.s3a.endpoint", LAKE.s3Endpoint().toString(),
            "hadoop.fs.s3a.endpoint.region", "us-east-1",
            "hadoop.fs.s3a.path.style.access", "true",
            "hadoop.fs.s3a.aws.credentials.provider",
                "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
            "hadoop.fs.s3a.access.key", "local-lake-key",
            "hadoop.fs.s3a.secret.key", "local-lake-secret");
    Cost stock = scan("iceberg", options);
    Cost fast = scan("iceberg-fast", options);

    assertThat(fast.rows()).isEqualTo(stock.rows());
    assertThat(fast.bytes(DATA_FILE)).isLessThan((long) (1.1 * (double) stock.bytes(DATA_FILE)));
    assertThat(fast.requests(DATA_FILE))
        .hasSizeLessThanOrEqualTo(stock.requests(DATA_FILE).size() + 12);
  }

  @Test
  void withRemoteSigning() throws IOException {
    AtomicInteger calls = new AtomicInteger();
    HttpServer signer =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    signer.createContext(
        "/sign",
        exchange -> {
          try (exchange) {
            calls.incrementAndGet();
            ObjectMapper json = new ObjectMapper();
            byte[] answer =
                json.writeValueAsBytes(
                    Map.of(
                        "uri",
                        json.readTree(exchange.getRequestBody()).get("uri").asText(),
                        "headers",
                        Map.of("Authorization", List.of("Signed"))));
            exchange.sendResponseHeaders(200, answer.length);
            exchange.getResponseBody().write(answer);
          }
        });
    signer.start();
    try {
      String prefix = Releases.icebergIsAtLeast("1.11") ? "signer." : "s3.signer.";
      Map<String, String> options =
          Map.of(
              "s3.remote-signing-enabled",
              "true",
              prefix + "uri",
              "http://127.0.0.1:" + signer.getAddress().getPort(),
              prefix + "endpoint",
              "sign",
              "fast.catalog.concurrency",
              "2");
      Cost stock = scan("iceberg", options);
      int stocksCalls = calls.getAndSet(0);
      Cost fast = scan("iceberg-fast", options);

      assertThat(fast.rows()).isEqualTo(stock.rows());
      assertThat(calls.get()).isBetween(1, 2 * stocksCalls);
      assertThat(fast.mostInFlight().get(DATA_FILE)).isLessThanOrEqualTo(2);
    } finally {
      signer.stop(0);
    }
  }
}

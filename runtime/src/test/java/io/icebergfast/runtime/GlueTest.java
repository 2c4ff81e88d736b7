package io.icebergfast.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.icebergfast.testkit.Bucket;
import io.icebergfast.testkit.Directories;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;

/** Glue as moto plays it, on loopback. */
@Tag("slow")
@EnabledIf(value = "motoIsInstalled", disabledReason = "moto is not installed; run ci/install-moto")
public final class GlueTest extends MetastoreSuite {
  private static final Path MOTO = Path.of("../.lake/moto/bin/moto_server");
  private static final Pattern LISTENING = Pattern.compile("Running on (http://127.0.0.1:\\d+)\\s");

  private static Process moto;
  private static String endpoint;

  /** Iceberg has no option for Glue's keys, and makes this class by its name. */
  public static final class Keys implements AwsCredentialsProvider {
    public static Keys create() {
      return new Keys();
    }

    @Override
    public AwsCredentials resolveCredentials() {
      return AwsBasicCredentials.create("local-glue-key", "local-glue-secret");
    }
  }

  static boolean motoIsInstalled() {
    return Files.isExecutable(MOTO);
  }

  @BeforeAll
  static void startMoto() throws Exception {
    Path log = Directories.temporary("moto").resolve("log");
    moto =
        new ProcessBuilder(MOTO.toString(), "--host", "127.0.0.1", "--port", "0")
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    for (int tries = 0; tries < 600 && moto.isAlive(); tries++) {
      Matcher listening = LISTENING.matcher(Files.readString(log));
      if (listening.find()) {
        endpoint = listening.group(1);
        return;
      }
      Thread.sleep(100);
    }
    throw new IllegalStateException("moto did not start: " + Files.readString(log));
  }

  @AfterAll
  static void stopMoto() {
    moto.destroy();
  }

  @Override
  Map<String, String> metastore() {
    return Map.of(
        "type",
        "glue",
        "warehouse",
        "s3://" + Bucket.NAME + "/glue",
        "glue.endpoint",
        endpoint,
        "client.region",
        "us-east-1",
        "client.credentials-provider",
        Keys.class.getName());
  }

  @Test
  void throttlingThatOutlastsTheSdksThreeAttemptsIsRetried() throws IOException {
    AtomicInteger requests = new AtomicInteger();
    HttpServer glue =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    glue.createContext(
        "/",
        exchange -> {
          boolean throttles = requests.incrementAndGet() <= 3;
          byte[] body =
              (throttles
                      ? "{\"__type\": \"ThrottlingException\", \"message\": \"Rate exceeded\"}"
                      : "{\"DatabaseList\": [{\"Name\": \"db\"}]}")
                  .getBytes(UTF_8);
          exchange.sendResponseHeaders(throttles ? 400 : 200, body.length);
          exchange.getResponseBody().write(body);
          exchange.close();
        });
    glue.start();
    try {
      SparkSession spark =
          session(Map.of("glue.endpoint", "http://127.0.0.1:" + glue.getAddress().getPort()));
      assertThat(LocalSpark.rows(spark.sql("SHOW NAMESPACES IN ours"))).containsExactly("[db]");
      assertThat(requests).hasValue(4);
    } finally {
      glue.stop(0);
    }
  }
}

package io.icebergfast.runtime;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.icebergfast.testkit.Directories;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The Hive metastore that Spark ships, embedded, on Derby. */
@Tag("slow")
@Tag("hive")
final class HiveTest extends MetastoreSuite {
  private static final String WAREHOUSE = Directories.temporary("hive").toUri().toString();

  @Override
  Map<String, String> metastore() {
    return Map.of(
        "type", "hive",
        "warehouse", WAREHOUSE,
        "hadoop.javax.jdo.option.ConnectionURL", "jdbc:derby:memory:metastore;create=true",
        "hadoop.datanucleus.schema.autoCreateAll", "true",
        "hadoop.hive.metastore.schema.verification", "false",
        // A schema that is created on demand has no tables for locks.
        "hadoop.iceberg.engine.hive.lock-enabled", "false");
  }

  @Test
  void refusedConnectionIsRetried() throws IOException {
    // It holds a port, and does not listen.
    try (Socket deaf = new Socket()) {
      deaf.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      SparkSession spark =
          session(
              Map.of(
                  "uri", "thrift://127.0.0.1:" + deaf.getLocalPort(),
                  "hadoop.hive.metastore.connect.retries", "1",
                  "hadoop.hive.metastore.client.connect.retry.delay", "0s",
                  "fast.catalog.max-retries", "1"));
      assertThatThrownBy(() -> spark.table("ours.db.t"))
          .hasMessageContainingAll("catalog ours", "2 attempts");
      assertThatThrownBy(() -> spark.sql("SHOW NAMESPACES IN ours"))
          .hasMessageContainingAll("catalog ours", "2 attempts");
    }
  }
}

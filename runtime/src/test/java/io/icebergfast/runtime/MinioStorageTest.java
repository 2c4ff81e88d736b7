package io.icebergfast.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

@EnabledIfEnvironmentVariable(
    named = "TEST_MINIO_ENDPOINT",
    matches = ".+",
    disabledReason = "No MinIO is running; run Maven through ci/with-minio")
class MinioStorageTest extends StorageSuite {
  @Override
  Server server() {
    return new Server(
        System.getenv("TEST_MINIO_ENDPOINT"),
        System.getenv("TEST_MINIO_USER"),
        System.getenv("TEST_MINIO_PASSWORD"));
  }

  // The lake checks no signatures, so only here can a key be wrong.
  @Test
  void aWrongKeyFailsAndIsNotShown() {
    SparkSession spark = catalog(Map.of("s3.secret-access-key", "not-the-secret"));
    assertThatThrownBy(() -> assertLiveRows(spark))
        .hasMessageContaining("db.rows")
        .hasStackTraceContaining("403")
        .satisfies(
            error ->
                assertThat(ExceptionUtils.getStackTrace(error)).doesNotContain("not-the-secret"));
  }
}

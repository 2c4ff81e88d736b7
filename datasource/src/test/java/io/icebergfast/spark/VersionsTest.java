package io.icebergfast.spark;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.scan.FastScan;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class VersionsTest {
  private static final Versions JAR = new Versions("0.1.0", "3.5", "2.12", "1.10.0", "1.12.0");

  private static void assertAdvice(@Nullable String problem, @Nullable String advice) {
    if (advice == null) {
      assertThat(problem).isNull();
    } else {
      assertThat(problem).contains(advice).doesNotContain(". ");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "3.5.10, 2.12.18,",
    "3.5.5-amzn-0, 2.12.18,",
    "3.5.1.3.5.7191000.0-30, 2.12.19,",
    "4.0.1, 2.13.16, use iceberg-fast-spark-4.0_2.13-0.1.0.jar",
    "4.1.0-SNAPSHOT, 2.13.17, use iceberg-fast-spark-4.1_2.13-0.1.0.jar",
    "3.5.10, 2.13.8, there are jars only for",
    "3.50.0, 2.12.18, there are jars only for",
    "3.4.4, 2.12.17, there are jars only for"
  })
  void wrongSparkOrScalaGetsOneSentence(String spark, String scala, @Nullable String advice) {
    assertAdvice(JAR.mismatchWithSpark(spark, scala), advice);
  }

  @ParameterizedTest
  @CsvSource({
    "1.10.0, /jars/iceberg-spark-runtime-3.5_2.12-1.10.0.jar,",
    "1.12.3-amzn-1, /jars/iceberg-spark3-runtime.jar,",
    "unknown, /iceberg-spark-runtime-4.0_2.13/job.jar,",
    "1.9.2, /jars/job.jar, use org.apache.iceberg:iceberg-spark-runtime-3.5_2.12:1.12.0",
    "1.13.0, /jars/job.jar, works with Iceberg 1.10 to 1.12",
    "1.12.0, /ivy/org.apache.iceberg_iceberg-spark-runtime-4.0_2.13-1.12.0.jar, is for Spark and Scala 4.0_2.13"
  })
  void wrongIcebergGetsOneSentence(String version, String jar, @Nullable String advice) {
    assertAdvice(JAR.mismatchWithIceberg(version, jar), advice);
  }

  @ParameterizedTest
  @CsvSource({"3.5.0, false", "3.5.3-amzn-1, false", "3.5.4, true", "3.5.10, true", "4.0.0, true"})
  void earlyReleasesOfSpark35GetListsAsRows(String spark, boolean columnar) {
    assertThat(FastScan.copiesColumnarListsRight(spark)).isEqualTo(columnar);
  }

  @Test
  void thisBuildFitsTheSparkAndIcebergThatTestIt() {
    assertThat(ClassPathCheck.problem()).isNull();
  }
}

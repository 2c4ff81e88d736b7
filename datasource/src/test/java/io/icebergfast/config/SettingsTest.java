package io.icebergfast.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.StringWriter;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.Appender;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
  private static Settings session(String key, String value) {
    return Settings.resolve(Map.of("spark.icebergfast." + key, value), "lake", Map.of());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      10GB      | 10737418240
      10 gb     | 10737418240
      512m      | 536870912
      1.5GiB    | 1610612736
      ` 64K `   | 65536
      '64kb'    | 65536
      4096      | 4096
      4096B     | 4096
      OFF       | 0
      Unlimited | 9223372036854775807
      """)
  void sizesAreReadAsPeopleTypeThem(String text, long bytes) {
    assertThat(session("cache.max-weight", text).get(Options.CACHE_MAX_WEIGHT)).isEqualTo(bytes);
  }

  @Test
  void aPercentageIsAShareOfTheHeap() {
    assertThat(session("cache.max-weight", "25 %").get(Options.CACHE_MAX_WEIGHT))
        .isEqualTo(Runtime.getRuntime().maxMemory() / 4);
  }

  @ParameterizedTest
  @ValueSource(strings = {"false", "FALSE", " off ", "No", "'false'", "\"false\""})
  void flagsAreReadAsPeopleTypeThem(String text) {
    assertThat(session("Skip.Pages", text).get(Options.SKIP_PAGES)).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      fallback            | never | write allow or error
      enabled             | maybe | write true or false
      io.concurrency      | 0     | at least 1
      io.concurrency      | many  | a whole number
      catalog.max-retries | -1    | at least 0
      cache.max-weight    | 0     | write unlimited or off
      cache.max-weight    | -1g   | such as 10GB
      cache.max-weight    | 120%  | at most 100%
      io.merge-gap        | 1 mile | such as 8MB
      """)
  void aBadValueNamesItsSettingAndWhatToWrite(String key, String value, String advice) {
    assertThatThrownBy(() -> session(key, value))
        .hasMessageStartingWith("Cannot use '" + value + "' for spark.icebergfast." + key)
        .hasMessageContaining(advice);
  }

  @ParameterizedTest
  @CsvSource({
    "spark.icebergfast.falback, spark.icebergfast.fallback",
    "spark.icebergfast.cache.maxWeight, spark.icebergfast.cache.max-weight",
    "spark.icebergfast.cache.manifest.max-weight, spark.icebergfast.cache.manifests.max-weight",
    "spark.iceberg-fast.fallback, spark.icebergfast.fallback",
    "spark.iceberg.fast.io.concurrency, spark.icebergfast.io.concurrency",
    "spark.sql.catalog.lake.fast.io.readahead, spark.sql.catalog.lake.fast.io.read-ahead"
  })
  void aMisspeltSettingIsRefusedWithTheNearestName(String written, String meant) {
    assertThatThrownBy(() -> Settings.resolve(Map.of(written, "1"), "lake", Map.of()))
        .hasMessage("Unknown setting %s. Did you mean %s?", written, meant);
  }

  @ParameterizedTest
  @CsvSource({
    "fall-back, fallback",
    "skip.bloom-filters, skip.bloom",
    "spark.icebergfast.fallback, fallback",
    "fast.enabled, enabled"
  })
  void aMisspeltReadOptionIsRefusedWithTheNearestName(String written, String meant) {
    assertThatThrownBy(() -> Settings.resolve(Map.of(), "lake", Map.of(written, "1")))
        .hasMessage("Unknown setting %s. Did you mean %s?", written, meant);
  }

  @Test
  void aReadThatIsSwitchedOffIgnoresBadSettings() {
    Map<String, String> conf =
        Map.of(
            "spark.icebergfast.enabled", "false",
            "spark.icebergfast.falback", "error",
            "spark.iceberg-fast.fallback", "error",
            "spark.icebergfast.io.concurrency", "many");
    assertThat(Settings.resolve(conf, "lake", Map.of("skip.all", "1")).get(Options.ENABLED))
        .isFalse();
    assertThatThrownBy(() -> Settings.resolve(conf, "lake", Map.of("enabled", "true")))
        .isInstanceOf(IllegalArgumentException.class);
  }

  @Test
  void aNearMissOfThePrefixIsWarnedOfOnce() {
    Map<String, String> conf =
        Map.of(
            "spark.sql.icebergfast.enabled", "false",
            "spark.icebregfast.fallback", "error",
            "spark.sql.iceberg.vectorization.enabled", "true",
            "spark.sql.catalog.iceberg.fast.enabled", "true");
    StringWriter log = new StringWriter();
    Appender appender = WriterAppender.newBuilder().setName("settings").setTarget(log).build();
    appender.start();
    Logger logger = (Logger) LogManager.getLogger(Warnings.class);
    logger.addAppender(appender);
    logger.setLevel(Level.WARN);
    try {
      assertThat(Settings.resolve(conf, "lake", Map.of())).isEqualTo(Settings.DEFAULTS);
      assertThat(Settings.resolve(conf, "lake", Map.of())).isEqualTo(Settings.DEFAULTS);
    } finally {
      logger.removeAppender(appender);
    }
    assertThat(log.toString().lines())
        .containsExactlyInAnyOrder(
            "Unknown setting spark.sql.icebergfast.enabled. Did you mean spark.icebergfast.enabled?",
            "Unknown setting spark.icebregfast.fallback. Did you mean spark.icebergfast.fallback?");
  }

  @Test
  void stocksReadOptionsAreLeftAlone() {
    Map<String, String> options =
        Stream.of(
                "path",
                "branch",
                "lookback",
                "locality",
                "split-size",
                "batch-size",
                "versionAsOf",
                "vectorization-enabled")
            .collect(Collectors.toMap(name -> name, name -> "x"));
    assertThat(Settings.resolve(Map.of(), "lake", options).read()).isEmpty();
  }

  @Test
  void theNarrowestScopeWins() {
    Map<String, String> conf =
        Map.of(
            "spark.icebergfast.io.concurrency",
            "3",
            "spark.sql.catalog.lake.fast.io.concurrency",
            "2");
    assertThat(Settings.resolve(conf, "other", Map.of()).get(Options.IO_CONCURRENCY)).isEqualTo(3);
    assertThat(Settings.resolve(conf, "lake", Map.of()).get(Options.IO_CONCURRENCY)).isEqualTo(2);
    assertThat(
            Settings.resolve(conf, "lake", Map.of("io.concurrency", "1"))
                .get(Options.IO_CONCURRENCY))
        .isEqualTo(1);
  }

  @Test
  void theFixedKeysAreDeclaredAndEveryDefaultParses() {
    assertThat(Options.byKey())
        .containsKeys(
            "enabled",
            "fallback",
            "cache.max-weight",
            "cache.manifests.max-weight",
            "cache.disk.enabled",
            "cache.disk.dir",
            "cache.disk.max-size",
            "catalog.concurrency",
            "catalog.max-retries",
            "io.concurrency",
            "io.read-ahead")
        .allSatisfy(
            (key, setting) -> assertThat((Object) Settings.DEFAULTS.get(setting)).isNotNull());
  }

  @Test
  void shareIsAFractionOrAPercentage() {
    assertThat(Stream.of("0", ".25", "5 %", "1", "100%").map(Setting::parseShare))
        .containsExactly(0.0, 0.25, 0.05, 1.0, 1.0);
    for (String bad : List.of("5", "-0.1", "101%", "NaN", "0,5", "")) {
      assertThatThrownBy(() -> Setting.parseShare(bad)).hasMessageContaining("from 0 to 1");
    }
  }
}

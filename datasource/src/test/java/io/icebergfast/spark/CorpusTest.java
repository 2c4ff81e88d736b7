package io.icebergfast.spark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.icebergfast.testkit.ChildJvm;
import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.Releases;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Tables that other engines wrote. Their paths are relative, so a JVM in their folder reads them.
 */
class CorpusTest {
  private static final Path CORPUS =
      Path.of(System.getProperty("shared.dir", "../../shared"), "corpus").toAbsolutePath();
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Set<String> LEFT_TO_STOCK =
      Set.of("format:orc", "format:avro", "type:variant");
  private static final String NO_TIME = "Spark does not support time fields";
  private static final Map<String, String> ERRORS =
      Map.of(
          "pyiceberg_defaults",
          NO_TIME,
          "pyiceberg_defaults_in_struct",
          NO_TIME,
          "trino_types",
          NO_TIME,
          "spark_v3_default_orc",
          "ORC cannot read default value");

  private static ChildJvm reader;

  @AfterAll
  static void stopReader() {
    if (reader != null) {
      reader.close();
    }
  }

  @TestFactory
  Stream<DynamicTest> everyTableIsReadRightOrRefusedWithItsCause() throws IOException {
    if (!Files.isDirectory(CORPUS)) {
      // Maven prints no reason for a skip, and does not count a factory that aborts as skipped.
      String notice =
          "SKIPPED: the corpus of other engines' tables, because there is no folder "
              + CORPUS.normalize();
      System.out.println(notice);
      return Stream.of(dynamicTest("corpus", () -> abort(notice)));
    }
    reader =
        new ChildJvm(
            ChildJvm.likeThisJvm(System.getProperty("java.class.path"), CorpusReader.class),
            Directories.temporary("corpus").resolve("spark.log"),
            CORPUS);
    return elements(JSON.readTree(CORPUS.resolve("index.json").toFile()))
        .map(entry -> dynamicTest(entry.get("name").asText(), () -> check(entry)));
  }

  private static Stream<JsonNode> elements(JsonNode array) {
    return StreamSupport.stream(array.spliterator(), false);
  }

  private static void check(JsonNode entry) throws IOException {
    String name = entry.get("name").asText();
    List<String> features = elements(entry.get("features")).map(JsonNode::asText).toList();
    assumeTrue(Releases.haveVariants() || !features.contains("type:variant"));
    assumeTrue(
        Releases.icebergIsAtLeast("1.12") || !name.contains("nested_variant"),
        "stock, to which it falls back, cannot read it");
    CorpusReader.Result result = read(entry, "error");
    if (features.stream().anyMatch(LEFT_TO_STOCK::contains)) {
      assertThat(result.error()).as(name).contains("on the fast path");
      result = read(entry, "allow");
    }
    if (ERRORS.containsKey(name)) {
      assertThat(result.error()).as(name).contains(ERRORS.get(name));
      return;
    }
    assertThat(result.error()).as(name).isEmpty();
    List<String> expected = new ArrayList<>();
    try (InputStream in =
        new GZIPInputStream(Files.newInputStream(CORPUS.resolve(entry.get("expected").asText())))) {
      for (String line : new String(in.readAllBytes(), UTF_8).lines().toList()) {
        expected.add(JSON.readTree(line).toString());
      }
    }
    assertThat(result.rows().stream().sorted().toList())
        .as(name)
        .isEqualTo(expected.stream().sorted().toList());
  }

  private static CorpusReader.Result read(JsonNode entry, String fallback) {
    return reader.ask(
        new CorpusReader.Read(entry.get("metadata").asText(), fallback), CorpusReader.Result.class);
  }
}

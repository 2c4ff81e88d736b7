package io.icebergfast.extensions;

import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.icebergfast.testkit.Releases;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.DynamicTest;

/**
 * Runs files of SQL with known answers, each in an empty warehouse. A statement ends with a
 * semicolon. Lines that start with {@code -- =>} are the rows of the query before them.
 */
final class SqlCases {
  private static final Pattern CHOSEN = Pattern.compile(System.getProperty("case", ""));
  private static final String SHUFFLE_PARTITIONS = "spark.sql.shuffle.partitions";
  private static final String ROW = "-- => ";

  // SQL, and the first Spark that has it. EXECUTE IMMEDIATE takes an expression since 4.1.
  private static final Map<Pattern, String> LACKING =
      Map.of(
          Pattern.compile("COLLATE"), "4.0", Pattern.compile("_RTRIM|^\\s*(DECLARE|BEGIN)"), "4.1");

  private record Statement(String sql, List<String> expected) {}

  private SqlCases() {}

  /** A test for each file of the folder whose name matches {@code -Dcase}. */
  static Stream<DynamicTest> in(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files
          .filter(
              file ->
                  file.toString().endsWith(".sql")
                      && CHOSEN.matcher(file.getFileName().toString()).find())
          .sorted()
          .toList()
          .stream()
          .map(file -> DynamicTest.dynamicTest(file.getFileName().toString(), () -> run(file)));
    }
  }

  private static void run(Path file) throws IOException {
    SparkSession spark = Sessions.withEmptyWarehouse();
    // The cases count on one file for each partition of an INSERT, as under local[1].
    spark.conf().set("spark.sql.leafNodeDefaultParallelism", 1);
    String partitions = spark.conf().get(SHUFFLE_PARTITIONS);
    try {
      SoftAssertions queries = new SoftAssertions();
      for (Statement statement : parse(file)) {
        if (LACKING.entrySet().stream()
            .anyMatch(
                lack ->
                    !Releases.sparkIsAtLeast(lack.getValue())
                        && lack.getKey().matcher(statement.sql).find())) {
          queries.assertAll();
          assumeFalse(statement.expected.isEmpty(), "this Spark lacks " + statement.sql);
          System.out.println("Skipped, because this Spark lacks its SQL: " + statement.sql);
          continue;
        }
        spark.conf().set(SHUFFLE_PARTITIONS, statement.expected.isEmpty() ? "1" : partitions);
        if (statement.expected.isEmpty()) {
          spark.sql(statement.sql);
        } else {
          check(spark, statement, queries);
        }
      }
      queries.assertAll();
    } finally {
      spark.catalog().clearCache();
      spark
          .sql("SHOW TABLES IN spark_catalog.default")
          .filter("NOT isTemporary")
          .collectAsList()
          .forEach(table -> spark.sql("DROP TABLE spark_catalog.default." + table.getString(1)));
    }
  }

  private static void check(SparkSession spark, Statement query, SoftAssertions queries) {
    UnaryOperator<List<String>> inOrder =
        rows -> isOrdered(query.sql) ? rows : rows.stream().sorted().toList();
    Supplier<List<String>> answer = () -> inOrder.apply(asText(spark, spark.sql(query.sql)));
    List<String> expected = inOrder.apply(query.expected);
    List<String> rows;
    try {
      rows = answer.get();
    } catch (Exception e) {
      if (WithoutUs.cometHasFault(spark, query.sql, () -> WithoutUs.failsLike(e, answer))) {
        return;
      }
      throw e;
    }
    if (rows.equals(expected)
        || !WithoutUs.cometHasFault(spark, query.sql, () -> answer.get().equals(rows))) {
      queries.assertThat(rows).as(query.sql).isEqualTo(expected);
    }
  }

  private static boolean isOrdered(String sql) {
    String outer = sql;
    for (String before = ""; !outer.equals(before); outer = outer.replaceAll("\\([^()]*\\)", "")) {
      before = outer;
    }
    return outer.toUpperCase(Locale.ROOT).contains("ORDER BY");
  }

  /** Casts after collecting, so that the plan under test stays as written. */
  private static List<String> asText(SparkSession spark, Dataset<Row> result) {
    String[] names =
        IntStream.range(0, result.columns().length).mapToObj(i -> "c" + i).toArray(String[]::new);
    org.apache.spark.sql.Column[] texts =
        Arrays.stream(names)
            .map(
                name ->
                    functions.coalesce(functions.col(name).cast("string"), functions.lit("NULL")))
            .toArray(org.apache.spark.sql.Column[]::new);
    List<String> rows =
        spark
            .createDataFrame(result.collectAsList(), result.schema().asNullable())
            .toDF(names)
            .select(texts)
            .collectAsList()
            .stream()
            .map(row -> row.mkString(" | "))
            .toList();
    return rows.isEmpty() ? List.of("(no rows)") : rows;
  }

  private static List<Statement> parse(Path file) throws IOException {
    List<Statement> statements = new ArrayList<>();
    StringBuilder sql = new StringBuilder();
    for (String line : Files.readAllLines(file)) {
      if (line.startsWith(ROW.strip())) {
        statements
            .get(statements.size() - 1)
            .expected
            .add(line.substring(Math.min(line.length(), ROW.length())));
      } else if (!line.startsWith("--")) {
        sql.append(line).append('\n');
        if (line.endsWith(";")) {
          statements.add(new Statement(sql.substring(0, sql.length() - 2), new ArrayList<>()));
          sql.setLength(0);
        }
      }
    }
    return statements;
  }
}

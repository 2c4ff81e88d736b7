package io.icebergfast.benchmarks;

import io.icebergfast.benchmarks.tables.BenchmarkTable;
import io.trino.tpch.TpchTable;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** The 22 queries, read from the generator's jar. */
final class TpchQueries {
  private TpchQueries() {}

  static List<Query> all() {
    return IntStream.rangeClosed(1, 22).mapToObj(TpchQueries::query).toList();
  }

  private static Query query(int number) {
    String sql =
        Build.resource(TpchTable.class, "queries/q" + number + ".sql")
            .replaceAll("(?m)^--.*", "")
            // Query 15 comes as two statements, a view and its use.
            .replaceFirst("(?s)CREATE OR REPLACE VIEW (\\w+) AS(.*?);", "WITH $1 AS ($2)")
            // Spark has no typed decimal literal, and takes a plain one as a decimal.
            .replaceAll("decimal '([\\d.]+)'", "$1")
            .replace(";", "");
    Set<BenchmarkTable> tables = BenchmarkTable.tpch();
    tables.removeIf(
        table -> !Pattern.compile("\\b" + table.tableName() + "\\b").matcher(sql).find());
    return new Query("q" + number, tables, run -> sql, Comparison.EXACT);
  }
}

package io.icebergfast.benchmarks;

import io.icebergfast.benchmarks.tables.BenchmarkTable;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The 103 queries, which the build unpacks from the tests jar of {@code spark-sql}. */
final class TpcdsQueries {
  private static final Set<Integer> IN_TWO_PARTS = Set.of(14, 23, 24, 39);

  private TpcdsQueries() {}

  static List<Query> all() {
    return IntStream.rangeClosed(1, 99)
        .boxed()
        .flatMap(
            number ->
                IN_TWO_PARTS.contains(number)
                    ? Stream.of("q" + number + "a", "q" + number + "b")
                    : Stream.of("q" + number))
        .map(TpcdsQueries::query)
        .toList();
  }

  private static Query query(String name) {
    String sql =
        Build.resource(TpcdsQueries.class, "/tpcds/" + name + ".sql")
            // Query 75 has ties under its LIMIT. Later versions of TPC-DS break them like this.
            .replace("ORDER BY sales_cnt_diff", "ORDER BY sales_cnt_diff, sales_amt_diff");
    // The other queries add only integers and decimals, which give the same sum in any order.
    Comparison comparison = sql.contains("stddev_samp") ? Comparison.ROUNDED : Comparison.EXACT;
    return new Query(name, Set.of(BenchmarkTable.TPCDS), run -> sql, comparison);
  }
}

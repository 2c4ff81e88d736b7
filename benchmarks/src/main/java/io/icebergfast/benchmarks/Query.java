package io.icebergfast.benchmarks;

import io.icebergfast.benchmarks.tables.BenchmarkTable;
import java.util.Set;
import java.util.function.IntFunction;

/**
 * One query of a workload.
 *
 * @param sql the text for each run, the warm-up being run 0; its table names are unqualified
 */
record Query(
    String name, Set<BenchmarkTable> tables, IntFunction<String> sql, Comparison comparison) {
  static Query of(String name, BenchmarkTable table, IntFunction<String> sql) {
    return new Query(name, Set.of(table), sql, Comparison.EXACT);
  }

  /** The one namespace that holds all its tables. */
  String namespace() {
    return tables.iterator().next().namespace();
  }
}

package io.icebergfast.benchmarks;

import io.icebergfast.benchmarks.tables.Accounts;
import io.icebergfast.benchmarks.tables.BenchmarkTable;
import java.util.Set;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * One query of a workload.
 *
 * @param sql the text for each run, the warm-up being run 0; its table names are unqualified
 * @param target the table that it changes, whose rows then stand for its result
 */
record Query(
    String name,
    Set<BenchmarkTable> tables,
    IntFunction<String> sql,
    Comparison comparison,
    @Nullable BenchmarkTable target) {
  Query(String name, Set<BenchmarkTable> tables, IntFunction<String> sql, Comparison comparison) {
    this(name, tables, sql, comparison, null);
  }

  /** In the statement, {@code %1$s} is the target and {@code %2$s} the run's batch. */
  static Query change(String name, BenchmarkTable target, String statement) {
    return new Query(
        name,
        Set.of(target, BenchmarkTable.BATCHES),
        run ->
            statement.formatted(
                target.tableName(),
                "(SELECT id, region, amount, note FROM batches WHERE batch = "
                    + run % Accounts.BATCHES
                    + ")"),
        Comparison.EXACT,
        target);
  }

  static Query of(String name, BenchmarkTable table, IntFunction<String> sql) {
    return new Query(name, Set.of(table), sql, Comparison.EXACT);
  }

  /** The one namespace that holds all its tables. */
  String namespace() {
    return tables.iterator().next().namespace();
  }
}

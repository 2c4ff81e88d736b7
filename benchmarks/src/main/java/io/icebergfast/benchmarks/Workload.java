package io.icebergfast.benchmarks;

import io.icebergfast.benchmarks.tables.BenchmarkTable;
import io.icebergfast.testkit.Delays;
import io.icebergfast.testkit.Fault;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Queries whose times are added up.
 *
 * @param target how many times faster than stock we mean to be, or 0 for no target
 * @param settings what the warm session has set meanwhile; stock Iceberg ignores ours
 */
record Workload(
    String name,
    double target,
    Delays delays,
    Start start,
    List<Query> queries,
    List<Fault> faults,
    Map<String, String> settings) {
  Workload(String name, double target, Delays delays, Start start, List<Query> queries) {
    this(name, target, delays, start, queries, List.of(), Map.of());
  }

  /** What each run starts from. */
  enum Start {
    /** The JVM and the catalog of the runs before. */
    WARM,
    /** The same JVM, and a catalog that has connected but loaded no table. */
    NEW_CATALOG,
    /** A new JVM that has run one query on another table, and an empty disk cache. */
    NEW_JVM,
    /** The same, with the disk cache that the last JVM left. */
    RESTARTED_JVM;

    boolean needsNewJvm() {
      return this == NEW_JVM || this == RESTARTED_JVM;
    }
  }

  Set<BenchmarkTable> tables() {
    Set<BenchmarkTable> tables = EnumSet.noneOf(BenchmarkTable.class);
    queries.forEach(query -> tables.addAll(query.tables()));
    if (start.needsNewJvm()) {
      tables.addAll(Workloads.SMALL_FILES.tables());
    }
    return tables;
  }

  /** This workload with only the named queries, if it has any of them. */
  Workload narrowedTo(List<String> names) {
    List<Query> kept = queries.stream().filter(query -> names.contains(query.name())).toList();
    return kept.isEmpty() ? this : new Workload(name, 0, delays, start, kept, faults, settings);
  }
}

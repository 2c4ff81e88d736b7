package io.icebergfast.extensions.property;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.metrics.Metric;
import io.icebergfast.report.ScanRecord;
import io.icebergfast.testkit.Releases;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What a run did. Right rows prove little unless filters bit and every kind of skip happened. */
final class Totals {
  private static final List<Metric> SHORT_CUTS =
      Stream.of(Metric.values())
          .filter(
              metric ->
                  metric.name().contains("_SKIPPED_BY_")
                      || metric.name().endsWith("_ANSWERED_FROM_METADATA")
                      || metric == Metric.JOIN_KEYS
                      || metric == Metric.ROWS_FILTERED
                      || metric == Metric.ROWS_DELETED)
          .toList();

  private final Map<Metric, Long> metrics = new EnumMap<>(Metric.class);
  private final Map<Reading.Route, Integer> filtersLeftToSpark = new EnumMap<>(Reading.Route.class);
  private final Map<Feature, Integer> features = new EnumMap<>(Feature.class);
  private int tables;
  private int queries;
  private int unanswerable;
  private int filters;
  private int selectiveFilters;
  private long diskHits;

  void countTable() {
    tables++;
  }

  void countQuery(Reading.Route route, List<ScanRecord> scans, List<Feature> reached) {
    queries++;
    reached.forEach(feature -> features.merge(feature, 1, Integer::sum));
    diskHits += scans.stream().mapToLong(scan -> scan.get(Metric.METADATA_DISK_HITS)).sum();
    for (ScanRecord scan : scans) {
      SHORT_CUTS.forEach(metric -> metrics.merge(metric, scan.get(metric), Long::sum));
      filtersLeftToSpark.merge(route, scan.pushdown().leftToSpark().size(), Integer::sum);
    }
  }

  void countUnanswerable() {
    unanswerable++;
  }

  void countFilter(int kept, int rows) {
    filters++;
    selectiveFilters += kept > 0 && kept < rows ? 1 : 0;
  }

  int reached(Feature feature) {
    return features.getOrDefault(feature, 0);
  }

  long diskHits() {
    return diskHits;
  }

  void assertTelling() {
    for (Feature feature : Feature.values()) {
      assertThat(100.0 * reached(feature) / queries)
          .as("percent of " + feature.description())
          .isGreaterThanOrEqualTo(feature.leastPercent());
    }
    assertThat(selectiveFilters)
        .as("filters that keep some rows but not all")
        .isGreaterThan(filters / 2);
    assertThat(unanswerable).isLessThan(queries / 8);
    assertThat(SHORT_CUTS)
        // The view that stands in for WITH on Spark 3.5 names _deleted, which keeps the extension
        // from aggregates.
        .filteredOn(
            metric ->
                Releases.sparkIsAtLeast("4.0")
                    || metric != Metric.ROW_GROUPS_ANSWERED_FROM_METADATA)
        .allSatisfy(
            metric -> assertThat(metrics.get(metric)).as(metric.description()).isPositive());
    // That route is the rarer, so this holds only if the extension was really kept out of it.
    assertThat(filtersLeftToSpark.get(Reading.Route.FORMAT_WITHOUT_EXTENSION))
        .isGreaterThan(filtersLeftToSpark.get(Reading.Route.SQL));
  }

  @Override
  public String toString() {
    return "%,d tables and %,d queries, besides %,d that raise an error in memory; %,d of %,d filters kept some rows but not all"
            .formatted(tables, queries, unanswerable, selectiveFilters, filters)
        + features.entrySet().stream()
            .map(total -> "\n%,12d %s".formatted(total.getValue(), total.getKey().description()))
            .collect(joining())
        + metrics.entrySet().stream()
            .map(total -> "\n%,12d %s".formatted(total.getValue(), total.getKey().description()))
            .collect(joining());
  }
}

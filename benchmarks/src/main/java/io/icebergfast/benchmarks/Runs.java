package io.icebergfast.benchmarks;

import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The timed runs of a query, in order. Runs at the same position had the same literals.
 *
 * @param first the seconds of the first run that counts for a user, which may be a warm-up
 */
record Runs(double first, List<Measurement> measurements) {

  /** The run in the middle by time; of an even number, the slower of the two. */
  Measurement median() {
    return byTime().get(measurements.size() / 2);
  }

  double fastest() {
    return byTime().get(0).seconds();
  }

  double slowest() {
    return byTime().get(measurements.size() - 1).seconds();
  }

  Runs plus(Runs other) {
    return new Runs(
        first + other.first,
        shared(other)
            .mapToObj(run -> measurements.get(run).plus(other.measurements.get(run)))
            .toList());
  }

  boolean sameRowsAs(Runs other) {
    return shared(other)
        .allMatch(
            run -> measurements.get(run).checksum() == other.measurements.get(run).checksum());
  }

  private IntStream shared(Runs other) {
    return IntStream.range(0, Math.min(measurements.size(), other.measurements.size()));
  }

  private List<Measurement> byTime() {
    return measurements.stream().sorted(Comparator.comparingDouble(Measurement::seconds)).toList();
  }
}

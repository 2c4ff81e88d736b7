package io.icebergfast.extensions.explain;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import scala.Tuple2;

/**
 * The difference of two multisets of {@link RowText rows}, worked out on the cluster.
 *
 * @param rounded whether some rows agreed only within the tolerance for floating-point sums
 */
record RowDifferences(Side onlyFast, Side onlyStock, boolean rounded) {
  private static final int SHOWN = 5;
  // A sum of a billion doubles in another order moves by far less; a lost row moves it by more.
  private static final double TOLERANCE = 1e-10;

  /** How many rows one side has that the other lacks, and a few of them. */
  record Side(long count, List<String> examples) {}

  static RowDifferences between(JavaRDD<String> fast, JavaRDD<String> stock, boolean sumsFloats) {
    // Each row, with how many more times we returned it than stock did.
    JavaPairRDD<String, Long> surplus =
        fast.mapToPair(row -> new Tuple2<>(row, 1L))
            .union(stock.mapToPair(row -> new Tuple2<>(row, -1L)))
            .reduceByKey(Long::sum)
            .filter(row -> row._2() != 0);
    if (surplus.isEmpty()) {
      return new RowDifferences(new Side(0, List.of()), new Side(0, List.of()), false);
    }
    JavaPairRDD<String, Long> rest =
        sumsFloats
            ? surplus
                .groupBy(row -> RowText.withoutNumbers(row._1()))
                .values()
                .flatMapToPair(RowDifferences::cancelCloseRows)
            : surplus;
    return new RowDifferences(
        side(rest.filter(row -> row._2() > 0)), side(rest.filter(row -> row._2() < 0)), sumsFloats);
  }

  private static Side side(JavaPairRDD<String, Long> rows) {
    return new Side(
        rows.values().map(Math::abs).fold(0L, Long::sum), rows.keys().takeOrdered(SHOWN));
  }

  /** Pairs off rows of the two sides that differ only by rounding. */
  private static Iterator<Tuple2<String, Long>> cancelCloseRows(
      Iterable<Tuple2<String, Long>> alike) {
    List<Tuple2<String, Long>> sorted = new ArrayList<>();
    alike.forEach(sorted::add);
    sorted.sort(Comparator.comparing(row -> RowText.numbers(row._1()), Arrays::compare));
    List<Tuple2<String, Long>> unmatched = new ArrayList<>();
    for (Tuple2<String, Long> row : sorted) {
      double[] numbers = RowText.numbers(row._1());
      long left = row._2();
      for (int i = unmatched.size() - 1;
          i >= 0 && left != 0 && areClose(numbers[0], RowText.numbers(unmatched.get(i)._1())[0]);
          i--) {
        Tuple2<String, Long> other = unmatched.get(i);
        double[] others = RowText.numbers(other._1());
        if (Long.signum(other._2()) == -Long.signum(left)
            && IntStream.range(0, numbers.length)
                .allMatch(n -> differByRounding(numbers[n], others[n]))) {
          long paired = Long.signum(left) * Math.min(Math.abs(left), Math.abs(other._2()));
          unmatched.set(i, new Tuple2<>(other._1(), other._2() + paired));
          left -= paired;
        }
      }
      unmatched.add(new Tuple2<>(row._1(), left));
    }
    return unmatched.iterator();
  }

  /** No order of adding turns one zero into the other. */
  private static boolean differByRounding(double left, double right) {
    return (left == 0 && right == 0) ? Double.compare(left, right) == 0 : areClose(left, right);
  }

  private static boolean areClose(double left, double right) {
    return Double.compare(left, right) == 0
        || (Double.isFinite(left - right)
            && Math.abs(left - right)
                <= TOLERANCE * Math.max(1, Math.max(Math.abs(left), Math.abs(right))));
  }

  boolean isEmpty() {
    return onlyFast.count == 0 && onlyStock.count == 0;
  }

  String describe() {
    return describe("iceberg-fast", onlyFast) + describe("stock Iceberg", onlyStock);
  }

  private static String describe(String name, Side side) {
    return String.format(Locale.ROOT, "Rows that only %s returned: %,d\n", name, side.count)
        + side.examples.stream()
            .map(row -> "  " + RowText.forDisplay(row) + "\n")
            .collect(Collectors.joining());
  }
}

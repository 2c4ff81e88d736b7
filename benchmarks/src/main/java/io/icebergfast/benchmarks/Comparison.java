package io.icebergfast.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.apache.spark.sql.Row;

/** How much of a query's rows must be the same for every contender. Their order never counts. */
enum Comparison {
  EXACT(""),
  /** For sums and deviations of doubles, whose last bits depend on the order of the additions. */
  ROUNDED("doubles compared as floats"),
  /** For a query that any rows answer. */
  COUNT("only the row count compared");

  private final String note;

  Comparison(String note) {
    this.note = note;
  }

  /** What the report says of the query. */
  String note() {
    return note;
  }

  long checksum(List<Row> rows) {
    return switch (this) {
      case EXACT -> rows.stream().map(Row::toString).mapToLong(Comparison::crc).sum();
      case ROUNDED -> rows.stream().map(Comparison::rounded).mapToLong(Comparison::crc).sum();
      case COUNT -> rows.size();
    };
  }

  private static String rounded(Row row) {
    return IntStream.range(0, row.size())
        .mapToObj(row::get)
        .map(value -> String.valueOf(value instanceof Double number ? number.floatValue() : value))
        .toList()
        .toString();
  }

  private static long crc(String text) {
    CRC32 checksum = new CRC32();
    checksum.update(text.getBytes(UTF_8));
    return checksum.getValue();
  }
}

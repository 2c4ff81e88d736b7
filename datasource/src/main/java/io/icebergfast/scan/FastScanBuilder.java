package io.icebergfast.scan;

import io.icebergfast.pushdown.ScanRequest;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.UserDefinedScalarFunc;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.SupportsPushDownFilters;
import org.apache.spark.sql.sources.And;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.sources.Not;
import org.apache.spark.sql.sources.Or;
import org.jspecify.annotations.Nullable;
import scala.Product;

/**
 * The builder of the format. Spark's filters carry Java values, and some literals do not survive
 * the trip: the days that October 1582 skipped, and invalid UTF-8. Those tests stay with Spark.
 */
public final class FastScanBuilder extends BaseScanBuilder implements SupportsPushDownFilters {
  private static final String FIRST_GREGORIAN_DAY = "1582-10-15";
  // Outside these years java.sql's calendar and zone rules are not java.time's.
  private static final long YEAR_1583 = Instant.parse("1583-01-01T00:00:00Z").toEpochMilli();
  private static final long YEAR_1901 = Instant.parse("1901-01-01T00:00:00Z").toEpochMilli();
  private static final long YEAR_10000 = Instant.parse("+10000-01-02T00:00:00Z").toEpochMilli();

  private final IdentityHashMap<Predicate, Filter> originals = new IdentityHashMap<>();
  private final Set<Filter> merged = new HashSet<>();

  public FastScanBuilder(ScanSource source, ScanRequest request) {
    super(source, request);
  }

  @Override
  public Filter[] pushFilters(Filter[] filters) {
    List<Predicate> predicates = new ArrayList<>();
    for (Filter filter : filters) {
      predicates.add(toPredicate(filter));
      originals.put(predicates.get(predicates.size() - 1), filter);
    }
    return push(predicates).stream().map(originals::get).toArray(Filter[]::new);
  }

  @Override
  public Filter[] pushedFilters() {
    return pushed().stream().map(originals::get).toArray(Filter[]::new);
  }

  private Predicate toPredicate(Filter filter) {
    if (filter instanceof And and) {
      return new org.apache.spark.sql.connector.expressions.filter.And(
          toPredicate(and.left()), toPredicate(and.right()));
    } else if (filter instanceof Or or) {
      return new org.apache.spark.sql.connector.expressions.filter.Or(
          toPredicate(or.left()), toPredicate(or.right()));
    } else if (filter instanceof Not not) {
      return new org.apache.spark.sql.connector.expressions.filter.Not(toPredicate(not.child()));
    }
    Object value =
        filter instanceof Product operands && operands.productArity() > 1
            ? operands.productElement(1)
            : null;
    List<@Nullable Object> values =
        value instanceof Object[] list ? Arrays.asList(list) : Collections.singletonList(value);
    // Spark finds the tests that it gets back by their filters, so it would run one of these for
    // both.
    if (values.stream().anyMatch(FastScanBuilder::standsForMany) && !merged.add(filter)) {
      throw new IllegalArgumentException(
          "Cannot filter twice by %s: Spark hands a format different literals as this one. Add io.icebergfast.extensions.IcebergFastExtensions to spark.sql.extensions."
              .formatted(filter));
    }
    // By name, because Spark 3.5 has no collations.
    return filter.getClass().getSimpleName().startsWith("Collated")
            || !values.stream().allMatch(FastScanBuilder::isExact)
        ? opaque(filter)
        : filter.toV2();
  }

  private static boolean standsForMany(@Nullable Object value) {
    return value instanceof String text
        ? text.contains("\uFFFD")
        : value instanceof java.util.Date && value.toString().startsWith(FIRST_GREGORIAN_DAY);
  }

  @SuppressWarnings("JavaUtilDate")
  private static boolean isExact(@Nullable Object value) {
    if (value instanceof java.util.Date time) {
      return time.getTime() >= (time instanceof Timestamp ? YEAR_1901 : YEAR_1583)
          && time.getTime() < YEAR_10000;
    }
    return value == null
        || value instanceof Boolean
        || value instanceof Number
        || value instanceof byte[]
        || value instanceof java.time.temporal.Temporal
        || (value instanceof String && !standsForMany(value));
  }

  /** A test that only Spark may evaluate, in a form that Spark can print inside AND, OR and NOT. */
  private static Predicate opaque(Filter filter) {
    Expression[] text = {Expressions.literal(filter.toString())};
    return new Predicate(
        "=",
        new Expression[] {
          new UserDefinedScalarFunc("inexact", "inexact", text), Expressions.literal(true)
        });
  }
}

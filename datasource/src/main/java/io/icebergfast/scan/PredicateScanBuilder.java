package io.icebergfast.scan;

import io.icebergfast.pushdown.Shortcuts;
import java.util.List;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.SupportsPushDownV2Filters;

/**
 * The builder under our extension. Predicates keep their literals exact, and carry Iceberg's
 * functions.
 */
public final class PredicateScanBuilder extends BaseScanBuilder
    implements SupportsPushDownV2Filters {
  public PredicateScanBuilder(ScanSource source, boolean claimsAll, Shortcuts shortcuts) {
    super(source, claimsAll, shortcuts);
  }

  @Override
  public Predicate[] pushPredicates(Predicate[] predicates) {
    return push(List.of(predicates)).leftToSpark().toArray(Predicate[]::new);
  }

  @Override
  public Predicate[] pushedPredicates() {
    return filters().pushed().stream().filter(PushedFilters::isPrintable).toArray(Predicate[]::new);
  }
}

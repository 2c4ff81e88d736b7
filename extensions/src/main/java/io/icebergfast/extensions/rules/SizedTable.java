package io.icebergfast.extensions.rules;

import io.icebergfast.extensions.catalyst.Plans;
import java.util.List;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.spark.source.SparkTable;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.IndexedSeq;
import scala.math.BigInt;

/** Stands above a relation, and gives the size that stock would if the table were partitioned. */
public final class SizedTable extends LogicalPlan {
  private final LogicalPlan child;

  public SizedTable(LogicalPlan child) {
    this.child = child;
  }

  @Override
  public Statistics stats() {
    long rows =
        child instanceof DataSourceV2Relation relation
                && relation.table() instanceof SparkTable stock
            ? rowsOf(stock)
            : -1;
    return rows < 0
        ? child.stats()
        : new Statistics(
            BigInt.apply(SparkSchemaUtil.estimateSize(schema(), rows)),
            Option.apply(BigInt.apply(rows)),
            Statistics.apply$default$3(),
            false);
  }

  private static long rowsOf(SparkTable stock) {
    Long id = stock.snapshotId();
    Snapshot snapshot = id == null ? stock.table().currentSnapshot() : stock.table().snapshot(id);
    return snapshot == null || snapshot.summary() == null
        ? -1
        : NumberUtils.toLong(snapshot.summary().get(SnapshotSummary.TOTAL_RECORDS_PROP), -1);
  }

  /** So that cached plans are still found. */
  @Override
  public LogicalPlan doCanonicalize() {
    return child.canonicalized();
  }

  /** All columns, so that Spark puts no projection between this and the relation. */
  @Override
  public AttributeSet references() {
    return child.outputSet();
  }

  @Override
  public scala.collection.immutable.List<Attribute> output() {
    return child.output().toList();
  }

  @Override
  public scala.collection.immutable.List<LogicalPlan> children() {
    return Plans.seq(List.of(child));
  }

  // Scala 2.12 calls the first of these two, and Scala 2.13 the second.
  @SuppressWarnings("MissingOverride")
  public LogicalPlan withNewChildrenInternal(IndexedSeq<LogicalPlan> children) {
    return new SizedTable(children.head());
  }

  @SuppressWarnings("MissingOverride")
  public LogicalPlan withNewChildrenInternal(
      scala.collection.immutable.IndexedSeq<LogicalPlan> children) {
    return new SizedTable(children.head());
  }

  @Override
  public int productArity() {
    return 1;
  }

  @Override
  public Object productElement(int index) {
    return child;
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof SizedTable;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SizedTable that && child.equals(that.child);
  }

  @Override
  public int hashCode() {
    return child.hashCode();
  }
}

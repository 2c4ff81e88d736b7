package io.icebergfast.extensions.joins;

import io.icebergfast.extensions.catalyst.Plans;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.spark.Dependency;
import org.apache.spark.OneToOneDependency;
import org.apache.spark.Partition;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;

/**
 * The rows of an RDD, as in {@code foreachBatch}, which may differ each time that it runs. When the
 * statement starts they are brought to the driver, so that the keys and the join see the same ones.
 * If they are too many, the join runs the RDD as it would without us, and there are no keys.
 */
final class HeldRows {
  // The driver sends each partition on within its task, which Spark limits to 128 MiB.
  static final long MAX_BYTES = Math.min(32 << 20, Runtime.getRuntime().maxMemory() / 64);
  // What Java's serialization adds to a row.
  private static final int ROW_OVERHEAD = 17;
  private static final ClassTag<InternalRow> ROWS = ClassTag$.MODULE$.apply(InternalRow.class);

  private final RDD<InternalRow> source;
  private final StructType schema;
  private final RDD<InternalRow> forJoin;
  private final RDD<InternalRow> forKeys;
  private boolean tried;
  private @Nullable RDD<InternalRow> held;

  HeldRows(LogicalRDD relation) {
    source = relation.rdd();
    schema = relation.schema();
    forJoin = new Deferred(source, () -> Objects.requireNonNullElse(held(), source));
    forKeys =
        new Deferred(
            source, () -> Objects.requireNonNullElse(held(), source.context().emptyRDD(ROWS)));
  }

  LogicalPlan forJoin(LogicalRDD relation) {
    return Plans.copy(relation, RDD.class, forJoin);
  }

  /** Has no rows unless {@link #isComplete}. */
  LogicalPlan forKeys(LogicalRDD relation) {
    return Plans.copy(relation, RDD.class, forKeys);
  }

  boolean isComplete() {
    return held() != null;
  }

  private synchronized @Nullable RDD<InternalRow> held() {
    if (!tried) {
      int count = Math.max(1, source.getNumPartitions());
      long budget = MAX_BYTES / count;
      StructType columns = schema;
      // As bytes, which every serializer knows. None at all stand for a partition with too many
      // rows.
      List<byte[]> parts =
          new JavaRDD<>(source, ROWS)
              .mapPartitions(rows -> List.of(pack(rows, columns, budget)).iterator())
              .collect();
      // Each partition stays as it was, because Spark may know how they are divided and sorted.
      held =
          parts.stream().anyMatch(part -> part.length == 0)
              ? null
              : JavaSparkContext.fromSparkContext(source.context())
                  .parallelize(parts, count)
                  .flatMap(
                      part ->
                          Arrays.asList(SerializationUtils.<InternalRow[]>deserialize(part))
                              .iterator())
                  .rdd();
      tried = true;
    }
    return held;
  }

  private static byte[] pack(Iterator<InternalRow> input, StructType schema, long budget) {
    UnsafeProjection projection = UnsafeProjection.create(schema);
    List<InternalRow> rows = new ArrayList<>();
    long bytes = 0;
    while (input.hasNext()) {
      UnsafeRow row = projection.apply(input.next());
      bytes += row.getSizeInBytes() + ROW_OVERHEAD;
      if (bytes > budget) {
        return new byte[0];
      }
      rows.add(row.copy());
    }
    return SerializationUtils.serialize(rows.toArray(InternalRow[]::new));
  }

  /** An RDD that is chosen when it is first needed, so that EXPLAIN runs nothing. */
  private static final class Deferred extends RDD<InternalRow> {
    private static final long serialVersionUID = 1;
    private final transient Supplier<RDD<InternalRow>> chosen;

    Deferred(RDD<InternalRow> source, Supplier<RDD<InternalRow>> choose) {
      super(source.context(), Plans.seq(List.of()), ROWS);
      this.chosen = choose;
    }

    @Override
    public scala.collection.immutable.List<Dependency<?>> getDependencies() {
      return Plans.seq(List.of(new OneToOneDependency<>(chosen.get())));
    }

    @Override
    public Partition[] getPartitions() {
      return firstParent(ROWS).partitions();
    }

    @Override
    public scala.collection.Iterator<InternalRow> compute(Partition partition, TaskContext task) {
      return firstParent(ROWS).iterator(partition, task);
    }
  }
}

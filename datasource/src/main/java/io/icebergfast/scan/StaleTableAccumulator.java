package io.icebergfast.scan;

import io.icebergfast.io.UnreadableFileException;
import io.icebergfast.table.PinnedTable;
import org.apache.spark.TaskContext;
import org.apache.spark.util.AccumulatorV2;
import org.apache.spark.util.TaskFailureListener;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * Tells the driver that a task has missed a file or been refused one. It is an accumulator because
 * those of a failed task arrive before its job fails, whereas a listener could hear of it after the
 * user's next attempt.
 */
final class StaleTableAccumulator extends AccumulatorV2<Throwable, Boolean> {
  private static final long serialVersionUID = 1;

  // Only the driver's own has it.
  private final transient @Nullable PinnedTable table;
  private volatile boolean raised;

  private StaleTableAccumulator(@Nullable PinnedTable table) {
    this.table = table;
  }

  static StaleTableAccumulator of(ScanSource source) {
    StaleTableAccumulator alarm = new StaleTableAccumulator(source.table());
    alarm.register(source.spark().sparkContext(), Option.empty(), /* countFailedValues= */ true);
    return alarm;
  }

  /** Watches the task of this thread. */
  void arm() {
    TaskContext task = TaskContext.get();
    if (task != null) {
      task.addTaskFailureListener((TaskFailureListener) (failed, failure) -> add(failure));
    }
  }

  @Override
  public void add(Throwable failure) {
    raised = raised || UnreadableFileException.suggestsStaleTable(failure);
  }

  @Override
  public void merge(AccumulatorV2<Throwable, Boolean> ofTask) {
    if (table != null && ofTask.value()) {
      table.markStale();
    }
  }

  @Override
  public Boolean value() {
    return raised;
  }

  @Override
  public boolean isZero() {
    return !raised;
  }

  @Override
  public StaleTableAccumulator copy() {
    StaleTableAccumulator copy = new StaleTableAccumulator(null);
    copy.raised = raised;
    return copy;
  }

  @Override
  public void reset() {
    raised = false;
  }
}

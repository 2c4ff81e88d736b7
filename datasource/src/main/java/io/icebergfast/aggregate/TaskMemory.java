package io.icebergfast.aggregate;

import org.apache.spark.TaskContext;
import org.apache.spark.memory.MemoryConsumer;
import org.apache.spark.memory.MemoryMode;
import org.apache.spark.memory.TaskMemoryManager;
import org.apache.spark.util.TaskCompletionListener;

/** Heap that is accounted to a task's execution memory. Its user flushes, and never spills. */
public final class TaskMemory extends MemoryConsumer {
  // Spark's memory manager has one lock for all tasks, so it is asked seldom.
  private static final long STEP = 1 << 20;

  private volatile boolean flushed;

  TaskMemory(TaskMemoryManager manager) {
    super(manager, manager.pageSizeBytes(), MemoryMode.ON_HEAP);
  }

  /** Memory that is given back when the task ends, however that is. */
  public static TaskMemory of(TaskContext task) {
    TaskMemory memory = new TaskMemory(task.taskMemoryManager());
    task.addTaskCompletionListener((TaskCompletionListener) done -> memory.shrinkTo(0));
    return memory;
  }

  /** Returns whether this many bytes are now held. */
  boolean growTo(long bytes) {
    flushed = false;
    if (bytes > getUsed()) {
      var unused = acquireMemory(Math.max(STEP, bytes - getUsed()));
    }
    return bytes <= getUsed();
  }

  void shrinkTo(long bytes) {
    if (bytes < getUsed()) {
      freeMemory(getUsed() - bytes);
    }
  }

  /**
   * Keeps this much for a table on its way out, unless the shuffle that takes it needs the room.
   */
  void flushTo(long bytes) {
    shrinkTo(bytes);
    flushed = true;
  }

  @Override
  public long spill(long size, MemoryConsumer trigger) {
    long freed = flushed ? Math.min(size, getUsed()) : 0;
    shrinkTo(getUsed() - freed);
    return freed;
  }
}

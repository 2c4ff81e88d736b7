package io.icebergfast.io;

import org.apache.spark.SparkContext;
import org.apache.spark.SparkContext$;
import org.apache.spark.scheduler.DAGScheduler;
import scala.Option;

/**
 * The groups that {@code cancelJobGroupAndFutureJobs} has cancelled. Spark's other ways to cancel
 * act on running jobs alone, and leave no record and no event.
 */
final class JobGroups {
  private JobGroups() {}

  /** Whether Spark would refuse any job of this thread of the driver. */
  static boolean isCurrentCancelled() {
    Option<SparkContext> active = SparkContext$.MODULE$.getActive();
    if (active.isEmpty()) {
      return false;
    }
    String group = active.get().getLocalProperty(SparkContext$.MODULE$.SPARK_JOB_GROUP_ID());
    DAGScheduler scheduler = active.get().dagScheduler();
    try {
      return group != null && scheduler != null && scheduler.cancelledJobGroups().contains(group);
    } catch (IndexOutOfBoundsException growing) {
      // The scheduler's thread changes the set without a lock. The caller will ask again.
      return false;
    }
  }
}

package io.icebergfast.io;

/** Spark 3.5 cancels a group's running jobs, and keeps no record that planning could look at. */
final class JobGroups {
  private JobGroups() {}

  static boolean isCurrentCancelled() {
    return false;
  }
}

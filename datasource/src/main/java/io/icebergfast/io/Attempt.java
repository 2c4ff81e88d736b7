package io.icebergfast.io;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One thread's try at a {@link Request}, with its retries. The scheduler's lock guards it. */
final class Attempt {
  final Request request;
  final Transfer transfer;
  // Set where this attempt takes over from one that passed its deadline.
  @Nullable Exception inherited;
  boolean sending;
  boolean holdsConnection;
  long sentAt;
  long heardAt;
  private int heard;

  Attempt(Request request) {
    this.request = request;
    this.transfer = new Transfer(request.file, request.offset, request.length);
    request.attempts.add(this);
  }

  /** The deadline is for progress, so that a slow link is not taken for a dead one. */
  boolean isOverdue(Duration timeout, long now) {
    if (timeout.isZero() || now - heardAt <= timeout.toNanos() * transfer.silences()) {
      return false;
    }
    int progress = transfer.progress();
    if (progress <= heard) {
      return true;
    }
    heard = progress;
    heardAt = now;
    return false;
  }
}

package io.icebergfast.io;

import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import java.io.EOFException;
import java.io.IOException;

/** Whether and when one request is sent again. Guarded by its {@link RequestScheduler}'s lock. */
final class Retries {
  // Ten retries wait 16 to 32 s in all after 503s, near stock's five, and 3 to 7 s after the rest.
  private static final Backoff THROTTLED = new Backoff(50, 6_400, 0.5);
  private static final Backoff TRANSIENT = new Backoff(10, 1_280, 0.5);
  // Other clients retry until an answer begins, which leaves us only a failure in mid-body.
  private static final int BODY_RETRIES = 3;

  /** How often a request is retried, and the waits after throttling and after other failures. */
  record Policy(int most, Backoff throttled, Backoff otherwise) {
    static Policy of(Settings settings, StorageProfile storage) {
      Policy stocks = storage.stockRetries();
      return stocks == null || settings.isSet(Options.IO_MAX_RETRIES)
          ? new Policy(settings.get(Options.IO_MAX_RETRIES), THROTTLED, TRANSIENT)
          : stocks;
    }
  }

  private final Policy policy;
  private int failures;
  private boolean wasDenied;

  Retries(Policy policy) {
    this.policy = policy;
  }

  /**
   * Counts a failure, and returns whether a retry may follow it.
   *
   * @param ours whether the client's own retries are off
   * @param progressed whether the failed attempt brought any bytes
   */
  boolean tryAgain(Exception failure, FailureKind kind, boolean ours, boolean progressed) {
    // A body that got further has only been cut, however often.
    failures += progressed ? 0 : 1;
    boolean allowed =
        switch (kind) {
          case MISSING, PERMANENT -> false;
          case DENIED -> ours && !wasDenied;
          case THROTTLED, TRANSIENT ->
              (ours || failure instanceof IOException)
                  && (progressed || !(failure instanceof EOFException))
                  && Math.max(1, failures)
                      <= (ours ? policy.most : Math.min(policy.most, BODY_RETRIES));
        };
    wasDenied |= kind == FailureKind.DENIED;
    return allowed;
  }

  /** The wait after an attempt that brought no bytes, once {@link #tryAgain} has counted it. */
  long pauseMillis(FailureKind kind) {
    return (kind == FailureKind.THROTTLED ? policy.throttled : policy.otherwise)
        .millis(Math.max(1, failures));
  }
}

package io.icebergfast.io;

import io.icebergfast.config.Limits;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CancellationException;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** A file of a table could not be read. The message is for people, and {@link #reason} for code. */
public final class UnreadableFileException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** Why a file could not be read, and what the user can do about it. */
  public enum Reason {
    MISSING(
        "The table may have been replaced, or its snapshot expired, since it was loaded, so run the query again. Only if the file is still missing then, restore the file or roll the table back."),
    REFUSED("Check that your credentials are current and may read the file."),
    UNREACHABLE("Check the connection to storage and the credentials, then run the query again."),
    CORRUPT("Restore the file, or roll the table back to a snapshot without it."),
    UNSUPPORTED("Rewrite the file, or set spark.icebergfast.enabled=false to try stock Iceberg."),
    OVER_LIMIT(
        "If the file is sound, raise that setting. If not, restore the file or roll the table back."),
    /** Our own fault, which says nothing about the file. */
    INTERNAL(
        "Set spark.icebergfast.enabled=false to read with stock Iceberg, and please report this error.");

    final String wayOut;

    Reason(String wayOut) {
      this.wayOut = wayOut;
    }
  }

  private final Reason reason;
  private final String table;
  private final String path;

  public UnreadableFileException(
      Reason reason, String table, String path, String cause, @Nullable Throwable thrown) {
    this(reason, table, path, cause, reason.wayOut, thrown);
  }

  public UnreadableFileException(
      Reason reason,
      String table,
      String path,
      String cause,
      String wayOut,
      @Nullable Throwable thrown) {
    super("Cannot read %s of %s: %s. %s".formatted(path, table, cause, wayOut), thrown);
    this.reason = reason;
    this.table = table;
    this.path = path;
  }

  /** This failure, once it is known that the file went with a table that was dropped. */
  public UnreadableFileException ofReplacedTable() {
    return new UnreadableFileException(
        reason,
        table,
        path,
        "the file does not exist, because the table was replaced by a new one of the same name",
        "Run the query again. A DataFrame or temporary view of the old table must be created again.",
        getCause());
  }

  /** Names the file in a failure to decode it. What no decoder has given a type is our fault. */
  public static RuntimeException whileDecoding(String table, String path, Exception failure) {
    // Libraries wrap what our streams throw, and we wrap what they throw, so the innermost decides.
    List<Throwable> causes = ExceptionUtils.getThrowableList(failure);
    Collections.reverse(causes);
    for (Throwable cause : causes) {
      if (cause instanceof UnreadableFileException || cause instanceof CancellationException) {
        return (RuntimeException) cause;
      }
    }
    for (Throwable cause : causes) {
      String finding = String.valueOf(cause.getMessage());
      if (cause instanceof Limits.Exceeded) {
        return new UnreadableFileException(Reason.OVER_LIMIT, table, path, finding, failure);
      } else if (cause instanceof UnsupportedFileException) {
        return new UnreadableFileException(Reason.UNSUPPORTED, table, path, finding, failure);
      } else if (cause instanceof CorruptFileException) {
        return new UnreadableFileException(
            Reason.CORRUPT, table, path, "it is damaged (" + finding + ")", failure);
      }
    }
    return new UnreadableFileException(
        Reason.INTERNAL,
        table,
        path,
        "iceberg-fast had an internal error (" + failure + ")",
        failure);
  }

  /** Whether a file was missing or refused, as after a snapshot or credentials expired. */
  public static boolean suggestsStaleTable(@Nullable Throwable failure) {
    UnreadableFileException file =
        ExceptionUtils.throwableOfType(failure, UnreadableFileException.class);
    return file != null && (file.reason == Reason.MISSING || file.reason == Reason.REFUSED);
  }

  public Reason reason() {
    return reason;
  }

  public boolean isMissing() {
    return reason == Reason.MISSING;
  }
}

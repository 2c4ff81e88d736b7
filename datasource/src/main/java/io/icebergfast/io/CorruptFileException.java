package io.icebergfast.io;

import org.jspecify.annotations.Nullable;

/** Bytes break their format. The reader adds the file's name, as an error for users. */
public final class CorruptFileException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public CorruptFileException(String finding) {
    this(finding, null);
  }

  public CorruptFileException(String finding, @Nullable Throwable cause) {
    super(finding, cause);
  }
}

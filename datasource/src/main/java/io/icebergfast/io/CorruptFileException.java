package io.icebergfast.io;

import org.jspecify.annotations.Nullable;

/**
 * A decoder has found that its bytes break their format. The reader that knows the file makes an
 * {@link UnreadableFileException} of this.
 */
public final class CorruptFileException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public CorruptFileException(String finding) {
    this(finding, null);
  }

  public CorruptFileException(String finding, @Nullable Throwable cause) {
    super(finding, cause);
  }
}

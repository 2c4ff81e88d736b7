package io.icebergfast.io;

import org.jspecify.annotations.Nullable;

/**
 * A file may be sound, but holds something that we cannot read. The reader that knows the file
 * makes an {@link UnreadableFileException} of this.
 */
public final class UnsupportedFileException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public UnsupportedFileException(String finding) {
    this(finding, null);
  }

  public UnsupportedFileException(String finding, @Nullable Throwable cause) {
    super(finding, cause);
  }
}

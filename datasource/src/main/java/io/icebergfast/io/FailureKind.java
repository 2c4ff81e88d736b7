package io.icebergfast.io;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.util.List;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.fs.PathAccessDeniedException;
import org.apache.hadoop.fs.PathPermissionException;
import org.apache.hadoop.security.AccessControlException;
import org.apache.hadoop.security.token.SecretManager.InvalidToken;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NotAuthorizedException;
import org.apache.iceberg.exceptions.NotFoundException;

/** What a failed request means. */
enum FailureKind {
  MISSING,
  /** Fresh credentials may mend it. */
  DENIED,
  THROTTLED,
  TRANSIENT,
  PERMANENT;

  static final int RANGE_NOT_SATISFIABLE = 416;

  // S3 sends these with status 400.
  private static final List<String> STALE_CREDENTIALS =
      List.of("ExpiredToken", "TokenRefreshRequired");
  // These come with 400 or 403. The SDK mends its clock for the next request.
  private static final List<String> PASSING =
      List.of(
          "RequestTimeout",
          "RequestTimeTooSkewed",
          "RequestExpired",
          "RequestInTheFuture",
          "PriorRequestNotComplete");

  // From file systems, and from a REST catalog that signs requests or vends credentials.
  private static final List<Class<? extends Exception>> REFUSALS =
      List.of(
          AccessDeniedException.class,
          AccessControlException.class,
          PathAccessDeniedException.class,
          PathPermissionException.class,
          InvalidToken.class,
          ForbiddenException.class,
          NotAuthorizedException.class);

  static FailureKind of(Throwable failure) {
    SdkFailure sdk = SdkFailure.of(failure);
    if (sdk.throttled()) {
      return THROTTLED;
    } else if (PASSING.contains(sdk.code())) {
      return TRANSIENT;
    }
    return switch (sdk.status()) {
      case 0 -> withoutAnswer(failure);
      case 400 -> STALE_CREDENTIALS.contains(sdk.code()) ? DENIED : PERMANENT;
      case 401, 403 -> DENIED;
      case 404 -> MISSING;
      case 429, 503 -> THROTTLED;
      case 408, 500, 502, 504 -> TRANSIENT;
      default -> PERMANENT;
    };
  }

  private static FailureKind withoutAnswer(Throwable failure) {
    if (REFUSALS.stream().anyMatch(type -> isCausedBy(failure, type))) {
      return DENIED;
    }
    if (isCausedBy(failure, NotFoundException.class)
        || isCausedBy(failure, FileNotFoundException.class)
        || isCausedBy(failure, NoSuchFileException.class)) {
      return MISSING;
    }
    boolean passing = isCausedBy(failure, IOException.class) || SdkFailure.of(failure).retryable();
    return passing ? TRANSIENT : PERMANENT;
  }

  private static boolean isCausedBy(Throwable failure, Class<? extends Throwable> type) {
    return ExceptionUtils.indexOfType(failure, type) >= 0;
  }
}

package io.icebergfast.io;

import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.exception.RetryableException;
import software.amazon.awssdk.core.exception.SdkException;

/**
 * What the AWS SDK says of a failure.
 *
 * @param status that of the answer, or 0 if none came
 */
record SdkFailure(
    int status, String code, boolean throttled, boolean retryable, boolean spoilsBytes) {
  private static final SdkFailure NONE = new SdkFailure(0, "", false, false, false);

  static SdkFailure of(Throwable failure) {
    // The SDK need not be on the class path, so its classes are linked only for its own failures.
    if (!failure.getClass().getName().startsWith("software.amazon.awssdk.")) {
      return NONE;
    } else if (failure instanceof AwsServiceException answer) {
      String code =
          answer.awsErrorDetails() == null
              ? ""
              : String.valueOf(answer.awsErrorDetails().errorCode());
      return new SdkFailure(
          answer.statusCode(), code, answer.isThrottlingException(), answer.retryable(), false);
    }
    return new SdkFailure(
        0,
        "",
        false,
        failure instanceof SdkException sdk && sdk.retryable(),
        failure instanceof RetryableException);
  }
}

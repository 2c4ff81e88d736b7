package io.icebergfast.io;

import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.ResolvingFileIO;
import org.jspecify.annotations.Nullable;

/**
 * What a FileIO's class and properties say about its requests.
 *
 * @param callsCatalog whether each request costs a call for a signature or for credentials
 * @param stockRetries the retries that the catalog's options ask for, if they ask
 */
record StorageProfile(
    boolean isS3,
    boolean isResolving,
    boolean callsCatalog,
    Retries.@Nullable Policy stockRetries) {
  static final String RETRIES = "s3.retry.num-retries";
  private static final String MIN_WAIT = "s3.retry.min-wait-ms";
  private static final String MAX_WAIT = "s3.retry.max-wait-ms";
  private static final Pattern S3_PATH = Pattern.compile("s3[an]?:");

  static StorageProfile of(FileIO io) {
    // By name, because S3FileIO cannot be linked without the AWS SDK.
    boolean isS3 = io.getClass().getName().equals("org.apache.iceberg.aws.s3.S3FileIO");
    boolean isResolving = io.getClass() == ResolvingFileIO.class;
    Map<String, String> properties = isS3 || isResolving ? io.properties() : Map.of();
    boolean callsCatalog =
        Stream.of("s3.remote-signing-enabled", "glue.lakeformation-enabled")
            .anyMatch(key -> Boolean.parseBoolean(properties.get(key)));
    return new StorageProfile(
        isS3,
        isResolving,
        callsCatalog,
        Stream.of(RETRIES, MIN_WAIT, MAX_WAIT).anyMatch(properties::containsKey)
            ? asStock(properties)
            : null);
  }

  /** The defaults are Iceberg's, and for other failures than throttling the SDK's. */
  private static Retries.Policy asStock(Map<String, String> properties) {
    return new Retries.Policy(
        NumberUtils.toInt(properties.get(RETRIES), 5),
        new Backoff(
            NumberUtils.toLong(properties.get(MIN_WAIT), 2_000),
            NumberUtils.toLong(properties.get(MAX_WAIT), 20_000),
            0.5),
        new Backoff(100, 20_000, 0.5));
  }

  /** Whether S3FileIO serves this file, and so with the SDK's retries off. It takes any scheme. */
  boolean usesS3(String path) {
    return isS3 || (isResolving && S3_PATH.matcher(path).lookingAt());
  }
}

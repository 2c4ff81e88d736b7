package io.icebergfast.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.icebergfast.config.Limits;
import io.icebergfast.config.Settings;
import io.icebergfast.io.UnreadableFileException.Reason;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.nio.file.AccessDeniedException;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.hadoop.security.AccessControlException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import software.amazon.awssdk.awscore.exception.AwsErrorDetails;
import software.amazon.awssdk.services.s3.model.S3Exception;

class FailureReasonsTest {
  private static final StorageClients CLIENTS = new StorageClients(new Pools());
  private static final RemoteFile FILE = new RemoteFile("memory://reasons/a.parquet", 1);

  private final Fetcher fetcher;

  FailureReasonsTest() {
    InMemoryFileIO io = new InMemoryFileIO();
    io.addFile(FILE.path(), new byte[1]);
    SerializedFileIO storage = CLIENTS.serialize(io, "reasons");
    fetcher =
        new Fetcher(CLIENTS, "db.t", storage, Settings.DEFAULTS, new Counters(), Metric.Side.TASK);
  }

  @AfterEach
  void close() {
    fetcher.close();
  }

  private static Exception s3(int status, String code) {
    return S3Exception.builder()
        .statusCode(status)
        .awsErrorDetails(AwsErrorDetails.builder().errorCode(code).build())
        .build();
  }

  static Stream<Arguments> requests() {
    return Stream.of(
        Arguments.of(s3(401, "Unauthorized"), Reason.REFUSED),
        Arguments.of(s3(403, "AccessDenied"), Reason.REFUSED),
        Arguments.of(s3(400, "ExpiredToken"), Reason.REFUSED),
        Arguments.of(new AccessControlException("no"), Reason.REFUSED),
        Arguments.of(new UncheckedIOException(new AccessDeniedException("no")), Reason.REFUSED),
        Arguments.of(new ForbiddenException("no"), Reason.REFUSED),
        Arguments.of(s3(404, "NoSuchKey"), Reason.MISSING),
        Arguments.of(new FileNotFoundException(), Reason.MISSING),
        Arguments.of(s3(500, "InternalError"), Reason.UNREACHABLE),
        Arguments.of(new ConnectException(": the file does not exist. "), Reason.UNREACHABLE),
        Arguments.of(new IllegalStateException("No credentials"), Reason.UNREACHABLE));
  }

  @ParameterizedTest
  @MethodSource("requests")
  void aFailedRequestHasTheReasonOfItsType(Exception thrown, Reason reason) {
    UnreadableFileException failure = fetcher.explain(FILE, thrown);

    assertThat(failure.reason()).isEqualTo(reason);
    assertThat(failure.getMessage().contains("roll the table")).isEqualTo(reason == Reason.MISSING);
  }

  @Test
  void aFileSystemsRefusalIsNotRetried() {
    Exception refusal = new AccessControlException("no");

    assertThat(
            new Retries(Retries.Policy.of(Settings.DEFAULTS, StorageProfile.of(new HadoopFileIO())))
                .tryAgain(refusal, FailureKind.of(refusal), false, false))
        .isFalse();
  }

  private UnreadableFileException failureOf(Fetcher.Decoder<?> decoder) {
    return catchThrowableOfType(
        UnreadableFileException.class,
        () ->
            fetcher.await(
                fetcher.decode(
                    FILE.path(), CompletableFuture.completedFuture(new byte[0]), decoder)));
  }

  private UnreadableFileException failureOfThrowing(RuntimeException thrown) {
    return failureOf(
        bytes -> {
          throw thrown;
        });
  }

  @Test
  void whatADecoderHasCheckedBlamesTheFile() {
    assertThat(failureOf(bytes -> new ByteReader(Slice.of(bytes)).unsignedByte()).reason())
        .isEqualTo(Reason.CORRUPT);
    assertThat(failureOfThrowing(new UnsupportedFileException("it is encrypted")).reason())
        .isEqualTo(Reason.UNSUPPORTED);
    Fetcher.Decoder<?> tooLarge =
        bytes -> {
          Limits.DEFAULTS.checkPage("a page", Long.MAX_VALUE);
          return bytes;
        };
    assertThat(failureOf(tooLarge).reason()).isEqualTo(Reason.OVER_LIMIT);
  }

  static Stream<RuntimeException> bugs() {
    return Stream.of(
        new NullPointerException(),
        new ArrayIndexOutOfBoundsException(3),
        new IllegalStateException(),
        new UnsupportedOperationException(),
        new UncheckedIOException(new IOException()));
  }

  @ParameterizedTest
  @MethodSource("bugs")
  void anythingElseIsAnInternalError(RuntimeException bug) {
    UnreadableFileException failure = failureOfThrowing(bug);

    assertThat(failure.reason()).isEqualTo(Reason.INTERNAL);
    assertThat(failure)
        .hasCause(bug)
        .hasMessageContainingAll(
            FILE.path(), "db.t", "internal error", "spark.icebergfast.enabled=false")
        .hasMessageNotContainingAny("damaged", "roll");
  }
}

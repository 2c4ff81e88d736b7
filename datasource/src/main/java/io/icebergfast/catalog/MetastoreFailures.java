package io.icebergfast.catalog;

import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTransientException;
import java.util.List;
import java.util.regex.Pattern;
import javax.net.ssl.SSLHandshakeException;
import org.apache.commons.lang3.ClassUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.exception.SdkServiceException;

/** Tells which failures of Glue, Hive and JDBC may pass. Their jars need not be there. */
final class MetastoreFailures {
  private static final String AWS_ANSWER =
      "software.amazon.awssdk.core.exception.SdkServiceException";
  private static final String HIVE_ANSWER = "org.apache.hadoop.hive.metastore.api.MetaException";
  private static final String THRIFT_TRANSPORT = "org.apache.thrift.transport.TTransportException";
  private static final String GLUE_TIMEOUT =
      "software.amazon.awssdk.services.glue.model.OperationTimeoutException";
  // PostgreSQL's driver has one exception type, so its states tell: a lost connection, a deadlock,
  // too many connections, and a server that restarts. 08004 is a refused login.
  private static final Pattern TRANSIENT_SQL_STATE =
      Pattern.compile("08(?!004)...|40001|40P01|53300|57P0[123]");

  private MetastoreFailures() {}

  /** The cause for which another attempt may succeed, or null. */
  static @Nullable Throwable transientCause(RuntimeException failure) {
    List<Throwable> causes = ExceptionUtils.getThrowableList(failure);
    return causes.stream().anyMatch(MetastoreFailures::isFinal)
        ? null
        : causes.stream().filter(MetastoreFailures::isTransient).findFirst().orElse(null);
  }

  private static boolean isFinal(Throwable cause) {
    // The first is about the metadata file, whose read has had its own retries.
    return cause instanceof NotFoundException
        || cause instanceof UnknownHostException
        || cause instanceof SSLHandshakeException;
  }

  private static boolean isTransient(Throwable cause) {
    if (cause instanceof SQLException sql) {
      return sql instanceof SQLTransientException
          || sql instanceof SQLRecoverableException
          || TRANSIENT_SQL_STATE.matcher(String.valueOf(sql.getSQLState())).matches();
    } else if (is(cause, AWS_ANSWER)) {
      return is(cause, GLUE_TIMEOUT) || Aws.isTransient(cause);
    } else if (is(cause, HIVE_ANSWER)) {
      // Hive's client keeps the cause of a failed connection only as text.
      return String.valueOf(cause.getMessage()).contains(THRIFT_TRANSPORT);
    }
    return is(cause, THRIFT_TRANSPORT)
        || cause instanceof SocketException
        || cause instanceof SocketTimeoutException;
  }

  private static boolean is(Throwable cause, String type) {
    return cause.getClass().getName().equals(type)
        || ClassUtils.getAllSuperclasses(cause.getClass()).stream()
            .anyMatch(parent -> parent.getName().equals(type));
  }

  /** Loaded only once the SDK has thrown. */
  private static final class Aws {
    private Aws() {}

    static boolean isTransient(Throwable cause) {
      return cause instanceof SdkServiceException answer
          && (answer.isThrottlingException() || answer.statusCode() >= 500);
    }
  }
}

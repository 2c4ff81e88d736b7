package io.icebergfast.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.ConnectException;
import java.net.UnknownHostException;
import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTimeoutException;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.stream.Stream;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.inmemory.InMemoryCatalog;
import org.apache.iceberg.jdbc.UncheckedSQLException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import software.amazon.awssdk.awscore.exception.AwsErrorDetails;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.services.glue.model.GlueException;
import software.amazon.awssdk.services.glue.model.OperationTimeoutException;

final class MetastoreRetriesTest {
  /** Each call throws the next of its failures, while there are any. */
  public static final class FailingCatalog extends InMemoryCatalog {
    private final Queue<RuntimeException> failures = new ArrayDeque<>();

    private void failIfDue() {
      if (!failures.isEmpty()) {
        throw failures.remove();
      }
    }

    @Override
    protected TableOperations newTableOps(TableIdentifier name) {
      failIfDue();
      return super.newTableOps(name);
    }

    @Override
    public List<TableIdentifier> listTables(Namespace namespace) {
      failIfDue();
      return super.listTables(namespace);
    }

    @Override
    public boolean dropTable(TableIdentifier name, boolean purge) {
      failIfDue();
      return super.dropTable(name, purge);
    }
  }

  private final Catalogs catalogs = new Catalogs("hadoop");
  private final FailingCatalog metastore = new FailingCatalog();
  private TableIdentifier table;
  private TableCache ours;

  @BeforeEach
  void connect() {
    metastore.initialize(catalogs.name, Map.of());
    table = catalogs.create(metastore);
    ours = catalogs.ours(() -> metastore);
  }

  private static RuntimeException glue(int status, String code) {
    return GlueException.builder()
        .statusCode(status)
        .awsErrorDetails(AwsErrorDetails.builder().errorCode(code).build())
        .build();
  }

  private static RuntimeException jdbc(SQLException cause) {
    return new UncheckedSQLException(cause, "Failed to get table");
  }

  static Stream<RuntimeException> transientFailures() {
    return Stream.of(
        glue(400, "ThrottlingException"),
        glue(500, "InternalServiceException"),
        OperationTimeoutException.builder().statusCode(400).build(),
        SdkClientException.create("no answer", new ConnectException()),
        jdbc(new SQLTimeoutException()),
        jdbc(new SQLRecoverableException()),
        jdbc(new SQLException("connection lost", "08006")),
        jdbc(new SQLException("too many clients", "53300")));
  }

  static Stream<RuntimeException> finalFailures() {
    return Stream.of(
        glue(400, "AccessDeniedException"),
        SdkClientException.create("no credentials"),
        jdbc(new SQLException("no state")),
        jdbc(new SQLException("wrong password", "28P01")),
        jdbc(new SQLException("login refused", "08004")),
        jdbc(new SQLException("no such host", "08001", new UnknownHostException())));
  }

  private void failNext(int calls, RuntimeException failure) {
    metastore.failures.addAll(Collections.nCopies(calls, failure));
  }

  @ParameterizedTest
  @MethodSource("transientFailures")
  void readsOutlastATransientFailure(RuntimeException failure) {
    failNext(4, failure);
    assertThat(ours.tableExists(table)).isTrue();
    failNext(4, failure);
    assertThat(ours.listTables(table.namespace())).containsExactly(table);
    failNext(4, failure);
    Table loaded = ours.loadTable(table);
    assertThat(loaded.name()).endsWith(table.name());
    assertThat(metastore.failures).isEmpty();
  }

  @ParameterizedTest
  @MethodSource("finalFailures")
  void anyOtherFailureIsStocksAtOnce(RuntimeException failure) {
    failNext(2, failure);
    assertThatThrownBy(() -> ours.loadTable(table)).isSameAs(failure);
    assertThat(metastore.failures).hasSize(1);
  }

  @Test
  void givingUpNamesTheCatalogTheFailureAndTheAttempts() {
    catalogs.settings.put("catalog.max-retries", "2");
    failNext(5, jdbc(new SQLTimeoutException()));
    assertThatThrownBy(() -> ours.loadTable(table))
        .hasMessageContainingAll(catalogs.name, "SQLTimeoutException", "3 attempts");
    assertThat(metastore.failures).hasSize(2);
  }

  @Test
  void changeIsNeverRepeated() {
    RuntimeException failure = glue(500, "InternalServiceException");
    failNext(1, failure);
    assertThatThrownBy(() -> ours.dropTable(table)).isSameAs(failure);
    failNext(1, failure);
    assertThatThrownBy(
            () -> ours.createTable(TableIdentifier.of(table.namespace(), "other"), Catalogs.SCHEMA))
        .isSameAs(failure);
    assertThat(metastore.listTables(table.namespace())).containsExactly(table);
  }
}

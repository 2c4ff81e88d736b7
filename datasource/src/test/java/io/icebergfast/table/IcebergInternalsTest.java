package io.icebergfast.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.icebergfast.catalog.Catalogs;
import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.Releases;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.common.DynConstructors;
import org.apache.iceberg.hadoop.HadoopCatalog;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.rest.HTTPClient;
import org.apache.iceberg.rest.responses.LoadTableResponse;
import org.apache.iceberg.shaded.org.apache.hc.client5.http.impl.DefaultHttpRequestRetryStrategy;
import org.apache.iceberg.spark.SparkCatalog;
import org.apache.iceberg.spark.source.SparkTable;
import org.junit.jupiter.api.Test;

/** Every member that we reach by reflection is there in the Iceberg at hand. */
final class IcebergInternalsTest {
  private static final TableIdentifier NAME = TableIdentifier.of("db", "t");

  private final Catalog catalog =
      new HadoopCatalog(new Configuration(), Directories.temporary("internals").toString());
  private final BaseTable table = (BaseTable) catalog.createTable(NAME, Catalogs.SCHEMA);

  @Test
  void aTableSaysWhichVersionItPinned() {
    assumeTrue(StockTables.PINNED_AT_LOAD);
    SparkTable stock =
        DynConstructors.builder()
            .impl(SparkTable.class, Table.class)
            .<SparkTable>build()
            .newInstance(table);
    assertThat(IcebergInternals.pinnedSchema(stock)).isSameAs(table.schema());
    assertThat(IcebergInternals.isTimeTravel(stock)).isFalse();
  }

  @Test
  void membersOfLaterReleasesAreFoundInThose() {
    assertThat(IcebergInternals.HAS_FORMAT_REGISTRY).isEqualTo(Releases.icebergIsAtLeast("1.11"));
    assertThat(IcebergInternals.HAS_LABELS).isEqualTo(Releases.icebergIsAtLeast("1.12"));
    BaseTable remote =
        new BaseTable(table.operations(), "t") {
          @Override
          public boolean allowDistributedPlanning() {
            return false;
          }
        };
    assertThat(IcebergInternals.isPlannedByServer(remote))
        .isEqualTo(Releases.icebergIsAtLeast("1.11"));
  }

  @Test
  void theCatalogsCacheAndTheClientsRetriesCanBeReplaced() throws IOException {
    SparkCatalog owner = new SparkCatalog();
    assertThat(IcebergInternals.replaceCatalog(owner, catalog)).isTrue();
    assertThat(owner.icebergCatalog()).isSameAs(catalog);
    try (HTTPClient client = HTTPClient.builder(Map.of()).uri("http://127.0.0.1:1").build()) {
      assertThat(
              IcebergInternals.replaceRetryStrategy(
                  client, DefaultHttpRequestRetryStrategy.INSTANCE))
          .isTrue();
    }
  }

  @Test
  void aLoadGoesThroughTheWrapperWhichTheTableDoesNotKeep() {
    List<FileIO> wrapped = new ArrayList<>();
    BaseTable loaded =
        IcebergInternals.loadThrough(
            catalog,
            NAME,
            io -> {
              wrapped.add(io);
              return new HadoopFileIO(new Configuration());
            });
    assertThat(loaded.uuid()).isEqualTo(table.uuid());
    assertThat(wrapped).singleElement().isSameAs(loaded.io());
  }

  @Test
  void aHistoryThatWasLeftOutStaysOut() {
    TableMetadata lazy =
        TableMetadata.buildFrom(table.operations().current())
            .setSnapshotsSupplier(
                () -> {
                  throw new AssertionError("loaded");
                })
            .discardChanges()
            .build();
    assertThat(IcebergInternals.loadedSnapshots(lazy)).isEmpty();
    assumeTrue(Releases.icebergIsAtLeast("1.11"));
    LoadTableResponse response =
        LoadTableResponse.builder().withTableMetadata(table.operations().current()).build();
    assertThat(IcebergInternals.replaceMetadata(response, lazy)).isTrue();
    assertThat(response.tableMetadata()).isSameAs(lazy);
  }
}

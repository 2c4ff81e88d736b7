package io.icebergfast.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.icebergfast.cache.CacheScope;
import io.icebergfast.cache.MetadataCache;
import io.icebergfast.config.Settings;
import io.icebergfast.io.Fetcher;
import io.icebergfast.io.Pools;
import io.icebergfast.io.SerializedFileIO;
import io.icebergfast.io.StorageClients;
import io.icebergfast.manifest.ManifestStore;
import io.icebergfast.manifest.TableTypes;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.spark.FastRuntime;
import io.icebergfast.testkit.ChildJvm;
import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.Kind;
import io.icebergfast.testkit.Lake;
import io.icebergfast.testkit.Pipe;
import io.icebergfast.testkit.Request;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;

/** The disk cache between two real JVMs, of which the first never asks for its writes to finish. */
final class NewDriverTest {
  private static final Lake LAKE = Lake.shared();

  @Test
  void newJvmReadsOnlyTheBytesThatShowItsAccess() {
    Catalogs catalogs = new Catalogs("jdbc");
    Catalog writer = catalogs.stock();
    TableIdentifier name = catalogs.create(writer);
    Table table = writer.loadTable(name);
    for (int rows = 1; rows <= 3; rows++) {
      table
          .newFastAppend()
          .appendFile(
              DataFiles.builder(table.spec())
                  .withPath(table.location() + "/data/" + rows + ".parquet")
                  .withFileSizeInBytes(100)
                  .withRecordCount(rows)
                  .build())
          .commit();
    }
    Path folder = Directories.temporary("disk");
    Job job = new Job(catalogs.options, folder.toString(), name.toString());

    assertThat(requestsOf(job, folder))
        .containsExactlyInAnyOrder(
            Kind.METADATA_JSON, Kind.MANIFEST_LIST, Kind.MANIFEST, Kind.MANIFEST, Kind.MANIFEST);
    assertThat(requestsOf(job, folder)).containsExactly(Kind.METADATA_JSON, Kind.MANIFEST_LIST);
    assertThat(LAKE.requests()).allMatch(request -> request.bytes() == 1);
  }

  private static List<Kind> requestsOf(Job job, Path folder) {
    LAKE.resetRequests();
    try (ChildJvm driver =
        new ChildJvm(
            ChildJvm.likeThisJvm(System.getProperty("java.class.path"), Job.class),
            folder.resolve("driver.log"))) {
      assertThat(driver.ask(job, Long.class)).isEqualTo(6);
    }
    return LAKE.requests().stream().map(Request::kind).toList();
  }

  /** Counts a table's rows from its manifests. */
  record Job(Map<String, String> options, String folder, String table) implements Serializable {
    public static void main(String[] arguments) throws IOException {
      Pipe pipe = Pipe.toParent();
      pipe.send(((Job) pipe.receive()).run());
    }

    private long run() {
      Settings settings = new Settings(Map.of("cache.disk.dir", folder), Map.of(), Map.of());
      MetadataCache cache = FastRuntime.get().cache();
      StorageClients clients = new StorageClients(new Pools());
      CatalogContext context =
          new CatalogContext(
              "c",
              options,
              () -> settings,
              Clock.systemUTC(),
              RetryPolicy.BACKOFF,
              cache,
              new EndpointLimits());
      Catalog stock =
          CatalogUtil.buildIcebergCatalog(table.split("\\.", -1)[0], options, new Configuration());
      TableCache catalog = new TableCache(new MetastoreLoader(stock, context), context, () -> null);
      BaseTable loaded = (BaseTable) catalog.loadTable(TableIdentifier.parse(table));
      SerializedFileIO storage = clients.serialize(loaded.io(), UUID.randomUUID().toString());
      Counters counters = new Counters();
      try (Fetcher fetcher =
          new Fetcher(clients, table, storage, settings, counters, Metric.Side.DRIVER)) {
        ManifestStore store =
            new ManifestStore(
                new TableTypes(loaded.operations().current(), loaded.schema()),
                fetcher,
                cache.view(
                    new CacheScope("c", loaded.uuid().toString(), storage.id(), settings),
                    counters,
                    Metric.Side.DRIVER),
                failure -> {});
        return store.lists(List.of(loaded.currentSnapshot())).get(0).manifests().stream()
            .mapToLong(ref -> store.manifest(ref).join().recordCounts()[0])
            .sum();
      }
    }
  }
}

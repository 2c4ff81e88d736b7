package io.icebergfast.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.icebergfast.table.WatchedOperations;
import io.icebergfast.testkit.CatalogGate;
import io.icebergfast.testkit.Directories;
import io.icebergfast.testkit.Kind;
import io.icebergfast.testkit.Lake;
import io.icebergfast.testkit.Releases;
import io.icebergfast.testkit.Request;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

final class StalenessTest {
  private static final Lake LAKE = Lake.shared();

  private static void set(Catalog catalog, TableIdentifier table, String value) {
    catalog.loadTable(table).updateProperties().set("mark", value).commit();
  }

  private static @Nullable String mark(Catalog catalog, TableIdentifier table) {
    return catalog.loadTable(table).properties().get("mark");
  }

  @ParameterizedTest
  @ValueSource(strings = {"rest", "jdbc", "hadoop"})
  void busyTableShowsAnotherWritersCommitThirtySecondsAfterTheLastCheck(String type) {
    Catalogs catalogs = new Catalogs(type);
    Catalog other = catalogs.stock();
    TableIdentifier table = catalogs.create(other);
    TableCache ours = catalogs.ours();
    assertThat(mark(ours, table)).isNull();
    set(other, table, "theirs");
    for (int i = 0; i < 4; i++) {
      catalogs.advance(6);
      assertThat(mark(ours, table)).isNull();
    }
    catalogs.advance(6);
    assertThat(mark(ours, table)).isEqualTo("theirs");
    set(other, table, "again");
    ours.invalidateTable(table);
    assertThat(mark(ours, table)).isEqualTo("again");
  }

  @ParameterizedTest
  @ValueSource(strings = {"rest", "jdbc", "hadoop"})
  void ownCommitShowsAtOnceEvenThroughAnOlderCopy(String type) {
    Catalogs catalogs = new Catalogs(type);
    TableIdentifier table = catalogs.create(catalogs.stock());
    TableCache ours = catalogs.ours();
    org.apache.iceberg.Table older = ours.loadTable(table);
    ours.invalidateTable(table);
    assertThat(mark(ours, table)).isNull();
    older.updateProperties().set("mark", "ours").commit();
    assertThat(mark(ours, table)).isEqualTo("ours");
    ours.buildTable(table, Catalogs.SCHEMA)
        .withProperty("mark", "replaced")
        .replaceTransaction()
        .commitTransaction();
    assertThat(mark(ours, table)).isEqualTo("replaced");
  }

  @ParameterizedTest
  @ValueSource(strings = {"rest", "jdbc", "hadoop"})
  void tableDroppedAndCreatedAgainIsANewTable(String type) {
    Catalogs catalogs = new Catalogs(type);
    Catalog other = catalogs.stock();
    TableIdentifier table = catalogs.create(other);
    TableCache ours = catalogs.ours();
    UUID first = ours.loadTable(table).uuid();
    other.dropTable(table, false);
    UUID second = other.createTable(table, Catalogs.SCHEMA).uuid();
    catalogs.advance(30);
    assertThat(ours.loadTable(table).uuid()).isEqualTo(second).isNotEqualTo(first);
    other.dropTable(table, false);
    catalogs.advance(30);
    assertThatThrownBy(() -> ours.loadTable(table))
        .isInstanceOf(org.apache.iceberg.exceptions.NoSuchTableException.class);
    assertThat(catalogs.cachedWeight()).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"rest", "jdbc"})
  void checkOfAnUnchangedTableMovesNoMetadata(String type) {
    assumeTrue(Releases.icebergIsAtLeast("1.11") || !type.equals("rest"));
    Catalogs catalogs = new Catalogs(type);
    TableIdentifier table = catalogs.create(catalogs.stock());
    TableCache ours = catalogs.ours();
    Object loaded = ours.loadTable(table);
    catalogs.advance(30);
    LAKE.resetRequests();
    assertThat(ours.loadTable(table)).isSameAs(loaded);
    assertThat(ours.loadTable(table)).isSameAs(loaded);
    assertThat(LAKE.requests())
        .extracting(Request::status)
        .isEqualTo(type.equals("rest") ? List.of(304) : List.of());
  }

  @ParameterizedTest
  @CsvSource({
    "cache-enabled,false,0,theirs",
    "cache.expiration-interval-ms,0,0,theirs",
    "cache.expiration-interval-ms,-1,9999,",
    "cache.expiration-interval-ms,5000,5,theirs"
  })
  void stocksOptionsWin(String option, String value, int seconds, @Nullable String seen) {
    Catalogs catalogs = new Catalogs("rest");
    catalogs.options.put(option, value);
    Catalog other = catalogs.stock();
    TableIdentifier table = catalogs.create(other);
    TableCache ours = catalogs.ours();
    assertThat(mark(ours, table)).isNull();
    set(other, table, "theirs");
    catalogs.advance(seconds);
    assertThat(mark(ours, table)).isEqualTo(seen);
  }

  @ParameterizedTest
  @CsvSource({",300", "60000,60"})
  void unchangedTableIsLoadedInFullAsOftenAsStockLoadsIt(@Nullable String option, int seconds) {
    Catalogs catalogs = new Catalogs("rest");
    TableIdentifier table = catalogs.create(catalogs.stock());
    try (CatalogGate gate = new CatalogGate(LAKE)) {
      catalogs.options.put("uri", gate.uri());
      catalogs.options.compute("rest-table-cache.expire-after-write-ms", (key, none) -> option);
      gate.configure(Map.of("s3.access-key-id", "old"));
      TableCache ours = catalogs.ours();
      Supplier<String> key =
          () ->
              WatchedOperations.unwatch((BaseTable) ours.loadTable(table))
                  .io()
                  .properties()
                  .get("s3.access-key-id");
      for (int passed = 0; passed < seconds; passed += 30) {
        assertThat(key.get()).isEqualTo("old");
        catalogs.advance(30);
      }
      gate.configure(Map.of("s3.access-key-id", "new"));
      assertThat(key.get()).isEqualTo("new");
    }
  }

  @Test
  void tableThatStockReadsIsNoLongerRetained() {
    Catalogs catalogs = new Catalogs("rest");
    TableIdentifier name = catalogs.create(catalogs.stock());
    org.apache.iceberg.Table table = catalogs.ours().loadTable(name);
    assertThat(catalogs.cachedWeight()).isGreaterThan(1500);
    assertThat(table.io()).isNotNull();
    assertThat(catalogs.cachedWeight()).isLessThan(1000);
  }

  @Test
  void vendedCredentialsAreLoadedAgainBeforeTheyExpire() {
    Catalogs catalogs = new Catalogs("rest");
    TableIdentifier table = catalogs.create(catalogs.stock());
    try (CatalogGate gate = new CatalogGate(LAKE)) {
      AtomicInteger issued = new AtomicInteger();
      gate.vend(
          () ->
              Map.of(
                  "s3.access-key-id",
                  "key" + issued.incrementAndGet(),
                  "s3.secret-access-key",
                  "secret",
                  "s3.session-token",
                  "token",
                  "s3.session-token-expires-at-ms",
                  String.valueOf(catalogs.instant().plusSeconds(3600).toEpochMilli())));
      catalogs.options.putAll(Map.of("uri", gate.uri(), "cache.expiration-interval-ms", "-1"));
      TableCache ours = catalogs.ours();
      Supplier<String> client =
          () ->
              catalogs
                  .resources
                  .storage()
                  .serialize(WatchedOperations.unwatch((BaseTable) ours.loadTable(table)).io(), "c")
                  .id();
      String first = client.get();
      catalogs.advance(1000);
      assertThat(client.get()).isEqualTo(first);
      catalogs.advance(1000);
      assertThat(client.get()).isNotEqualTo(first);
      assertThat(issued).hasValue(2);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "false,s3.secret-access-key,hunter2",
    "false,adls.auth.shared-key.account.key,hunter2",
    "false,source,jdbc:postgresql://db/shop?password=hunter2",
    "false,source,postgresql://me:hunter2@db/shop",
    "true,api-token,hunter2"
  })
  void newDriverReadsNoMetadataFileUnlessItHoldsASecret(
      boolean inSnapshot, String key, String value) throws IOException {
    Catalogs catalogs = new Catalogs("jdbc");
    Path disk = Directories.temporary("disk");
    catalogs.settings.putAll(
        Map.of("cache.disk.enabled", "true", "cache.disk.dir", disk.toString()));
    Catalog other = catalogs.stock();
    TableIdentifier plain = catalogs.create(other);
    TableIdentifier secret = catalogs.create(other);
    other.loadTable(plain).newAppend().commit();
    if (inSnapshot) {
      other.loadTable(secret).newAppend().set(key, value).commit();
    } else {
      other.loadTable(secret).updateProperties().set(key, value).commit();
    }
    List.of(plain, secret).forEach(catalogs.ours()::loadTable);
    catalogs.resources.cache().flushDisks();
    LAKE.resetRequests();
    List.of(plain, secret).forEach(catalogs.ours()::loadTable);
    assertThat(LAKE.requests(Kind.METADATA_JSON))
        .filteredOn(request -> request.bytes() > 1)
        .singleElement()
        .matches(request -> request.path().contains("/" + secret.name() + "/"));
    try (Stream<Path> files = Files.walk(disk)) {
      assertThat(files.filter(Files::isRegularFile))
          .singleElement()
          .satisfies(
              file ->
                  assertThat(new String(Files.readAllBytes(file), UTF_8))
                      .doesNotContain("hunter2", "local-lake-secret"));
    }
  }

  @Test
  void longHistoryIsLoadedOnDemandAndSurvivesACommit() {
    assumeTrue(Releases.icebergIsAtLeast("1.11"));
    Catalogs catalogs = new Catalogs("rest");
    Catalog other = catalogs.stock();
    TableIdentifier name = catalogs.create(other);
    TableOperations operations = ((BaseTable) other.loadTable(name)).operations();
    operations.commit(
        operations.current(), TableWeightsTest.withSnapshots(operations.current(), 600));
    TableCache ours = catalogs.ours();
    org.apache.iceberg.Table table = ours.loadTable(name);
    assertThat(table.currentSnapshot().snapshotId()).isEqualTo(600);
    assertThat(catalogs.cachedWeight()).isBetween(3_000L, 50_000L);
    LAKE.resetRequests();
    assertThat(table.snapshot(17).snapshotId()).isEqualTo(17);
    assertThat(LAKE.requests(Kind.CATALOG)).hasSize(1);
    assertThat(catalogs.cachedWeight()).isLessThan(1000);
    ours.invalidateTable(name);
    set(ours, name, "ours");
    assertThat(other.loadTable(name).snapshots()).hasSize(600);
  }

  @ParameterizedTest
  @ValueSource(strings = {"rest", "jdbc", "hadoop"})
  void commitThroughATableJustCreatedShowsAtOnce(String type) {
    Catalogs catalogs = new Catalogs(type);
    TableIdentifier name =
        TableIdentifier.of(catalogs.create(catalogs.stock()).namespace(), "made");
    TableCache ours = catalogs.ours();
    org.apache.iceberg.Table made = ours.createTable(name, Catalogs.SCHEMA);
    assertThat(mark(ours, name)).isNull();
    made.updateProperties().set("mark", "ours").commit();
    assertThat(mark(ours, name)).isEqualTo("ours");
  }

  @Test
  void changeOfOneTableLeavesTheOthersOfAQueryPinned() {
    Catalogs catalogs = new Catalogs("rest");
    catalogs.options.put("cache-enabled", "false");
    catalogs.query = new Object();
    Catalog other = catalogs.stock();
    TableIdentifier read = catalogs.create(other);
    TableIdentifier written = catalogs.create(other);
    TableCache ours = catalogs.ours();
    assertThat(mark(ours, read)).isNull();
    set(other, read, "theirs");
    set(ours, written, "ours");
    assertThat(mark(ours, written)).isEqualTo("ours");
    assertThat(mark(ours, read)).isNull();
  }
}

package io.icebergfast.extensions.property;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableUtil;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.jspecify.annotations.Nullable;

/** A table with a random history, and the rows that each of its versions holds. */
final class RandomTable {
  private static final int MOST_FILES_IN_A_COMMIT = 6;

  private final Dice dice;
  private final Table table;
  private final boolean bulky;
  private final Schemas schemas;
  private final Rows rows;
  private final Deletes deletes;
  private final List<StoredFile> files = new ArrayList<>();
  private final List<Version> versions = new ArrayList<>();
  private final List<String> history = new ArrayList<>();

  RandomTable(Dice dice, Catalog catalog, TableIdentifier name) {
    this.dice = dice;
    this.bulky = dice.percent(12);
    this.schemas = new Schemas(dice);
    this.rows = new Rows(dice);
    Map<String, String> properties = new TreeMap<>();
    properties.put("format-version", dice.oneOf("1", "2", "2", "3", "3"));
    properties.put("commit.manifest.min-count-to-merge", dice.oneOf("2", "100", "100"));
    properties.put(
        "write.manifest.compression-codec",
        dice.oneOf("gzip", "gzip", "zstd", "snappy", "uncompressed"));
    this.table = catalog.buildTable(name, schemas.first(bulky)).withProperties(properties).create();
    this.deletes = new Deletes(dice, table);
    history.add("create " + table.schema().asStruct() + " " + properties);
  }

  void write() throws IOException {
    for (int fields = bulky ? 0 : dice.oneOf(0, 1, 1, 2); fields > 0; fields--) {
      history.add(Specs.change(dice, table));
    }
    for (int commits = bulky ? 2 : dice.between(1, 6); commits > 0; commits--) {
      commit();
      while (dice.percent(55)) {
        alter();
      }
    }
    remember(null);
  }

  private void alter() {
    int formatVersion = TableUtil.formatVersion(table);
    int kind = dice.below(100);
    if (kind < 60) {
      history.add(schemas.change(table));
    } else if (kind < 80 && !bulky) {
      history.add(Specs.change(dice, table));
    } else if (kind < 90 && formatVersion < 3) {
      table.updateProperties().set("format-version", String.valueOf(formatVersion + 1)).commit();
      history.add("upgrade to version " + (formatVersion + 1));
    } else if (kind < 95 && files.size() > 1) {
      StoredFile removed = files.remove(dice.below(files.size()));
      table.newDelete().deleteFile(removed.path()).commit();
      history.add("remove " + removed.path());
      remember(table.currentSnapshot().snapshotId());
    }
  }

  private void commit() throws IOException {
    Layout layout = Layout.draw(dice, table.schema(), bulky);
    Writers writers = new Writers(table, history.size(), layout);
    boolean withDeletes =
        TableUtil.formatVersion(table) > 1 && !files.isEmpty() && dice.percent(50);
    List<StoredFile> older = List.copyOf(files);
    List<StoredFile> added = withDeletes && dice.percent(50) ? List.of() : dataFiles(writers);
    files.addAll(added);
    StringJoiner summary =
        new StringJoiner(", ")
            .add("files of " + added.stream().map(file -> file.rows().size()).toList() + " rows");
    if (withDeletes) {
      RowDelta commit =
          table.newRowDelta().validateFromSnapshot(table.currentSnapshot().snapshotId());
      added.forEach(file -> commit.addRows(file.file()));
      boolean byKey = dice.percent(50);
      if (byKey) {
        summary.add(deletes.byKey(commit, writers, older, added));
      }
      if (!byKey || dice.percent(30)) {
        summary.add(deletes.byPosition(commit, writers, files));
      }
      commit.commit();
    } else {
      AppendFiles commit = dice.percent(50) ? table.newAppend() : table.newFastAppend();
      added.forEach(file -> commit.appendFile(file.file()));
      commit.commit();
    }
    history.add("commit " + summary + ", " + layout);
    remember(table.currentSnapshot().snapshotId());
  }

  /** Rows of all but the largest partitions are left out, because each file takes time. */
  private List<StoredFile> dataFiles(Writers writers) throws IOException {
    int count = bulky && files.isEmpty() ? 2500 : dice.oneOf(3, 60, 200, 200, 500);
    Map<Partition, List<Struct>> partitions =
        rows.draw(table.schema(), count).stream()
            .collect(
                Collectors.groupingBy(
                    row -> Partition.of(table, row), LinkedHashMap::new, Collectors.toList()));
    List<Partition> largest =
        partitions.keySet().stream()
            .filter(partition -> partition.isWritable(table))
            .sorted(Comparator.comparingInt(partition -> -partitions.get(partition).size()))
            .limit(MOST_FILES_IN_A_COMMIT)
            .toList();
    List<StoredFile> written = new ArrayList<>();
    for (Partition partition : largest) {
      written.add(
          new StoredFile(
              writers.data(partition, partitions.get(partition)),
              partition,
              partitions.get(partition)));
    }
    return written;
  }

  private void remember(@Nullable Long snapshotId) {
    versions.add(
        new Version(
            snapshotId,
            table.schema(),
            files.stream().flatMap(StoredFile::liveRows).toList(),
            table.specs().values().stream()
                .flatMap(spec -> spec.fields().stream())
                .map(PartitionField::sourceId)
                .collect(Collectors.toSet()),
            groupingSources()));
    history.add("= version " + (versions.size() - 1) + ", of " + present().rows().size() + " rows");
  }

  private Set<Integer> groupingSources() {
    List<PartitionSpec> specs = files.stream().map(file -> file.partition().spec(table)).toList();
    return specs.stream()
        .flatMap(spec -> spec.fields().stream())
        .filter(field -> !field.transform().isVoid())
        .filter(field -> specs.stream().allMatch(spec -> spec.fields().contains(field)))
        .map(PartitionField::sourceId)
        .collect(Collectors.toSet());
  }

  /**
   * For some partition values Iceberg's commit keeps the deletion vector that it was to replace.
   */
  boolean isValid() {
    for (Snapshot snapshot : table.snapshots()) {
      try (var tasks = table.newScan().useSnapshot(snapshot.snapshotId()).planFiles()) {
        tasks.forEach(task -> {});
      } catch (IOException | RuntimeException e) {
        if (String.valueOf(e.getMessage()).contains("multiple DVs")) {
          return false;
        }
      }
    }
    return true;
  }

  List<Version> versions() {
    return versions;
  }

  Version present() {
    return versions.get(versions.size() - 1);
  }

  String name() {
    return table.name();
  }

  long bytes() {
    return files.stream().mapToLong(file -> file.file().fileSizeInBytes()).sum();
  }

  @Override
  public String toString() {
    return history.stream().map(step -> "  " + step).collect(joining("\n"));
  }
}

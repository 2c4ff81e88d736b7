package io.icebergfast.spark;

import static io.icebergfast.Format.fast;
import static io.icebergfast.Format.ids;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.icebergfast.testkit.Directories;
import java.io.File;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

/** Tables and files that PyIceberg and PyArrow wrote. The script beside them holds their rows. */
final class OtherWritersTest {
  private static final String FOLDER = "src/test/resources/other-writers/";
  private static final List<String> LAYOUTS =
      List.of("plain", "int96", "millis", "row-groups", "tiny-pages", "delta", "split");
  private static final Schema WORDS =
      new Schema(
          Types.NestedField.optional(1, "id", Types.LongType.get()),
          Types.NestedField.optional(2, "word", Types.StringType.get()));

  @Test
  void tableWhoseSchemaAndSpecChangedHasItsRows() {
    Dataset<Row> table = fast().load(FOLDER + "evolved/metadata/v1.gz.metadata.json");
    assertThat(text(table))
        .containsExactlyInAnyOrder(
            "1|a b/c=%|2020-02-29 12:30:00.25|1969-12-31 23:59:59|1600-01-01|-12345678901234567890.12|raw|ab|00000000-0000-0000-0000-0000000000ff|{[1, null]}|null",
            "2|null|null|null|null|null||null|null|{[]}|null",
            "4|null|2020-02-29 12:30:00.25|null|null|null|null|null|null|null|new");
    assertThat(ids(table.where("place = 'a b/c=%' AND price < 0"))).containsExactly(1L);
    assertThat(ids(table.where("id IN (2, 3, 4)"))).containsExactly(2L, 4L);
    assertThat(ids(table.where("at = '2020-02-29 12:30:00.25'"))).containsExactly(1L, 4L);
  }

  @Test
  void filesWithoutFieldIdsHaveTheSameRowsInEveryLayout() {
    Dataset<Row> table =
        fast()
            .load(FOLDER + "imported/metadata/v1.metadata.json")
            .selectExpr("regexp_extract(_file, '([^/]+)[.]parquet') layout", "*");
    String first = "-1|prefix|true|1.5|-1.25|2020-02-29 12:30:00.25|[1, null]|{k -> 1}";
    String nulls = "2|null|null|null|null|null|null|null";
    String last = "3|préfixe|false|NaN|99.99|1960-01-01 00:00:00|[]|{}";
    assertThat(text(table)).containsExactlyInAnyOrderElementsOf(inEveryLayout(first, nulls, last));
    assertThat(text(table.where("ratio > 2 AND word > 'prefix'")))
        .containsExactlyInAnyOrderElementsOf(inEveryLayout(last));
    assertThat(text(table.where("at > '2020-01-01' AND price < 0")))
        .containsExactlyInAnyOrderElementsOf(inEveryLayout(first));
  }

  @Test
  void deleteFilesApplyAndANewColumnHasItsDefault() {
    Table table = newTable();
    table.newAppend().appendFile(data("data.parquet", 5)).commit();
    table
        .newRowDelta()
        .addDeletes(deletes("positions.parquet").ofPositionDeletes().build())
        .commit();
    assertThat(ids(fast().load(table.location()))).containsExactly(11L, 12L, 13L);

    table.newRowDelta().addDeletes(deletes("keys.parquet").ofEqualityDeletes(2).build()).commit();
    table.updateProperties().set(TableProperties.FORMAT_VERSION, "3").commit();
    table.updateSchema().addColumn("size", Types.IntegerType.get(), Literal.of(9)).commit();
    assertThat(text(fast().load(table.location()))).containsExactly("13|d|9");
  }

  @Test
  void orcFileFallsBackAndItsDeletesApply() {
    Table table = newTable();
    assertThat(fast().load(table.location()).collectAsList()).as("without a snapshot").isEmpty();

    table.newAppend().appendFile(data("data.orc", 2)).commit();
    table.newRowDelta().addDeletes(deletes("keys.parquet").ofEqualityDeletes(2).build()).commit();
    assertThatThrownBy(() -> fast().load(table.location()).collectAsList())
        .hasStackTraceContaining("on the fast path");
    assertThat(text(fast("fallback=allow").load(table.location()))).containsExactly("21|o");
  }

  private static Table newTable() {
    return new HadoopTables(new Configuration())
        .create(
            WORDS,
            PartitionSpec.unpartitioned(),
            Map.of(
                TableProperties.DEFAULT_NAME_MAPPING,
                NameMappingParser.toJson(MappingUtil.create(WORDS))),
            Directories.temporary("other-writers").toString());
  }

  private static DataFile data(String name, long rows) {
    String path = FOLDER + "loose/" + name;
    return DataFiles.builder(PartitionSpec.unpartitioned())
        .withPath(path)
        .withFileSizeInBytes(new File(path).length())
        .withRecordCount(rows)
        .build();
  }

  private static FileMetadata.Builder deletes(String name) {
    String path = FOLDER + "loose/" + name;
    return FileMetadata.deleteFileBuilder(PartitionSpec.unpartitioned())
        .withPath(path)
        .withFileSizeInBytes(new File(path).length())
        .withRecordCount(2);
  }

  private static List<String> inEveryLayout(String... rows) {
    return LAYOUTS.stream()
        .flatMap(layout -> Stream.of(rows).map(row -> layout + "|" + row))
        .toList();
  }

  private static List<String> text(Dataset<Row> rows) {
    String[] casts =
        Arrays.stream(rows.columns()).map(name -> "string(`" + name + "`)").toArray(String[]::new);
    return rows.selectExpr(casts).collectAsList().stream().map(row -> row.mkString("|")).toList();
  }
}

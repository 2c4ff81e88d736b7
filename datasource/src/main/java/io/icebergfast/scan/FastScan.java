package io.icebergfast.scan;

import static java.util.Objects.requireNonNull;

import io.icebergfast.config.Options;
import io.icebergfast.metrics.Metric;
import io.icebergfast.plan.FileSelection;
import io.icebergfast.predicate.Condition;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.read.Clustering;
import io.icebergfast.read.ReadSpec;
import io.icebergfast.report.CountersAccumulator;
import io.icebergfast.report.Fallbacks;
import io.icebergfast.report.MetricDeclaration;
import io.icebergfast.report.ScanRecord;
import io.icebergfast.report.ScanReports;
import io.icebergfast.table.PinnedTable;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Partitioning;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.connector.expressions.FieldReference;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.metric.CustomMetric;
import org.apache.spark.sql.connector.metric.CustomTaskMetric;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Statistics;
import org.apache.spark.sql.connector.read.SupportsReportPartitioning;
import org.apache.spark.sql.connector.read.SupportsReportStatistics;
import org.apache.spark.sql.connector.read.SupportsRuntimeV2Filtering;
import org.apache.spark.sql.connector.read.partitioning.KeyGroupedPartitioning;
import org.apache.spark.sql.connector.read.partitioning.UnknownPartitioning;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A scan of data files. It is planned on first use, and again when a join's keys arrive. */
public final class FastScan
    implements Batch,
        SupportsReportStatistics,
        SupportsReportPartitioning,
        SupportsRuntimeV2Filtering {
  private final ScanSource source;
  private final Schema projection;

  private final StructType readSchema;
  private final ScanRequest request;
  private final boolean columnar;
  private final CountersAccumulator taskCounters = new CountersAccumulator();
  private final ScanRecord.Shape shape;
  private final Object identity;

  private final JoinKeys joinKeys = new JoinKeys();

  private final Map<Integer, Boolean> clustered = new HashMap<>();
  private @Nullable FileSelection selection;
  private Types.@Nullable StructType groupingKey;
  private @Nullable List<Splits.Split> splits;
  private List<FileSelection.Selected> filesToRead = List.of();
  private @Nullable String fallback;
  private boolean reported;

  FastScan(ScanSource source, Schema projection, ScanRequest request) {
    this.source = source;
    this.projection = projection;
    this.request = request;
    this.readSchema = (StructType) SparkSchemaUtil.convert(Types.StructType.of(request.columns()));
    this.columnar =
        source.readConf().parquetVectorizationEnabled()
            && (copiesColumnarListsRight(source.spark().version())
                || !readSchema.existsRecursively(
                    type -> type instanceof ArrayType || type instanceof MapType));
    List<String> names = request.columns().stream().map(NestedField::name).toList();
    this.shape = ScanRecord.Shape.of(source.table(), request, names);
    this.identity = List.of(source.identity(), request.canonical());
  }

  private Set<Integer> fieldIds() {
    Set<Integer> ids = new TreeSet<>(TypeUtil.getProjectedIds(projection));
    request.filter().fieldIds().forEach(ids::add);
    return ids;
  }

  /** The files before any join's keys. */
  private synchronized FileSelection selection() {
    if (selection == null) {
      selection = select(request);
    }
    return selection;
  }

  private FileSelection select(ScanRequest narrowed) {
    FileSelection files = FileSelection.of(source.planner(), narrowed, fieldIds());
    long foreign = source.counters().get(Metric.FILES_READ_BY_STOCK);
    fallback = null;
    if (foreign > 0) {
      fallback =
          "%,d of the files to read %s ORC or Avro".formatted(foreign, foreign == 1 ? "is" : "are");
      if (selection == null) {
        Fallbacks.announce(source.table().name(), source.settings(), fallback);
      }
    }
    return files;
  }

  private List<PartitionSpec> specs() {
    return selection().specIds().stream().sorted().map(source.table().metadata()::spec).toList();
  }

  private synchronized Types.StructType groupingKey() {
    if (groupingKey == null) {
      groupingKey =
          source.readConf().preserveDataGrouping()
              ? Partitioning.groupingKeyType(projection, specs())
              : Types.StructType.of();
    }
    return groupingKey;
  }

  @Override
  public synchronized InputPartition[] planInputPartitions() {
    Condition keys = joinKeys.take();
    // A join's keys only come after a limit, so they must not choose its rows.
    if (keys.isTrue() || !isRepeatable()) {
      return splits().toArray(InputPartition[]::new);
    }
    // A storage-partitioned join has counted on the planned splits, so they may only lose files.
    List<Splits.Split> fixed = isGrouped() ? splits() : null;
    FileSelection files = select(request.and(keys));
    filesToRead = files.files();
    return counted(
            Splits.withKeys(
                source,
                fixed == null ? pack(files) : Splits.retain(fixed, files),
                source.settings().get(Options.SKIP_BY_JOIN_KEYS) ? keys : Condition.TRUE))
        .toArray(InputPartition[]::new);
  }

  /** The splits before any join's keys. */
  private List<Splits.Split> splits() {
    if (splits == null) {
      filesToRead = selection().files();
      splits = counted(pack(selection()));
    }
    return splits;
  }

  private boolean isGrouped() {
    return !groupingKey().fields().isEmpty();
  }

  /** Whether it has one set of rows, and not any that a limit allows. */
  public boolean isRepeatable() {
    return !request.hasLimit() && request.topN() == null;
  }

  /**
   * Whether a join's keys for a column could skip much. If they are to come {@code fromSubquery},
   * notes that too.
   */
  public synchronized boolean takesKeysOn(String column, boolean fromSubquery) {
    NestedField field = PredicateTranslator.column(projection, FieldReference.column(column));
    // Spark fails a scan under any runtime filter once a storage-partitioned join has merged or
    // dropped its partitions, and that is decided later.
    if (field == null
        || isGrouped()
        || !isRepeatable()
        || selection().files().isEmpty()
        || !source.settings().get(Options.SKIP_BY_JOIN_KEYS)) {
      return false;
    }
    boolean clusters =
        clustered.computeIfAbsent(
            field.fieldId(),
            id ->
                specs().stream().anyMatch(spec -> !spec.getFieldsBySourceId(id).isEmpty())
                    || Clustering.holds(
                        source.table().resources(),
                        spec(),
                        field,
                        source.planner().sampleBounds(id, request.filter().condition()),
                        Collections.max(
                                selection().files(),
                                Comparator.comparingLong(file -> file.data().file().length()))
                            .data(),
                        source.counters()));
    if (clusters && fromSubquery) {
      joinKeys.expectSubquery(field.fieldId());
    }
    return clusters;
  }

  private List<Splits.Split> pack(FileSelection files) {
    return Splits.of(source, files, groupingKey(), request.topN() != null);
  }

  private List<Splits.Split> counted(List<Splits.Split> packed) {
    source.counters().reset(Metric.SPLITS);
    source.counters().add(Metric.SPLITS, packed.size());
    return packed;
  }

  @Override
  public synchronized PartitionReaderFactory createReaderFactory() {
    if (!taskCounters.isRegistered()) {
      source.spark().sparkContext().register(taskCounters);
    }
    return new FastReaderFactory(
        source.environment(), spec(), taskCounters, StaleTableAccumulator.of(source));
  }

  private ReadSpec spec() {
    PinnedTable table = source.table();
    ScanRequest forTasks = request.forTasks();
    Map<Integer, NestedField> filterColumns = new HashMap<>();
    forTasks.filter().fieldIds().forEach(id -> filterColumns.put(id, table.types().pathTo(id)));
    if (request.topN() != null) {
      request
          .topN()
          .columns()
          .forEach(by -> filterColumns.computeIfAbsent(by.fieldId(), table.types()::pathTo));
    }
    int batchSize = source.readConf().parquetBatchSize();
    if (batchSize <= 0) {
      throw new IllegalArgumentException(
          "Cannot read batches of " + batchSize + " rows. Set batch-size above zero.");
    }
    String nameMapping = table.metadata().properties().get(TableProperties.DEFAULT_NAME_MAPPING);
    return new ReadSpec(
        table.name(),
        table.storage(),
        table.scope(),
        forTasks,
        filterColumns,
        batchSize,
        nameMapping);
  }

  @Override
  public org.apache.spark.sql.connector.read.partitioning.Partitioning outputPartitioning() {
    if (!isGrouped()) {
      // Spark does not use the count, and asking for it would pack splits that a join's keys may
      // yet replace.
      return new UnknownPartitioning(0);
    }
    Map<Integer, PartitionField> byId = new HashMap<>();
    specs()
        .forEach(spec -> spec.fields().forEach(field -> byId.putIfAbsent(field.fieldId(), field)));
    List<PartitionField> fields =
        groupingKey().fields().stream()
            .map(field -> requireNonNull(byId.get(field.fieldId())))
            .toList();
    return new KeyGroupedPartitioning(
        Spark3Util.toTransforms(source.table().schema(), fields), planInputPartitions().length);
  }

  /**
   * Only partition sources, as in stock: offering a column displaces Spark's bloom filter on it.
   */
  @Override
  public NamedReference[] filterAttributes() {
    Map<Integer, String> names = SparkSchemaUtil.indexQuotedNameById(projection);
    return specs().stream()
        .flatMap(spec -> spec.fields().stream())
        .map(field -> names.get(field.sourceId()))
        .filter(Objects::nonNull)
        .distinct()
        .map(Spark3Util::toNamedReference)
        .toArray(NamedReference[]::new);
  }

  @Override
  public synchronized void filter(Predicate[] predicates) {
    // Planned first, so that the counts which remain are those under the keys.
    var unused = selection();
    joinKeys.offer(predicates, source.table().schema(), source.counters());
  }

  @Override
  public Statistics estimateStatistics() {
    Schema schema = source.table().schema();
    int droppedWidth =
        request
            .filter()
            .fieldIds()
            .filter(id -> projection.findField(id) == null)
            .mapToInt(id -> SparkSchemaUtil.convert(schema.findType(id)).defaultSize())
            .sum();
    return ScanStatistics.of(
        source, selection().rowCount(), readSchema.defaultSize(), droppedWidth);
  }

  @Override
  public CustomMetric[] supportedCustomMetrics() {
    return source.environment().get().metrics().get();
  }

  /** Spark calls this when the scan is about to run. */
  @Override
  public synchronized CustomTaskMetric[] reportDriverMetrics() {
    if (!reported) {
      reported = true;
      source.history().add(source.spark(), record());
      ScanReports.send(source.planner(), request.filter().icebergFilter(), fieldIds(), filesToRead);
    }
    return MetricDeclaration.values(source.counters(), Metric.Side.DRIVER);
  }

  /** Whether the scan could skip anything by a predicate. */
  public boolean isNarrowedBy(Predicate predicate) {
    return !PredicateTranslator.translate(predicate, source.table().schema()).condition().isTrue();
  }

  /** This scan's counts, which go on changing until its tasks end. */
  public synchronized ScanRecord record() {
    return new ScanRecord(
        source.table().name(),
        source.version().snapshotId(),
        shape,
        fallback,
        source.counters(),
        taskCounters::value);
  }

  /** Before 3.5.4, Spark loses or moves the nulls of such a list (SPARK-48019 and SPARK-49959). */
  public static boolean copiesColumnarListsRight(String sparkVersion) {
    return !sparkVersion.matches("3\\.5\\.[0-3](\\D.*)?");
  }

  @Override
  public StructType readSchema() {
    return readSchema;
  }

  @Override
  public Batch toBatch() {
    return this;
  }

  @Override
  public ColumnarSupportMode columnarSupportMode() {
    return columnar ? ColumnarSupportMode.SUPPORTED : ColumnarSupportMode.UNSUPPORTED;
  }

  @Override
  public String description() {
    return record().describe();
  }

  /** Spark runs one of two equal batches for both. It compares runtime filters itself. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof FastScan that && identity.equals(that.identity);
  }

  @Override
  public int hashCode() {
    return identity.hashCode();
  }

  @Override
  public String toString() {
    return description();
  }
}

package io.icebergfast.scan;

import static java.util.Objects.requireNonNull;

import io.icebergfast.config.Options;
import io.icebergfast.config.Settings;
import io.icebergfast.metrics.Metric;
import io.icebergfast.plan.FileSelection;
import io.icebergfast.plan.PlannedFile;
import io.icebergfast.plan.Split;
import io.icebergfast.plan.SplitPacker;
import io.icebergfast.plan.SplitPolicy;
import io.icebergfast.plan.StockTasks;
import io.icebergfast.predicate.Condition;
import io.icebergfast.pushdown.ScanRequest;
import io.icebergfast.pushdown.TopN;
import io.icebergfast.read.Clustering;
import io.icebergfast.read.ReadSpec;
import io.icebergfast.report.Fallbacks;
import io.icebergfast.report.TableLayout;
import io.icebergfast.table.PinnedTable;
import io.icebergfast.vector.OrderedValues;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Partitioning;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.connector.expressions.FieldReference;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Statistics;
import org.apache.spark.sql.connector.read.SupportsReportPartitioning;
import org.apache.spark.sql.connector.read.SupportsRuntimeV2Filtering;
import org.apache.spark.sql.connector.read.colstats.ColumnStatistics;
import org.apache.spark.sql.connector.read.partitioning.KeyGroupedPartitioning;
import org.apache.spark.sql.connector.read.partitioning.UnknownPartitioning;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.MapType;
import org.jspecify.annotations.Nullable;
import scala.collection.JavaConverters;

/** A scan of data files. It is planned on first use, and again when a join's keys arrive. */
public final class FastScan extends BaseScan
    implements SupportsReportPartitioning, SupportsRuntimeV2Filtering {
  // Up to this LIMIT, more tasks would only read rows that are thrown away.
  private static final long FEW_ROWS = 50_000;

  private final Schema projection;
  private final boolean columnar;
  private final Object identity;
  private final JoinKeys joinKeys = new JoinKeys(this);
  private final Map<Integer, Boolean> clustered = new HashMap<>();
  private final ScanEstimates estimates;
  private @Nullable List<PlannedFile> selection;
  private Types.@Nullable StructType groupingKey;
  private @Nullable List<Split> splits;
  private InputPartition @Nullable [] partitions;
  private @Nullable Map<NamedReference, ColumnStatistics> columnStats;

  FastScan(ScanSource source, Schema projection, ScanRequest request) {
    super(source, request);
    this.projection = projection;
    this.estimates = new ScanEstimates(source, request.filter(), this::selection);
    this.columnar =
        source.readConf().parquetVectorizationEnabled()
            && (copiesColumnarListsRight(source.spark().version())
                || !readSchema()
                    .existsRecursively(
                        type -> type instanceof ArrayType || type instanceof MapType));
    this.identity = List.of(source.identity(), request.canonical());
  }

  @Override
  Set<Integer> fieldIds() {
    Set<Integer> ids = new TreeSet<>(TypeUtil.getProjectedIds(projection));
    request.filter().fieldIds().forEach(ids::add);
    return ids;
  }

  /** The files before any join's keys. */
  private synchronized List<PlannedFile> selection() {
    if (selection == null) {
      selection = select(request);
    }
    return selection;
  }

  private List<PlannedFile> select(ScanRequest narrowed) {
    List<PlannedFile> files = FileSelection.of(source.planner(), narrowed, fieldIds());
    long count = source.counters().get(Metric.FILES_READ_BY_STOCK);
    fallback =
        count == 0
            ? null
            : "%,d of the files to read %s ORC or Avro".formatted(count, count == 1 ? "is" : "are");
    if (fallback != null && selection == null) {
      Fallbacks.announce(source.table().name(), source.settings(), fallback);
    }
    return files;
  }

  private List<PartitionSpec> specs() {
    return selection().stream()
        .map(file -> file.layout().specId())
        .distinct()
        .sorted()
        .map(source.table().metadata()::spec)
        .toList();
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
    JoinKeys.Offer keys = joinKeys.take();
    // A join's keys only come after a limit, so they must not choose its rows.
    if (keys.equals(JoinKeys.Offer.NONE) || !isRepeatable()) {
      if (partitions == null) {
        filesToRead = selection();
        partitions = partitions(splits(), JoinKeys.Offer.NONE);
      }
      return partitions.clone();
    }
    // A storage-partitioned join has counted on the planned splits, so they may only lose files.
    List<Split> fixed = isGrouped() ? splits() : null;
    filesToRead = keys.condition().isTrue() ? selection() : select(request.and(keys.condition()));
    return partitions(
        fixed == null ? pack(filesToRead) : Split.retain(fixed, filesToRead),
        settings().get(Options.SKIP_BY_JOIN_KEYS) ? keys : JoinKeys.Offer.NONE);
  }

  /** The splits before any join's keys. */
  private List<Split> splits() {
    if (splits == null) {
      splits = pack(selection());
    }
    return splits;
  }

  private List<Split> pack(List<PlannedFile> files) {
    long leaves =
        fieldIds().stream()
            .filter(id -> source.table().schema().findType(id) instanceof Type.PrimitiveType)
            .count();
    SplitPolicy policy =
        SplitPolicy.of(source.spark(), source.readConf(), source.table(), (int) leaves);
    boolean fewRows =
        request.limit() <= FEW_ROWS || request.topN() != null || request.aggregate() != null;
    StockTasks stock = StockTasks.of(source.spark(), source.readConf(), source.table());
    List<Split> packed =
        new SplitPacker(policy, stock, fewRows)
            .splits(files, groupingKey(), request.topN() != null);
    return source.readConf().localityEnabled()
        ? packed.stream().map(split -> split.located(source.table().table().io())).toList()
        : packed;
  }

  private InputPartition[] partitions(List<Split> packed, JoinKeys.Offer keys) {
    source.counters().reset(Metric.SPLITS);
    source.counters().add(Metric.SPLITS, packed.size());
    Broadcast<TaskKeys.Shipped> shipped =
        keys.equals(JoinKeys.Offer.NONE) || packed.isEmpty()
            ? null
            : JavaSparkContext.fromSparkContext(source.spark().sparkContext())
                .broadcast(
                    new TaskKeys.Shipped(
                        new TaskKeys(
                            keys.condition(),
                            paths(keys.condition().leaves().stream().map(Condition.Leaf::fieldId)),
                            keys.sets())));
    return packed.stream()
        .map(split -> new FastInputPartition(split, shipped))
        .toArray(InputPartition[]::new);
  }

  private Map<Integer, NestedField> paths(Stream<Integer> fieldIds) {
    return fieldIds.distinct().collect(Collectors.toMap(id -> id, source.table().types()::pathTo));
  }

  private boolean isGrouped() {
    return !groupingKey().fields().isEmpty();
  }

  public Settings settings() {
    return source.settings();
  }

  /** Whether every run returns the same rows, which a limit or a top-N does not promise. */
  public boolean isRepeatable() {
    return !request.hasLimit() && request.topN() == null;
  }

  public boolean hasTopN() {
    return request.topN() != null;
  }

  /** Whether a limit or a top-N leaves the operators above the scan little to do. */
  public boolean returnsFewRows() {
    TopN topN = request.topN();
    return topN == null ? request.limit() <= FEW_ROWS : topN.complete();
  }

  /** Null if the scan takes no keys but those of Spark's own dynamic pruning. */
  public synchronized @Nullable JoinKeys joinKeys() {
    // Spark fails a scan under any runtime filter once a storage-partitioned join has merged or
    // dropped its partitions, and that is decided later.
    return isGrouped()
            || !isRepeatable()
            || selection().isEmpty()
            || !settings().get(Options.SKIP_BY_JOIN_KEYS)
        ? null
        : joinKeys;
  }

  /** The id of a column that can be a join's key, by the names of its structs and its own. */
  public @Nullable Integer keyColumn(List<String> names) {
    NestedField field =
        PredicateTranslator.column(
            projection, new FieldReference(JavaConverters.asScalaBuffer(names).toList()));
    return field == null || OrderedValues.isFloating(field.type()) ? null : field.fieldId();
  }

  public ScanEstimates estimates() {
    return estimates;
  }

  @Override
  TableLayout.@Nullable FilterColumn narrowestColumn() {
    return FilterColumns.narrowest(this, joinKeys.counts());
  }

  boolean isPartitionSource(int fieldId) {
    return specs().stream().anyMatch(spec -> !spec.getFieldsBySourceId(fieldId).isEmpty());
  }

  /** Whether a join's keys for a column could skip files or pages. */
  public synchronized boolean isClustered(int fieldId) {
    return clustered.computeIfAbsent(
        fieldId, id -> !selection().isEmpty() && (isPartitionSource(id) || hasDistinctRanges(id)));
  }

  private boolean hasDistinctRanges(int fieldId) {
    PlannedFile largest =
        Collections.max(selection(), Comparator.comparingLong(data -> data.file().length()));
    return Clustering.holds(
        source.table().resources(),
        spec(),
        source.table().types().pathTo(fieldId),
        estimates.sampleBounds(fieldId),
        largest,
        source.counters());
  }

  @Override
  public synchronized PartitionReaderFactory createReaderFactory() {
    if (!taskCounters.isRegistered()) {
      source.spark().sparkContext().register(taskCounters);
      source.spark().sparkContext().register(joinKeys.outcomes);
    }
    return new FastReaderFactory(
        source.environment(),
        spec(),
        taskCounters,
        joinKeys.outcomes,
        StaleTableAccumulator.of(source));
  }

  private ReadSpec spec() {
    PinnedTable table = source.table();
    ScanRequest forTasks = request.forTasks();
    Stream<Integer> sortIds = Stream.ofNullable(request.topN()).flatMap(TopN::fieldIds);
    var filterColumns = paths(Stream.concat(forTasks.filter().fieldIds(), sortIds));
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
    joinKeys.offer(predicates);
  }

  @Override
  public synchronized Statistics estimateStatistics() {
    Schema schema = source.table().schema();
    int droppedWidth =
        request
            .filter()
            .fieldIds()
            .filter(id -> projection.findField(id) == null)
            .mapToInt(id -> SparkSchemaUtil.convert(schema.findType(id)).defaultSize())
            .sum();
    long rows = estimates.fileRows();
    if (columnStats == null) {
      columnStats = ColumnEstimate.of(source, request, rows);
    }
    return ScanStatistics.of(rows, readSchema().defaultSize(), droppedWidth, columnStats);
  }

  /** What the keys of each join did, for a report. */
  public synchronized List<String> describeJoinKeys() {
    return joinKeys.describe();
  }

  /** Whether the scan could skip anything by a predicate. */
  public boolean isNarrowedBy(Predicate predicate) {
    return !PredicateTranslator.translate(predicate, source.table().schema()).condition().isTrue();
  }

  /** Before 3.5.4, Spark loses or moves the nulls of such a list (SPARK-48019 and SPARK-49959). */
  public static boolean copiesColumnarListsRight(String sparkVersion) {
    return !sparkVersion.matches("3\\.5\\.[0-3](\\D.*)?");
  }

  @Override
  public ColumnarSupportMode columnarSupportMode() {
    return columnar ? ColumnarSupportMode.SUPPORTED : ColumnarSupportMode.UNSUPPORTED;
  }

  /** Spark compares runtime filters itself. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof FastScan that && identity.equals(that.identity);
  }

  @Override
  public int hashCode() {
    return identity.hashCode();
  }
}

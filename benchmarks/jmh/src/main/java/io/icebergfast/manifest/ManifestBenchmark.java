package io.icebergfast.manifest;

import static java.util.Objects.requireNonNull;

import io.icebergfast.cache.CacheScope;
import io.icebergfast.cache.MetadataCache;
import io.icebergfast.config.CacheKind;
import io.icebergfast.config.Limits;
import io.icebergfast.config.Settings;
import io.icebergfast.io.Pools;
import io.icebergfast.metrics.Counters;
import io.icebergfast.metrics.Metric;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.ValueSet;
import io.icebergfast.predicate.Verdict;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.ManifestWriter;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.InclusiveMetricsEvaluator;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/**
 * An operation is one manifest like those of the table {@code many}: 1,000 files with statistics
 * for 18 columns. This class is in the decoder's package because the decoder is private to it.
 */
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@State(Scope.Benchmark)
@Fork(1)
@Warmup(iterations = 5, time = 1)
@Measurement(iterations = 5, time = 1)
@SuppressWarnings("NullAway.Init") // JMH calls write first.
public class ManifestBenchmark {
  private static final Limits LIMITS = Limits.DEFAULTS;
  private static final int FILES = 1000;
  private static final int COLUMNS = 18;
  private static final int TESTED = 2;
  private static final long WANTED = 500_000;

  private final FileIO io = new InMemoryFileIO();
  private final Schema schema =
      new Schema(
          IntStream.rangeClosed(1, COLUMNS)
              .mapToObj(id -> NestedField.optional(id, "c" + id, Types.LongType.get()))
              .toList());
  private final PartitionSpec spec = PartitionSpec.builderFor(schema).identity("c1").build();
  private final TableTypes types =
      new TableTypes(
          TableMetadata.newTableMetadata(schema, spec, "s3://bucket/table", Map.of()), schema);
  private final Condition.Leaf leaf =
      new Condition.Leaf(TESTED, ValueSet.anyOf(Types.LongType.get(), List.of(WANTED)), false);
  private final InclusiveMetricsEvaluator evaluator =
      new InclusiveMetricsEvaluator(schema, Expressions.equal("c" + TESTED, WANTED));
  private final MetadataCache.View cache =
      new MetadataCache(new Pools())
          .view(
              new CacheScope("c", "table", "client", Settings.DEFAULTS),
              new Counters(),
              Metric.Side.DRIVER);

  private ManifestFile file;
  private ManifestRef ref;
  private byte[] bytes;
  private Manifest decoded;
  private Bounds bounds;
  private List<DataFile> stocksFiles;

  @Setup
  public void write() throws IOException {
    OutputFile out = io.newOutputFile("s3://bucket/table/metadata/manifest.avro");
    ManifestWriter<DataFile> writer = ManifestFiles.write(2, spec, out, 1L);
    try (writer) {
      Random random = new Random(0);
      for (int shard = 0; shard < FILES; shard++) {
        writer.add(entry(shard, random), 1);
      }
    }
    try (InputStream in = out.toInputFile().newStream()) {
      bytes = in.readAllBytes();
    }
    file = writer.toManifestFile();
    ref = new ManifestRef(file.path(), bytes.length, spec.specId(), false, 1, 1, -1, FILES);
    decoded = decode();
    bounds = requireNonNull(decoded.bounds(TESTED, types.layout(spec.specId())));
    stocksFiles = decodeByStock();
    if (prune() != pruneByStock()) {
      throw new IllegalStateException(
          "We keep %d files, and stock %d".formatted(prune(), pruneByStock()));
    }
  }

  private DataFile entry(int shard, Random random) {
    Map<Integer, Long> sizes = new HashMap<>();
    Map<Integer, Long> values = new HashMap<>();
    Map<Integer, Long> nulls = new HashMap<>();
    Map<Integer, ByteBuffer> lower = new HashMap<>();
    Map<Integer, ByteBuffer> upper = new HashMap<>();
    for (NestedField column : schema.columns()) {
      int id = column.fieldId();
      long least = id == 1 ? shard : random.nextLong(1_000_000);
      sizes.put(id, 400 + random.nextLong(20));
      values.put(id, 100L);
      nulls.put(id, 0L);
      lower.put(id, Conversions.toByteBuffer(column.type(), least));
      upper.put(id, Conversions.toByteBuffer(column.type(), id == 1 ? least : least + 100_000));
    }
    return DataFiles.builder(spec)
        .withPath(
            "s3://bucket/table/data/" + new UUID(random.nextLong(), random.nextLong()) + ".parquet")
        .withPartitionPath("c1=" + shard)
        .withFileSizeInBytes(12_000)
        .withMetrics(new Metrics(100L, sizes, values, nulls, Map.of(), lower, upper))
        .build();
  }

  @TearDown
  public void report() {
    System.out.printf(Locale.ROOT, "%nweight %d B, %d files kept%n", weigh(), prune());
  }

  @Benchmark
  public Manifest decode() throws IOException {
    return ManifestDecoder.decode(bytes, ref, types, LIMITS);
  }

  @Benchmark
  public List<DataFile> decodeByStock() throws IOException {
    List<DataFile> files = new ArrayList<>();
    try (ManifestReader<DataFile> reader =
        ManifestFiles.read(file, io, Map.of(spec.specId(), spec))) {
      reader.forEach(files::add);
    }
    return files;
  }

  @Benchmark
  public long weigh() {
    return decoded.weight();
  }

  /** All that the cache adds to a decode: it weighs, checks its limits, and inserts. */
  @Benchmark
  public void weighAndKeep() {
    cache.put(CacheKind.MANIFESTS, ref, decoded);
  }

  @Benchmark
  public int prune() {
    int kept = 0;
    for (byte verdict : bounds.evaluate(leaf)) {
      kept += verdict == Verdict.NONE ? 0 : 1;
    }
    return kept;
  }

  @Benchmark
  public int pruneByStock() {
    int kept = 0;
    for (DataFile data : stocksFiles) {
      kept += evaluator.eval(data) ? 1 : 0;
    }
    return kept;
  }
}

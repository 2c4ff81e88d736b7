package io.icebergfast.manifest;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.icebergfast.cache.Weighted;
import io.icebergfast.config.Limits;
import io.icebergfast.io.CorruptFileException;
import io.icebergfast.predicate.Bounds;
import io.icebergfast.predicate.Condition;
import io.icebergfast.predicate.Verdict;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** The manifests of a snapshot, and for each spec the bounds of its manifests' partition values. */
public record ManifestList(List<ManifestRef> manifests, Map<Integer, List<Bounds>> summaries)
    implements Weighted {
  private static final int CONTAINS_NULL = 509;
  private static final int CONTAINS_NAN = 518;
  private static final int LOWER_BOUND = 510;
  private static final int UPPER_BOUND = 511;

  /** Decodes the list of a snapshot that has this summary. */
  static ManifestList decode(
      byte[] bytes, @Nullable Map<String, String> summary, TableTypes types, Limits limits) {
    AvroFile file = new AvroFile(bytes, limits);
    List<ManifestRef> manifests = new ArrayList<>();
    Map<Integer, List<List<?>>> summariesBySpec = new HashMap<>();
    AvroType schema = file.schema(false, types);
    file.forEach(
        in -> {
          if (!(schema.read(in) instanceof Map<?, ?> entry)
              || !(entry.get(ManifestFile.PATH.fieldId()) instanceof byte[] path)) {
            throw new CorruptFileException("an entry names no manifest");
          }
          long added = number(entry, ManifestFile.ADDED_FILES_COUNT, -1);
          long existing = number(entry, ManifestFile.EXISTING_FILES_COUNT, -1);
          ManifestRef manifest =
              new ManifestRef(
                  new String(path, UTF_8),
                  number(entry, ManifestFile.LENGTH, -1),
                  (int) number(entry, ManifestFile.SPEC_ID, 0),
                  number(entry, ManifestFile.MANIFEST_CONTENT, 0) != 0,
                  number(entry, ManifestFile.SNAPSHOT_ID, -1),
                  number(entry, ManifestFile.SEQUENCE_NUMBER, 0),
                  number(entry, ManifestFile.FIRST_ROW_ID, -1),
                  added < 0 || existing < 0 ? -1 : added + existing);
          if (manifest.liveFiles() != 0) {
            manifests.add(manifest);
            summariesBySpec
                .computeIfAbsent(manifest.specId(), id -> new ArrayList<>())
                .add(
                    entry.get(ManifestFile.PARTITION_SUMMARIES.fieldId()) instanceof List<?> fields
                        ? fields
                        : List.of());
          }
        });
    // Its length is recorded nowhere, and a summary alone may be wrong.
    long listed = manifests.stream().mapToLong(ManifestRef::liveFiles).sum();
    long recorded = total(summary, "total-data-files") + total(summary, "total-delete-files");
    if (listed < recorded
        && manifests.stream().allMatch(manifest -> manifest.liveFiles() > 0)
        && file.mayBeCut()) {
      throw new CorruptFileException(
          "it lists %d of the %d files of its snapshot".formatted(listed, recorded));
    }
    Map<Integer, List<Bounds>> summaries = new HashMap<>();
    summariesBySpec.forEach(
        (specId, rows) -> {
          List<Type> fields = types.layout(specId).types();
          summaries.put(
              specId,
              IntStream.range(0, fields.size())
                  .mapToObj(field -> bounds(rows, field, fields))
                  .toList());
        });
    return new ManifestList(List.copyOf(manifests), summaries);
  }

  private static long total(@Nullable Map<String, String> summary, String key) {
    return summary == null ? 0 : NumberUtils.toLong(summary.get(key));
  }

  private static long number(Map<?, ?> entry, NestedField field, long otherwise) {
    return entry.get(field.fieldId()) instanceof Long value ? value : otherwise;
  }

  private static Bounds bounds(List<List<?>> rows, int field, List<Type> types) {
    BoundsBuilder bounds = new BoundsBuilder(types.get(field), rows.size(), false);
    for (int row = 0; row < rows.size(); row++) {
      if (rows.get(row).size() != types.size()
          || !(rows.get(row).get(field) instanceof Map<?, ?> summary)) {
        continue;
      }
      boolean withoutNulls = Boolean.FALSE.equals(summary.get(CONTAINS_NULL));
      bounds.flag(row, withoutNulls ? Bounds.NO_NULLS : 0);
      bounds.flag(row, Boolean.FALSE.equals(summary.get(CONTAINS_NAN)) ? Bounds.NO_NANS : 0);
      if (summary.get(LOWER_BOUND) instanceof byte[] lower
          && summary.get(UPPER_BOUND) instanceof byte[] upper) {
        bounds.bound(row, false, lower, 0, lower.length);
        bounds.bound(row, true, upper, 0, upper.length);
      } else if (!withoutNulls
          && summary.get(LOWER_BOUND) == null
          && summary.get(UPPER_BOUND) == null) {
        bounds.flag(row, Bounds.NO_VALUES);
      }
    }
    return bounds.build(rows.size());
  }

  /** A {@link Verdict} for each manifest, by its partitions. */
  public byte[] evaluate(Condition condition, PartitionEvaluator evaluator) {
    byte[] verdicts = Verdict.filled(manifests.size(), Verdict.SOME);
    summaries.forEach(
        (specId, fields) -> {
          int[] members =
              IntStream.range(0, verdicts.length)
                  .filter(i -> manifests.get(i).specId() == specId)
                  .toArray();
          byte[] ofSpec =
              condition.verdicts(
                  members.length, leaf -> evaluator.evaluate(leaf, specId, fields, members.length));
          for (int i = 0; i < members.length; i++) {
            verdicts[members[i]] = ofSpec[i];
          }
        });
    return verdicts;
  }

  @Override
  public long weight() {
    return 256
        + manifests.stream().mapToLong(manifest -> 112 + manifest.path().length()).sum()
        + summaries.values().stream().flatMap(List::stream).mapToLong(Bounds::weight).sum();
  }
}

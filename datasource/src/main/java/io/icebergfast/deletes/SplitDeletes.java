package io.icebergfast.deletes;

import static java.util.Objects.requireNonNull;

import io.icebergfast.plan.FileSlice;
import io.icebergfast.plan.PlannedDelete;
import io.icebergfast.plan.PlannedFile;
import io.icebergfast.predicate.RowFilter;
import io.icebergfast.read.Deletes;
import io.icebergfast.read.FieldPaths;
import io.icebergfast.read.ReadContext;
import io.icebergfast.vector.FlatVector;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types.NestedField;

/**
 * The deletes of one split. Its files share one table for each group of equality deletes, and what
 * a later slice needs is held here, so that a full cache costs no second load within the task.
 */
public final class SplitDeletes {
  private final DeleteFiles files;
  private final Map<Integer, Set<PlannedDelete.Equality>> groups = new HashMap<>();
  private final Map<Object, Integer> usesLeft = new HashMap<>();
  private final Map<Object, CompletableFuture<?>> held = new HashMap<>();

  public SplitDeletes(ReadContext context, List<FileSlice> slices) {
    this.files = new DeleteFiles(context);
    Set<PlannedDelete> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    for (FileSlice slice : slices) {
      for (PlannedDelete delete : slice.data().deletes()) {
        if (delete instanceof PlannedDelete.Equality equality && seen.add(delete)) {
          groups
              .computeIfAbsent(
                  equality.group().number(),
                  number -> Collections.newSetFromMap(new IdentityHashMap<>()))
              .add(equality);
        }
      }
      slice.data().deletes().stream()
          .map(SplitDeletes::loadOf)
          .distinct()
          .forEach(load -> usesLeft.merge(load, 1, Integer::sum));
    }
  }

  private static Object loadOf(PlannedDelete delete) {
    return delete instanceof PlannedDelete.Equality equality ? equality.group().number() : delete;
  }

  /** Starts to load a slice's deletes. */
  public Deletes of(FileSlice slice) {
    PlannedFile data = slice.data();
    List<CompletableFuture<Optional<PositionSet>>> positions = new ArrayList<>();
    List<KeyTest> keyTests = new ArrayList<>();
    Set<Object> started = new HashSet<>();
    for (PlannedDelete delete : data.deletes()) {
      Object load = loadOf(delete);
      if (!started.add(load)) {
        continue;
      }
      if (delete instanceof PlannedDelete.DeletionVector vector) {
        positions.add(share(load, () -> files.vector(vector)).thenApply(Optional::of));
      } else if (delete instanceof PlannedDelete.Positions file) {
        positions.add(
            share(load, () -> files.positions(file))
                .thenApply(sets -> Optional.ofNullable(sets.get(data.file().path()))));
      } else {
        List<NestedField> paths =
            ((PlannedDelete.Equality) delete)
                .group().keys().stream().map(FieldPaths::optional).toList();
        keyTests.add(
            new KeyTest(
                paths, share(load, () -> files.keys(requireNonNull(groups.get(load)), paths))));
      }
    }
    return started.isEmpty()
        ? Deletes.NONE
        : new FileDeletes(positions, keyTests, data.sequenceNumber());
  }

  @SuppressWarnings("unchecked") // A load's class decides its value's.
  private <T> CompletableFuture<T> share(Object load, Supplier<CompletableFuture<T>> start) {
    CompletableFuture<T> result =
        (CompletableFuture<T>) held.computeIfAbsent(load, unused -> start.get());
    if (requireNonNull(usesLeft.merge(load, -1, Integer::sum)) == 0) {
      var unused = held.remove(load);
    }
    return result;
  }

  private record KeyTest(List<NestedField> paths, CompletableFuture<DeletedKeys> keys) {}

  private static final class FileDeletes implements Deletes {
    private final List<CompletableFuture<Optional<PositionSet>>> positions;
    private final List<KeyTest> keyTests;
    private final long sequenceNumber;
    private final CompletableFuture<?> loaded;
    private int[] found = {};
    private int[] numbers = {};

    FileDeletes(
        List<CompletableFuture<Optional<PositionSet>>> positions,
        List<KeyTest> keyTests,
        long sequenceNumber) {
      this.positions = positions;
      this.keyTests = keyTests;
      this.sequenceNumber = sequenceNumber;
      this.loaded =
          CompletableFuture.allOf(
              Stream.concat(positions.stream(), keyTests.stream().map(KeyTest::keys))
                  .toArray(CompletableFuture<?>[]::new));
    }

    @Override
    public CompletableFuture<?> loaded() {
      return loaded;
    }

    @Override
    public void clearPositions(long firstRow, BitSet rows) {
      positions.forEach(load -> load.join().ifPresent(set -> set.clearIn(firstRow, rows)));
    }

    @Override
    public List<NestedField> keyColumns() {
      return keyTests.stream().flatMap(test -> test.paths.stream()).toList();
    }

    @Override
    public RowFilter keyFilter(Function<NestedField, RowFilter.Column> columnOfPath) {
      return RowFilter.allOf(
          keyTests.stream()
              .map(test -> filter(test, test.paths.stream().map(columnOfPath).toList()))
              .toList());
    }

    private RowFilter filter(KeyTest test, List<RowFilter.Column> columns) {
      FlatVector[] keys = new FlatVector[columns.size()];
      return rows -> {
        for (int i = 0; i < keys.length; i++) {
          keys[i] = columns.get(i).read(rows);
        }
        if (found.length < rows.count()) {
          found = new int[rows.numbers().length];
          numbers = new int[found.length];
        }
        test.keys.join().removeFrom(rows, keys, sequenceNumber, found, numbers);
      };
    }
  }
}

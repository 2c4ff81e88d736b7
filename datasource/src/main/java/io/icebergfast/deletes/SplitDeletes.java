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
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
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
 * The deletes of one split. Its files share one table for each group of equality deletes. The
 * deletes of the slice being read are always loaded. Within the task's budget, so are those of the
 * slices behind it, and what a later slice needs again is held, so that a full cache costs no
 * second load. Used by the task's thread.
 */
public final class SplitDeletes {
  private final ReadContext context;
  private final DeleteFiles files;
  private final Map<Integer, Set<PlannedDelete.Equality>> groups = new HashMap<>();
  // A load is a group's number, or any other delete.
  private final Map<Object, Long> weights = new HashMap<>();
  private final Map<Object, Integer> usesLeft = new HashMap<>();
  private final Map<Object, Integer> openUses = new HashMap<>();
  private final Map<Object, CompletableFuture<?>> held = new HashMap<>();
  // Held for a slice that has not started, oldest first.
  private final Set<Object> idle = new LinkedHashSet<>();
  private final Deque<FileDeletes> started = new ArrayDeque<>();
  private final Deque<FileDeletes> waiting = new ArrayDeque<>();
  private long openWeight;
  private long idleWeight;

  public SplitDeletes(ReadContext context, List<FileSlice> slices) {
    this.context = context;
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
          weights.merge(loadOf(delete), delete.estimatedWeight(), Long::sum);
        } else if (!(delete instanceof PlannedDelete.Equality)) {
          weights.put(delete, delete.estimatedWeight());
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

  /** Starts to load a slice's deletes, now or once the slices before it leave room. */
  public Deletes of(FileSlice slice) {
    if (slice.data().deletes().isEmpty()) {
      return Deletes.NONE;
    }
    FileDeletes deletes = new FileDeletes(slice.data());
    waiting.add(deletes);
    startWhatFits();
    return deletes;
  }

  private void startWhatFits() {
    while (!waiting.isEmpty() && (started.isEmpty() || fits(waiting.element()))) {
      FileDeletes next = waiting.remove();
      boolean adds = !held.keySet().containsAll(next.loads.keySet());
      started.add(next);
      next.start();
      // Only a new load drives others out, so one that most slices share stays.
      while (adds && !idle.isEmpty() && idleWeight > 2 * context.budget().window()) {
        Object oldest = idle.iterator().next();
        leaveIdle(oldest);
        var unused = held.remove(oldest);
      }
    }
  }

  private boolean fits(FileDeletes next) {
    long more = totalWeight(next.loads.keySet().stream().filter(load -> !held.containsKey(load)));
    long ahead = openWeight - started.element().weight;
    return more == 0 || ahead + more <= context.budget().window();
  }

  private long totalWeight(Stream<Object> loads) {
    return loads.mapToLong(this::weightOf).sum();
  }

  private long weightOf(Object load) {
    return requireNonNull(weights.get(load));
  }

  private void leaveIdle(Object load) {
    idleWeight -= idle.remove(load) ? weightOf(load) : 0;
  }

  @SuppressWarnings("unchecked") // A load's class decides its value's.
  private <T> CompletableFuture<T> acquire(Object load, Supplier<CompletableFuture<T>> start) {
    leaveIdle(load);
    usesLeft.merge(load, -1, Integer::sum);
    if (requireNonNull(openUses.merge(load, 1, Integer::sum)) == 1) {
      openWeight += weightOf(load);
    }
    return (CompletableFuture<T>) held.computeIfAbsent(load, unused -> start.get());
  }

  private void giveBack(Object load) {
    if (requireNonNull(openUses.merge(load, -1, Integer::sum)) > 0) {
      return;
    }
    openWeight -= weightOf(load);
    if (requireNonNull(usesLeft.get(load)) > 0) {
      idle.add(load);
      idleWeight += weightOf(load);
    } else {
      var unused = held.remove(load);
    }
  }

  private record KeyTest(List<NestedField> paths, CompletableFuture<DeletedKeys> keys) {}

  private final class FileDeletes implements Deletes {
    private final PlannedFile data;
    private final Map<Object, PlannedDelete> loads = new LinkedHashMap<>();
    private final List<CompletableFuture<Optional<PositionSet>>> positions = new ArrayList<>();
    private final Map<Object, KeyTest> keyTests = new LinkedHashMap<>();
    private final CompletableFuture<Object> loaded = new CompletableFuture<>();
    private final long weight;
    private int[] found = {};
    private int[] numbers = {};

    FileDeletes(PlannedFile data) {
      this.data = data;
      for (PlannedDelete delete : data.deletes()) {
        if (loads.putIfAbsent(loadOf(delete), delete) == null
            && delete instanceof PlannedDelete.Equality equality) {
          List<NestedField> paths =
              equality.group().keys().stream().map(FieldPaths::optional).toList();
          keyTests.put(loadOf(delete), new KeyTest(paths, new CompletableFuture<>()));
        }
      }
      this.weight = totalWeight(loads.keySet().stream());
    }

    void start() {
      List<CompletableFuture<?>> all = new ArrayList<>();
      loads.forEach(
          (load, delete) -> {
            if (delete instanceof PlannedDelete.DeletionVector vector) {
              positions.add(acquire(load, () -> files.vector(vector)).thenApply(Optional::of));
            } else if (delete instanceof PlannedDelete.Positions file) {
              positions.add(
                  acquire(load, () -> files.positions(file))
                      .thenApply(sets -> Optional.ofNullable(sets.get(data.file().path()))));
            } else {
              KeyTest test = requireNonNull(keyTests.get(load));
              all.add(
                  acquire(load, () -> files.keys(requireNonNull(groups.get(load)), test.paths))
                      .thenAccept(test.keys::complete));
            }
          });
      all.addAll(positions);
      var unused =
          CompletableFuture.allOf(all.toArray(CompletableFuture<?>[]::new))
              .handle(
                  (done, failure) ->
                      failure == null
                          ? loaded.complete(true)
                          : loaded.completeExceptionally(failure));
    }

    @Override
    public void release() {
      if (started.remove(this)) {
        loads.keySet().forEach(SplitDeletes.this::giveBack);
        startWhatFits();
      } else {
        waiting.remove(this);
      }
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
      return keyTests.values().stream().flatMap(test -> test.paths.stream()).toList();
    }

    @Override
    public RowFilter keyFilter(Function<NestedField, RowFilter.Column> columnOfPath) {
      return RowFilter.allOf(
          keyTests.values().stream()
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
        test.keys.join().removeFrom(rows, keys, data.sequenceNumber(), found, numbers);
      };
    }
  }
}

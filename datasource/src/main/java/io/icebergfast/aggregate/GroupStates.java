package io.icebergfast.aggregate;

import io.icebergfast.vector.BytesVector;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.LongVector;
import io.icebergfast.vector.Vector;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The aggregates of some groups, which are known by their numbers. */
final class GroupStates {
  /** What is kept of one expression. Its values are the group's rows less its nulls. */
  private static final class Input {
    final List<Accumulator> accumulators = new ArrayList<>();
    long[] nulls = {};
  }

  private final List<AggregateBuffer> buffers;
  private final List<@Nullable Accumulator> ofBuffers = new ArrayList<>();
  private final Input[] inputs;
  private final LongVector presentLongs = new LongVector();
  private final BytesVector presentBytes = new BytesVector();
  private int[] presentRows = {};
  private int[] presentGroups = {};
  private long[] rows = {};

  GroupStates(List<AggregateBuffer> buffers, int inputCount) {
    this.buffers = buffers;
    this.inputs = Stream.generate(Input::new).limit(inputCount).toArray(Input[]::new);
    for (AggregateBuffer buffer : buffers) {
      Accumulator accumulator = Accumulator.of(buffer);
      ofBuffers.add(accumulator);
      if (accumulator != null) {
        inputs[buffer.input()].accumulators.add(accumulator);
      }
    }
    reserve(1);
  }

  void reserve(int groups) {
    if (groups > rows.length && !buffers.isEmpty()) {
      rows = Arrays.copyOf(rows, Vector.grown(rows.length, groups));
      for (Input input : inputs) {
        input.accumulators.forEach(accumulator -> accumulator.resize(rows.length));
      }
    }
  }

  /** Adds rows, each to its group. Without groups, all go to the first. */
  void add(FlatVector[] values, int @Nullable [] groups, int count) {
    if (buffers.isEmpty()) {
      return;
    } else if (groups == null) {
      rows[0] += count;
    } else {
      for (int row = 0; row < count; row++) {
        rows[groups[row]]++;
      }
    }
    for (int i = 0; i < inputs.length; i++) {
      if (values[i].hasNull()) {
        addWithNulls(inputs[i], values[i], groups);
      } else {
        for (Accumulator accumulator : inputs[i].accumulators) {
          accumulator.add(values[i], groups);
        }
      }
    }
  }

  private void addWithNulls(Input input, FlatVector values, int @Nullable [] groups) {
    if (presentRows.length < values.size()) {
      presentRows = new int[values.size()];
      presentGroups = new int[values.size()];
    }
    input.nulls =
        input.nulls.length < rows.length ? Arrays.copyOf(input.nulls, rows.length) : input.nulls;
    int count = 0;
    for (int row = 0, size = values.size(); row < size; row++) {
      presentRows[count] = row;
      count += values.isNullAt(row) ? 0 : 1;
    }
    if (groups == null) {
      input.nulls[0] += values.size() - count;
    } else {
      for (int row = 0, size = values.size(); row < size; row++) {
        input.nulls[groups[row]] += values.isNullAt(row) ? 1 : 0;
      }
      for (int i = 0; i < count; i++) {
        presentGroups[i] = groups[presentRows[i]];
      }
    }
    FlatVector present = values instanceof BytesVector ? presentBytes : presentLongs;
    present.clear();
    for (Accumulator accumulator : input.accumulators) {
      if (present.size() < count) {
        present.gather(values, presentRows, 0, count);
      }
      accumulator.add(present, groups == null ? null : presentGroups);
    }
  }

  /** A column for each buffer. Nothing may be added afterwards. */
  List<FlatVector> results(int groups) {
    List<FlatVector> results = new ArrayList<>();
    for (int i = 0; i < buffers.size(); i++) {
      AggregateBuffer buffer = buffers.get(i);
      Accumulator accumulator = ofBuffers.get(i);
      long[] counted = new long[accumulator == null ? groups : 0];
      FlatVector result =
          accumulator == null ? LongVector.owning(counted) : accumulator.result(groups);
      long[] nulls = inputs[buffer.input()].nulls;
      for (int group = 0; group < groups; group++) {
        long values = rows[group] - (group < nulls.length ? nulls[group] : 0);
        if (accumulator == null) {
          counted[group] =
              buffer.kind() == AggregateBuffer.Kind.COUNT ? values : 1 - Long.signum(values);
        } else if (values == 0 && buffer.nullIfEmpty()) {
          result.setNull(group);
        }
      }
      results.add(result);
    }
    return results;
  }

  long weight() {
    long weight = 8L * rows.length;
    for (Input input : inputs) {
      weight += 8L * input.nulls.length;
    }
    for (Accumulator accumulator : ofBuffers) {
      weight += accumulator == null ? 8L * rows.length : accumulator.weight();
    }
    return weight;
  }
}

package io.icebergfast.read;

import io.icebergfast.io.CorruptFileException;
import io.icebergfast.parquet.LeafReader;
import io.icebergfast.parquet.Levels;
import io.icebergfast.parquet.SchemaNode;
import io.icebergfast.vector.FlatVector;
import io.icebergfast.vector.RepeatedVector;
import io.icebergfast.vector.StructVector;
import io.icebergfast.vector.Vector;
import java.util.List;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** Rebuilds structs, lists and maps from the levels of any one leaf below them. */
final class NestedReaders {
  private NestedReaders() {}

  /**
   * Where a field's values begin among a leaf's entries.
   *
   * @param repetition entries that repeat at a deeper level than this go on with the same value
   * @param definition entries below this stand for an empty or null list further up, and are no
   *     value
   */
  record Scope(int repetition, int definition) {
    static final Scope ROW = new Scope(0, 0);

    static Scope inside(SchemaNode repeated) {
      return new Scope(repeated.repetition(), repeated.definition());
    }
  }

  /** A struct that is null where {@code shapeLeaf}, if any, is below level {@code present}. */
  static ColumnReader struct(
      Type type,
      List<ColumnReader> fields,
      Scope scope,
      int present,
      @Nullable LeafReader shapeLeaf) {
    StructVector vector = new StructVector(type, new Vector[fields.size()]);
    Levels levels = shapeLeaf == null ? new Levels() : shapeLeaf.keepLevels();
    return (rows, slots) -> {
      vector.clear();
      vector.extend(slots);
      if (shapeLeaf != null) {
        FlatVector values = shapeLeaf.read(rows);
        boolean repeats = shapeLeaf.column().repetition() > 0;
        if (repeats || values.hasNull() || values.size() != slots) {
          markNullStructs(vector, levels, repeats, scope, present);
        }
      }
      for (int i = 0; i < fields.size(); i++) {
        vector.setChild(i, checked(fields.get(i).read(rows, slots), slots));
      }
      return vector;
    };
  }

  private static void markNullStructs(
      StructVector vector, Levels levels, boolean repeats, Scope scope, int present) {
    int[] definitions = levels.definitions();
    int[] repetitions = levels.repetitions();
    for (int entry = 0, slot = 0; entry < levels.count(); entry++) {
      if (definitions[entry] >= scope.definition
          && (!repeats || repetitions[entry] <= scope.repetition)) {
        if (definitions[entry] < present) {
          vector.setNull(slot);
        }
        slot++;
      }
    }
  }

  /** A list or a map, whose elements or pairs are the occurrences of a repeated field. */
  static ColumnReader repeated(
      Type type,
      List<ColumnReader> children,
      Scope scope,
      SchemaNode repeated,
      LeafReader shapeLeaf) {
    RepeatedVector vector = new RepeatedVector(type, new Vector[children.size()]);
    Levels levels = shapeLeaf.keepLevels();
    return (rows, slots) -> {
      var unused = shapeLeaf.read(rows);
      vector.clear();
      int elements = findOffsets(vector, slots, levels, scope, repeated);
      for (int i = 0; i < children.size(); i++) {
        vector.setChild(i, checked(children.get(i).read(rows, elements), elements));
      }
      return vector;
    };
  }

  @SuppressWarnings("ShortCircuitBoolean") // A branch for each entry would be mispredicted.
  private static int findOffsets(
      RepeatedVector vector, int slots, Levels levels, Scope scope, SchemaNode repeated) {
    int[] offsets = vector.extend(slots);
    int[] definitions = levels.definitions();
    int[] repetitions = levels.repetitions();
    int ownRepetition = repeated.repetition();
    int nonEmpty = repeated.definition();
    int slot = 0;
    int elements = 0;
    int count = levels.count();
    // Negative unless each entry is one element, as where no list is null or empty.
    int signs = 0;
    for (int entry = 0; entry < count; entry++) {
      signs |= (definitions[entry] - nonEmpty) | (ownRepetition - repetitions[entry]);
    }
    try {
      for (; signs >= 0 && elements < count; elements++) {
        offsets[slot] = elements;
        slot += (repetitions[elements] - ownRepetition) >>> 31;
      }
      for (int entry = elements; entry < count; entry++) {
        int definition = definitions[entry];
        if (repetitions[entry] < ownRepetition && definition >= scope.definition) {
          if (definition < nonEmpty - 1) {
            vector.setNull(slot);
          }
          offsets[slot++] = elements;
        }
        elements += repetitions[entry] <= ownRepetition & definition >= nonEmpty ? 1 : 0;
      }
    } catch (ArrayIndexOutOfBoundsException e) {
      throw slot > slots ? disagreement() : e;
    }
    if (slot != slots) {
      throw disagreement();
    }
    offsets[slots] = elements;
    return elements;
  }

  private static Vector checked(Vector child, int slots) {
    if (child.size() != slots) {
      throw disagreement();
    }
    return child;
  }

  private static CorruptFileException disagreement() {
    return new CorruptFileException("the leaves of a nested column disagree on its shape");
  }
}
